"""Hadoop's Writables, for snippets written in its tutorial's style.

A Writable is a box around a plain value. Only the plain value is written and shuffled, so a
reducer gets an `int` whether the map wrote 1 or IntWritable(1).
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import total_ordering
from typing import Any, ClassVar

from sparkmr.errors import JobError
from sparkmr.hadoop.java_values import Boolean, Bytes, Double, Float, hash_code, to_32_bits
from sparkmr.hadoop.record_text import encode, to_text

JAVA_PACKAGE = "org.apache.hadoop.io"

_NO_VALUE: Any = object()


def unbox(value: Any) -> Any:
    """Return the plain value in a Writable, also inside a tuple. Anything else is kept as it is."""
    if isinstance(value, Writable):
        return value.value
    if type(value) is tuple:
        return tuple(map(unbox, value))
    return None if value is NullWritable else value


def short_class_name(name: str) -> str:
    """Return the name of a Writable without Hadoop's package, which users may leave out."""
    return name.removeprefix(f"{JAVA_PACKAGE}.")


@total_ordering
class Writable:
    """A box that holds anything: `outKey` and `outValue` when no class flag is given.

    A snippet may call `set` for each record, so the common types skip the conversion there.
    """

    __slots__ = ("value",)
    initial: ClassVar[Any] = None
    """What a box holds when it is built with no argument."""

    def __init__(self, value: Any = _NO_VALUE) -> None:
        self.set(self.initial if value is _NO_VALUE else value)

    @classmethod
    def convert(cls, value: Any) -> Any:
        """Return the plain value that this class would hold for `value`, or raise JobError."""
        try:
            return cls._convert(unbox(value))
        except (TypeError, ValueError, ArithmeticError) as error:
            reason = f": {error}" if isinstance(error, OverflowError) else ""
            raise JobError(f"{cls.__name__} cannot hold {unbox(value)!r:.80}{reason}") from None

    @classmethod
    def _convert(cls, value: Any) -> Any:
        return value

    def set(self, value: Any) -> None:
        self.value = value if type(value) is str or type(value) is int else self.convert(value)

    def get(self) -> Any:
        return self.value

    def __str__(self) -> str:
        return to_text(self.value)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.value!r})"

    def __hash__(self) -> int:
        return hash(self.value)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Writable):
            other = other.value
        return bool(self.value == other)

    def __lt__(self, other: object) -> bool:
        return bool(self.value < unbox(other))


class Text(Writable):
    initial = ""

    @classmethod
    def _convert(cls, value: Any) -> str:
        return to_text(value)

    def set(self, value: Any) -> None:
        self.value = value if type(value) is str else self.convert(value)


class LongWritable(Writable):
    initial = 0
    limit = 1 << 63

    @classmethod
    def _convert(cls, value: Any) -> int:
        number = int(value)
        if not isinstance(value, str | bytes) and number != value:
            raise ValueError("it has a fraction")
        if not -cls.limit <= number < cls.limit:
            raise OverflowError(f"it needs more than {cls.limit.bit_length()} bits")
        return number

    def set(self, value: Any) -> None:
        fits = type(value) is int and -self.limit <= value < self.limit
        self.value = value if fits else self.convert(value)


class IntWritable(LongWritable):
    limit = 1 << 31


class _AlwaysConverted(Writable):
    """A Writable that holds neither a `str` nor an `int`, so `set` has no short cut."""

    def set(self, value: Any) -> None:
        self.value = self.convert(value)


class DoubleWritable(_AlwaysConverted):
    initial = 0.0

    @classmethod
    def _convert(cls, value: Any) -> float:
        return Double(value)


class FloatWritable(_AlwaysConverted):
    initial = 0.0

    @classmethod
    def _convert(cls, value: Any) -> float:
        number = to_32_bits(float(value))
        if math.isinf(number) and not math.isinf(float(value)):
            raise OverflowError("it is too large for 32 bits")
        return Float(number)


class BooleanWritable(_AlwaysConverted):
    initial = False

    @classmethod
    def _convert(cls, value: Any) -> int:
        if isinstance(value, str):
            value = value.lower()
        if value in (True, "true"):
            return Boolean(True)
        if value in (False, "false"):
            return Boolean(False)
        raise ValueError("it is neither true nor false")


