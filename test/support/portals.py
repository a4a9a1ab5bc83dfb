"""Just enough of the wire protocol to do something between a statement's Bind and its Execute."""

from __future__ import annotations

import socket
import struct

from harness import Cluster, HarnessError

_PROTOCOL_3 = 3 << 16


def _strings(*strings: str) -> bytes:
    return b"".join(string.encode() + b"\0" for string in strings)


class PortalSession:
    """A statement and its portal share one name. A result is the first column of each row."""

    def __init__(self, cluster: Cluster) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.connect(f"{cluster.socket_dir}/.s.PGSQL.{cluster.port}")
        self._input = self._socket.makefile("rb")
        self._send(b"", struct.pack("!i", _PROTOCOL_3) + _strings("user", cluster.env()["PGUSER"], ""))
        self._receive()

    def close(self) -> None:
        self._input.close()
        self._socket.close()

    def run(self, sql: str) -> list[str]:
        self._send(b"Q", _strings(sql))
        return self._receive()

    def bind(self, name: str) -> None:
        """Start the executor for a prepared statement without parameters."""
        self._send(b"B", _strings(name, name) + struct.pack("!hhh", 0, 0, 0))
        self._send(b"S", b"")
        self._receive()

    def execute(self, name: str) -> list[str]:
        self._send(b"E", _strings(name) + struct.pack("!i", 0))
        self._send(b"S", b"")
        return self._receive()

    def _send(self, kind: bytes, body: bytes) -> None:
        self._socket.sendall(kind + struct.pack("!i", len(body) + 4) + body)

    def _receive(self) -> list[str]:
        values = []
        while True:
            kind, length = struct.unpack("!ci", self._input.read(5))
            body = self._input.read(length - 4)
            if kind == b"E":
                raise HarnessError(body.replace(b"\0", b" ").decode())
            if kind == b"D":
                values.append(body[6:6 + struct.unpack_from("!i", body, 2)[0]].decode())
            if kind == b"Z":
                return values
