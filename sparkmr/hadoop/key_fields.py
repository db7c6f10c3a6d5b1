"""The `-k` options of KeyFieldBasedPartitioner and KeyFieldBasedComparator."""

import re
import struct
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from sparkmr.errors import UsageError
from sparkmr.hadoop.java_values import hash_bytes
from sparkmr.hadoop.record_text import decode_as_java

_POSITION = r"(\d{1,10})(?:\.(\d{1,10}))?([nr]*)"
_NUMBER = re.compile(rb"(-?)(\d*)(?:\.(\d*))?")
_INVERTED_BYTES = bytes(range(255, -1, -1))


@dataclass(frozen=True)
class KeySpec:
    """One option such as `-k2.3,4nr`. Positions count from 1, and 0 means "to the end"."""

    field: int = 1
    char: int = 1
    end_field: int = 0
    end_char: int = 0
    flags: str = ""
    """`n` for numeric, and `r` for reversed."""


@dataclass(frozen=True)
class KeyFields:
    """The parts of a key by which it is partitioned or sorted.

    >>> fields = KeyFields.parse("-k1,1 -k2,2nr", b"\\t")
    >>> sorted([b"a\\t9", b"b\\t1", b"a\\t10"], key=fields.sort_key)
    [b'a\\t10', b'a\\t9', b'b\\t1']
    """

    specs: tuple[KeySpec, ...]
    separator: bytes

    @classmethod
    def parse(cls, options: str, separator: bytes) -> "KeyFields":
        """Read options as Hadoop does. A lone `-n` or `-r` applies to specs with no flags."""
        words = re.sub(r"(?<!\S)-k\s+", "-k", options).split()
        shared_flags = "".join(word[1:] for word in words if word in ("-n", "-r", "-nr"))
        specs = [_parse_spec(word) for word in words if word.startswith("-k")]
        if options and not specs:
            specs = [KeySpec()]  # The whole key.
        specs = [replace(spec, flags=spec.flags or shared_flags) for spec in specs]
        return cls(tuple(specs), separator)

    def hash(self, key: bytes) -> int:
        """Return the hash that KeyFieldBasedPartitioner gives a key."""
        text = decode_as_java(key)
        code = 0
        if not self.specs:  # Hadoop then takes String.hashCode of the whole key.
            for (unit,) in struct.iter_unpack("<H", text.encode("utf-16-le")):
                code = (31 * code + unit) & 0xFFFFFFFF
        for part in self._select(text.encode()):
            code = hash_bytes(part or b"", code)
        return code

    def sort_key(self, key: bytes) -> Any:
        """Return something that sorts as KeyFieldBasedComparator sorts the key."""
        parts = self._select(key)
        return [_sort_key(part, spec.flags) for part, spec in zip(parts, self.specs)]

    def _select(self, key: bytes) -> list[bytes | None]:
        """Return each spec's part of the key, or None where the key ends before it starts."""
        sizes = list(map(len, key.split(self.separator)))
        starts = [0]
        for size in sizes:
            starts.append(starts[-1] + size + len(self.separator))
        parts: list[bytes | None] = []
        for spec in self.specs:
            if spec.field > len(sizes):
                parts.append(None)
                continue
            start = starts[spec.field - 1] + spec.char - 1
            if start >= len(key):
                parts.append(None)
            elif 0 < spec.end_field <= len(sizes):
                last = spec.end_field - 1
                end = starts[last] + (spec.end_char or sizes[last])
                parts.append(key[start:end])
            else:
                parts.append(key[start:])
        return parts


def hadoop_hash(partitioner: KeyFields | None, key: bytes) -> int:
    """Return the number that a partitioner divides by the reducers. None is HashPartitioner."""
    code = partitioner.hash(key) if partitioner else hash_bytes(key)
    return code & 0x7FFFFFFF


def _parse_spec(word: str) -> KeySpec:
    match = re.fullmatch(f"-k{_POSITION}(?:,{_POSITION})?", word)
    if not match or int(match[1]) == 0 or int(match[2] or 1) == 0:
        raise UsageError(
            f"cannot read the key field option {word:.60}",
            hint="write -kF[.C][nr][,F[.C][nr]], counting from 1, as in -k2,2nr",
        )
    field, char, flags, end_field, end_char, end_flags = match.groups("")
    return KeySpec(
        field=int(field),
        char=int(char or 1),
        end_field=int(end_field or 0),
        end_char=int(end_char or 0),
        flags=flags + end_flags,
    )


def _sort_key(part: bytes | None, flags: str) -> tuple[Any, ...]:
    """Return the sort key of one part. A missing part comes first, or last under `r`."""
    reverse = "r" in flags
    if part is None:
        return (2,) if reverse else (0,)
    if "n" in flags:
        number, tie_break = _leading_number(part)
        if reverse:
            return 1, number.copy_negate(), -tie_break
        return 1, number, tie_break
    if reverse:
        # Inverted bytes sort in reverse. The last character, which is above any byte, puts a
        # prefix after the keys that extend it.
        return 1, part.translate(_INVERTED_BYTES).decode("latin-1") + "\u0100"
    return 1, part


def _leading_number(part: bytes) -> tuple[Decimal, int]:
    """Return the number that a part starts with, and what breaks a tie between equal numbers.

    Hadoop compares the byte after the digits or, where none follows, the very first byte.
    So 07 < 7 < 7x.
    """
    match = _NUMBER.match(part)
    assert match  # Every piece of the pattern is optional.
    sign, whole, fraction = match.groups()
    number = Decimal((sign + b"0" + whole + b"." + (fraction or b"")).decode())
    is_negative_zero = bool(sign) and number == 0
    if fraction is None and not is_negative_zero:
        tie_byte = part[match.end() :][:1] or part[:1]
    # In the remaining two cases, the part ties with the same number written plainly.
    elif number < 0:
        tie_byte = sign
    else:
        tie_byte = whole.lstrip(b"0")[:1] or b"0"
    tie_break = int.from_bytes(tie_byte, signed=True)
    return number, -tie_break if number < 0 else tie_break