class BytesWritable(_AlwaysConverted):
    initial = b""

    @classmethod
    def _convert(cls, value: Any) -> bytes:
        if isinstance(value, str):
            return Bytes(encode(value))
        return Bytes(iter(value))  # Without `iter`, the number 5 would give five zero bytes.


class NullWritable(_AlwaysConverted):
    @classmethod
    def _convert(cls, value: Any) -> None:
        if value is not None:
            raise ValueError("it holds only None")

    @classmethod
    def get(cls) -> "NullWritable":
        return cls()

    def __str__(self) -> str:
        return "(null)"


class ArrayWritable:
    """A list of Writables: ArrayWritable(IntWritable, [1, 2]), or ArrayWritable(["a", "b"]).

    Unlike a box, it goes through the shuffle as it is.
    """

    def __init__(self, kind: Any = (), values: Iterable[Any] = ()) -> None:
        if isinstance(kind, type):
            self.kind: type[Any] | None = kind
            self.set(values)
        else:  # The only argument is the values.
            self.kind = None
            self.set(kind)

    def set(self, values: Iterable[Any]) -> None:
        box = self.kind if self.kind and issubclass(self.kind, Writable) else _box
        self.values = [box(value) for value in values]

    def get(self) -> list[Any]:
        return self.values

    def toStrings(self) -> list[str]:
        return list(map(str, self.values))

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values)

    def __str__(self) -> str:
        kind = self.kind or (type(self.values[0]) if self.values else Text)
        package = JAVA_PACKAGE if kind.__module__ == __name__ else kind.__module__
        values = ", ".join(self.toStrings())
        return f"ArrayWritable [valueClass=class {package}.{kind.__name__}, values=[{values}]]"


class MapWritable(dict[Any, Any]):
    """A dict that also has Java's names for its methods. It goes through the shuffle as it is."""

    def put(self, key: Any, value: Any) -> None:
        self[_box(key)] = _box(value)

    containsKey = dict.__contains__
    keySet = dict.keys
    size = dict.__len__

    def __str__(self) -> str:
        # java.util.HashMap lists its entries by bucket, and doubles its buckets at 75% full.
        buckets = 16
        while len(self) > buckets * 3 // 4:
            buckets *= 2

        def bucket(key: Any) -> int:
            code = hash_code(unbox(key)) & 0xFFFFFFFF
            return (code ^ (code >> 16)) % buckets

        entries = [f"{_box(key)}={_box(self[key])}" for key in sorted(self, key=bucket)]
        return "{" + ", ".join(entries) + "}"


def _box(value: Any) -> Any:
    """Return a new Writable for a plain value, or for a Writable that may be reused."""
    if type(value) is Writable:
        return _box(value.value)
    if isinstance(value, Writable):
        return type(value)(value)
    if type(value) is int:
        return IntWritable(value) if abs(value) < IntWritable.limit else LongWritable(value)
    boxes = {str: Text, float: DoubleWritable, bool: BooleanWritable, bytes: BytesWritable}
    if type(value) in boxes:
        return boxes[type(value)](value)
    return value


WRITABLES: dict[str, type[Any]] = {
    "Text": Text,
    "IntWritable": IntWritable,
    "LongWritable": LongWritable,
    "FloatWritable": FloatWritable,
    "DoubleWritable": DoubleWritable,
    "BooleanWritable": BooleanWritable,
    "BytesWritable": BytesWritable,
    "NullWritable": NullWritable,
    "ArrayWritable": ArrayWritable,
    "MapWritable": MapWritable,
}

FROM_JAVA_TEXT: dict[str, Callable[[str], Any]] = {
    "ByteWritable": int,
    "ShortWritable": int,
    "IntWritable": int,
    "LongWritable": int,
    "VIntWritable": int,
    "VLongWritable": int,
    "DoubleWritable": Double,
    "FloatWritable": FloatWritable.convert,
    "BooleanWritable": BooleanWritable.convert,
    "BytesWritable": Bytes.fromhex,
    "NullWritable": lambda text: None,
}
"""For each Java class, what turns its toString() into a plain value. Other classes stay text."""
