"""Read a value as a number, with no rounding."""

import re
from decimal import Decimal
from numbers import Real
from typing import Any

from sparkmr.errors import JobError, short_repr

# The exponent is kept short, since an exact sum has as many digits as it says.
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)(?P<exponent>[eE][-+]?0*\d{1,3})?\s*")
_DATE = re.compile(r"\s*\d+([-/.:])\d+\1\d")


class TextDecimal(Decimal):
    """A number with a point that was read from text. A float could not hold 0.1 exactly."""

    __slots__ = ()


def as_number(value: Any) -> Any:
    """Return a number as one of Python's own, and text as the number it spells. Refuse all else."""
    kind = type(value)
    # NaN is refused below.
    if kind is int or kind is TextDecimal or (kind is float and value == value):
        return value
    if kind is str and value.isascii():  # The commonest text is spared the checks below.
        if value.isdigit():
            return int(value)
        if value.replace(".", "", 1).isdigit():
            return TextDecimal(value)
    if isinstance(value, str | bytes):
        number = parse_number(value if isinstance(value, str) else value.decode("latin-1"))
    elif type(value).__module__ == "numpy" and value.ndim == 0:  # numpy's small types overflow.
        number = value.item()
    else:
        number = value
    if isinstance(number, Real | Decimal) and number == number:
        return number
    raise JobError(f"{short_repr(value, 60)} is not a number", hint=_hint_for(value))


def parse_number(text: str) -> int | TextDecimal | None:
    """Return the number that text spells, or None if it spells none."""
    # Python also reads "1_0", "nan" and "inf", which in data are more likely mistakes.
    if not (match := _NUMBER.fullmatch(text)):
        return None
    return TextDecimal(text.strip()) if "." in text or match["exponent"] else int(text.strip())


def is_plain_number(text: str) -> bool:
    """Tell quickly whether text is only digits, with perhaps a minus sign and a point."""
    return text.isascii() and text.removeprefix("-").replace(".", "", 1).isdigit()


def as_result(number: Any) -> Any:
    """Return a TextDecimal as a float if that prints as the same number, or else as a Decimal."""
    if type(number) is not TextDecimal:
        return number
    return float(number) if Decimal(repr(float(number))) == number else Decimal(number)


def _hint_for(value: Any) -> str:
    if isinstance(value, dict):
        return "name the field to take, as in sum(fare)"
    if isinstance(value, list | tuple) or getattr(value, "shape", None):
        return (
            "name the item to take, as in sum(0). To add whole arrays, use a fold, as in\n"
            "Step(fold=numpy.add), or -reduce 'yield key, functools.reduce(numpy.add, values)'"
        )
    if isinstance(value, str) and _DATE.match(value):
        return "min, max and top take dates and times:\nemit datetime.date.fromisoformat(text)"
    return "this stock reducer needs numbers. Emit None for a missing value"
