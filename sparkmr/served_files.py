"""Read any part of a file on any Hadoop file system, from the JVM's FileServer.java."""

import io
import os
import socket
import struct
from typing import Any, NamedTuple

_LENGTH = struct.Struct(">i")
_MOST_BYTES = 4 << 20  # The server sends no more at once.


class Address(NamedTuple):
    """Where the JVM offers one file."""

    port: int
    secret: str
    number: int

    @staticmethod
    def parse(text: str) -> "Address":
        port, secret, number = text.split()
        return Address(int(port), secret, int(number))


class ServedFile(io.RawIOBase):
    """A file that is open for reading. A read is short only at the end of the file."""

    def __init__(self, address: Address) -> None:
        self._socket = socket.create_connection(("127.0.0.1", address.port))
        self._answers = self._socket.makefile("rb")
        self._position = 0
        size = self._ask(address.secret.encode() + _LENGTH.pack(address.number))
        self._size = int.from_bytes(size, "big")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}
        self._position = origins[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        target = memoryview(buffer).cast("B")
        wanted = max(min(len(target), self._size - self._position), 0)
        for start in range(0, wanted, _MOST_BYTES):
            length = min(wanted - start, _MOST_BYTES)
            request = struct.pack(">qi", self._position + start, length)
            target[start : start + length] = self._ask(request)
        self._position += wanted
        return wanted

    def close(self) -> None:
        if hasattr(self, "_answers"):
            self._answers.close()
            self._socket.close()
        super().close()

    def _ask(self, request: bytes) -> bytes:
        """Send a request, and return its answer. Raise OSError with the text of Java's error."""
        self._socket.sendall(request)
        (length,) = _LENGTH.unpack(self._receive(_LENGTH.size))
        answer = self._receive(abs(length))
        if length < 0:
            raise OSError(answer.decode().splitlines()[0])
        return answer

    def _receive(self, length: int) -> bytes:
        data = self._answers.read(length)
        if len(data) < length:
            raise ConnectionError("the JVM has stopped serving the file")
        return data
