"""A directory tree that mirrors parts of the real one by links, and takes writes without passing them on."""

import shutil
from pathlib import Path


class Overlay:
    def __init__(self, root: Path) -> None:
        self.root = root

    def path(self, original: Path) -> Path:
        return self.root / original.relative_to("/")

    def mirror(self, original: Path) -> Path:
        """Link every entry of a directory into its place in the overlay."""
        directory = self._own_directory(self.path(original))
        self._link_entries(original, directory)
        return directory

    def put(self, source: Path, original: Path) -> None:
        """Place a real copy of `source` where `original` would be."""
        target = self.path(original)
        self._own_directory(target.parent)
        target.unlink(missing_ok=True)
        shutil.copy(source, target)

    def _own_directory(self, directory: Path) -> Path:
        """Turn each link on the way into a directory of links, or a write would reach the real tree."""
        if directory != self.root:
            self._own_directory(directory.parent)
        linked = directory.resolve() if directory.is_symlink() else None
        if linked:
            directory.unlink()
        if not directory.exists():
            directory.mkdir()
            # The server may run as another user, whatever our umask.
            directory.chmod(0o755)
        if linked:
            self._link_entries(linked, directory)
        return directory

    @staticmethod
    def _link_entries(source: Path, directory: Path) -> None:
        for entry in source.iterdir():
            link = directory / entry.name
            if not link.is_symlink() and not link.exists():
                link.symlink_to(entry)
