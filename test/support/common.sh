# shellcheck shell=bash
# Sourced by the project's commands: finds the checkout, installs what is missing and starts Python.

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export PYTHONPATH=$repository/test:$repository/bench PYTHONDONTWRITEBYTECODE=1

die() {
	echo "error: $*" >&2
	exit 1
}

have() {
	command -v "$1" >/dev/null
}

# install_packages PACKAGE...: installs Debian packages if we may, and otherwise says how to.
install_packages() {
	(($#)) || return 0
	have apt-get || die "install your system's equivalents of these Debian packages: $*"
	local as_root=()
	if ((EUID != 0)); then
		sudo -n true 2>/dev/null ||
			die "packages are missing. Run: sudo apt-get update && sudo apt-get install $*"
		as_root=(sudo -n)
	fi
	echo "Installing $*" >&2
	# One unreachable repository fails the update, though the packages may well come from another.
	"${as_root[@]}" apt-get -qq update >&2 || true
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq install --no-install-recommends "$@" </dev/null >&2 || die "could not install $*"
}

# require_programs NAME...: for programs whose package has the same name.
require_programs() {
	local name missing=()
	for name; do
		have "$name" || missing+=("$name")
	done
	install_packages "${missing[@]}"
}

# pg_config_has ITEM FILE: is FILE in the directory that pg_config reports for ITEM?
pg_config_has() {
	local directory
	directory=$("${PG_CONFIG:-pg_config}" "--$1" 2>/dev/null) && [[ -e $directory/$2 ]]
}

# Prints the packages that would give this machine a server and its headers.
missing_postgresql() {
	local major
	pg_config_has bindir postgres && pg_config_has includedir-server postgres.h && return
	major=$(find /usr/lib/postgresql -mindepth 1 -maxdepth 1 -printf '%f\n' 2>/dev/null | sort -n | tail -n 1)
	if [[ $major ]]; then
		echo "postgresql-$major postgresql-server-dev-$major"
	else
		echo postgresql postgresql-server-dev-all
	fi
}

# Makes sure of everything that building and running the extension needs, in one installation.
require_build_tools() {
	local missing=()
	if [[ ${PG_CONFIG:-} ]]; then
		# Someone who names an installation does not want another one.
		pg_config_has includedir-server postgres.h ||
			die "PG_CONFIG=$PG_CONFIG is not the pg_config of a PostgreSQL with server headers"
	else
		read -ra missing <<<"$(missing_postgresql)"
	fi
	have make || missing+=(make)
	have "${CC:-gcc}" || missing+=(gcc)
	have python3 || missing+=(python3)
	[[ -e /usr/include/stdio.h ]] || missing+=(libc6-dev)
	[[ -e /usr/include/xxhash.h || -e /usr/local/include/xxhash.h ]] || pg_config_has includedir xxhash.h ||
		missing+=(libxxhash-dev)
	install_packages "${missing[@]}"
}

# summarise PASSED FAILED: the last line of every check, and its exit status.
summarise() {
	echo "$1 passed, $2 failed"
	(($2 == 0))
}
