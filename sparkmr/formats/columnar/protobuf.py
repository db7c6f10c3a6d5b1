"""The small part of Protocol Buffers that is needed to read and change an ORC footer."""

from typing import Any, Self

_VARINT, _BYTES = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


class Message:
    """A message's fields, by their numbers.

    >>> Message(bytes(Message().set(1, 300).set(2, b"a", b"b"))).values(2)
    [b'a', b'b']
    """

    def __init__(self, data: bytes = b"") -> None:
        self._fields: list[tuple[int, int, Any]] = []
        at = 0
        while at < len(data):
            tag, at = read_varint(data, at)
            number, wire_type = divmod(tag, 8)
            value: Any
            if wire_type == _VARINT:
                value, at = read_varint(data, at)
            else:
                length = _FIXED_SIZES.get(wire_type)
                if length is None:
                    length, at = read_varint(data, at)
                value, at = data[at : at + length], at + length
            self._fields.append((number, wire_type, value))

    def __bytes__(self) -> bytes:
        parts = []
        for number, wire_type, value in self._fields:
            parts.append(_varint(number * 8 + wire_type))
            if wire_type == _BYTES:
                parts.append(_varint(len(value)))
            parts.append(_varint(value) if wire_type == _VARINT else value)
        return b"".join(parts)

    def copy(self) -> "Message":
        return Message(bytes(self))

    def values(self, number: int) -> list[Any]:
        return [value for field, _, value in self._fields if field == number]

    def number(self, number: int) -> int:
        """Return the value of a number field, or 0 if the field is absent."""
        return int(next(reversed(self.values(number)), 0))

    def messages(self, number: int) -> list["Message"]:
        return list(map(Message, self.values(number)))

    def set(self, number: int, *values: "int | bytes | Message") -> Self:
        """Replace a field's values, and return the message."""
        self._fields = [field for field in self._fields if field[0] != number]
        for value in values:
            if isinstance(value, int):
                self._fields.append((number, _VARINT, value))
            else:
                self._fields.append((number, _BYTES, bytes(value)))
        self._fields.sort(key=lambda field: field[0])
        return self


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    """Return the number that starts at this place, and the place after it."""
    number = shift = 0
    while True:
        number |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return number, at


def _varint(number: int) -> bytes:
    data = bytearray()
    while number >= 0x80:
        data.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*data, number])
