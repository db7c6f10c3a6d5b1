"""Numbers, booleans, bytes and text that parse, print and hash as Java's do.

Each class is a subclass of the Python type, so user code can compute with it as usual.
"""

import math
import re
import struct
from decimal import Decimal
from typing import Any

from sparkmr.errors import JobError
from sparkmr.hadoop.record_text import decode_as_java, encode, to_text


class Double(float):
    """A float that prints as Java's Double does.

    >>> print(Double(1234.5), Double(1e7), Double(0.00099))
    1234.5 1.0E7 9.9E-4
    """

    def __str__(self) -> str:
        if math.isnan(self):
            return "NaN"
        if math.isinf(self):
            return "Infinity" if self > 0 else "-Infinity"
        shortest = self._shortest_text()
        if not self or 1e-3 <= abs(float(shortest)) < 1e7:
            return repr(float(shortest))
        number = Decimal(shortest).normalize()
        digits = "".join(map(str, number.as_tuple().digits))
        sign = "-" if self < 0 else ""
        return f"{sign}{digits[0]}.{digits[1:] or '0'}E{number.adjusted()}"

    def _shortest_text(self) -> str:
        """Return the fewest digits that tell this number from its neighbours."""
        return float.__repr__(self)


class Float(Double):
    """A float that prints as Java's 32-bit Float does."""

    def _shortest_text(self) -> str:
        candidates = (f"{self:.{places}e}" for places in range(1, 9))
        return next(text for text in candidates if to_32_bits(float(text)) == self)


class Boolean(int):
    """A truth value that prints as `true` or `false`. Python's bool cannot be subclassed."""

    def __str__(self) -> str:
        return "true" if self else "false"


class Bytes(bytes):
    """Bytes that print as a BytesWritable does, as pairs of hex digits."""

    def __str__(self) -> str:
        return self.hex(" ")


def java_string(value: Any) -> str:
    """Return a value's text as a Java String holds it, with bytes that are not UTF-8 replaced."""
    text = to_text(value)
    return text if text.isascii() else decode_as_java(encode(text))


def parse_long(value: Any) -> int:
    """Return the whole number that a value spells. As in Java, blanks around it are an error."""
    if not re.fullmatch(r"[-+]?\d+", str(value)):
        raise JobError(f"{value!r:.80} is not a whole number")
    return int(value)


def to_32_bits(number: float) -> float:
    """Round a number to the nearest 32-bit float, or to infinity if it is too large."""
    try:
        (rounded,) = struct.unpack(">f", struct.pack(">f", number))
    except OverflowError:
        return math.copysign(math.inf, number)
    return float(rounded)


def hash_bytes(data: bytes, start: int = 1) -> int:
    """Return Java's hash of signed bytes, as an unsigned 32-bit number."""
    code = start
    for byte in memoryview(data).cast("b"):
        code = (31 * code + byte) & 0xFFFFFFFF
    return code


def hash_code(value: Any) -> int:
    """Return the hashCode of the Writable that holds `value`. Only the low 32 bits count."""
    if isinstance(value, Boolean | bool):
        return 0 if value else 1
    if isinstance(value, int):
        return value
    if isinstance(value, float):
        layout = ">f" if isinstance(value, Float) else ">d"
        return int.from_bytes(struct.pack(layout, value))
    if isinstance(value, bytes):
        return hash_bytes(value)
    return hash_bytes(encode(to_text(value)))
