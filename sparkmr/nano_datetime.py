"""NanoDatetime: a datetime that has three more digits."""

from datetime import datetime
from typing import Any, Self


class NanoDatetime(datetime):
    """A timestamp in nanoseconds. Arithmetic and `replace` leave the last three digits out.

    >>> print(NanoDatetime.of(datetime(2024, 7, 1, 12), nanosecond=5))
    2024-07-01 12:00:00.000000005
    """

    nanosecond = 0
    """The digits that follow `microsecond`, from 0 to 999."""

    @classmethod
    def of(cls, moment: datetime, nanosecond: int) -> Self:
        exact = cls.combine(moment.date(), moment.timetz())
        if nanosecond:
            exact.nanosecond = nanosecond
        return exact

    def isoformat(self, sep: str = "T", timespec: str = "auto") -> str:
        if timespec != "auto" or not self.nanosecond:
            return super().isoformat(sep, timespec)
        text = super().isoformat(sep, "microseconds")
        end = len("2024-07-01T12:00:00.000000")
        return f"{text[:end]}{self.nanosecond:03}{text[end:]}"

    def __repr__(self) -> str:
        text = repr(self._without_nanoseconds())
        return f"{text[:-1]}, nanosecond={self.nanosecond})" if self.nanosecond else text

    def __reduce_ex__(self, protocol: Any) -> Any:
        return NanoDatetime.of, (self._without_nanoseconds(), self.nanosecond)

    __hash__ = datetime.__hash__  # With no nanoseconds, equal to a datetime as a key.

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and self.nanosecond == nanosecond_of(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __lt__(self, other: Any) -> bool:
        if super().__eq__(other) is True:
            return self.nanosecond < nanosecond_of(other)
        return super().__lt__(other)

    def __gt__(self, other: Any) -> bool:
        if super().__eq__(other) is True:
            return self.nanosecond > nanosecond_of(other)
        return super().__gt__(other)

    def __le__(self, other: Any) -> bool:
        return bool(self == other or self < other)

    def __ge__(self, other: Any) -> bool:
        return bool(self == other or self > other)

    def _without_nanoseconds(self) -> datetime:
        return datetime.combine(self.date(), self.timetz())


def nanosecond_of(moment: object) -> int:
    """Return the last three digits of a NanoDatetime or of pandas' Timestamp, or else 0."""
    return int(getattr(moment, "nanosecond", 0))
