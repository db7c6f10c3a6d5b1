"""Random lines, few enough in kind that keys repeat, with the bytes that trip up text handling."""

from collections.abc import Callable
from random import Random

WORDS = [b"a", b"b", b"ab", b"abc", b"B", b"x", b"north", b"a b", b"a-2021-05", b""]
NUMBERS = b"0 -0 1 2 7 07 9 10 100 -1 -7 -10 1.5 1.50 1.25 -1.5 0.5 .5 12345678901234567890".split()
ODD = [
    *(b"\x00", b"a\x01", b"a\x08", b"\x0b", b"\x0c", b"\x1c", b"\x7f", b" ", b" a", b"\\t", b'"'),
    *(b"\xff", b"\xc3", b"a\x85", b"\xed\xa0\x80", b"\xf0\x9f", b"+1", b"1e3", b"7x", b"-"),
    *(text.encode() for text in ("é", "\u2028", "\x85", "\ufeff", "\uff5e", "😀")),
]
AGGREGATES = {
    b"LongValueSum": [b"1", b"-5", b"+3", b"007", b"4000000000"],
    b"longvaluemax": [b"1", b"-5", b"12", b"9223372036854775807"],
    b"LongValueMin": [b"1", b"-5", b"12", b"-9223372036854775808"],
    # Sums of these are exact, so the order of adding does not show.
    b"DoubleValueSum": [b"0.5", b"-2.25", b"1e7", b"3", b"0.00048828125", b"-0.0"],
    b"StringValueMax": WORDS + ODD,
    b"StringValueMin": WORDS + ODD,
    b"UniqValueCount": WORDS + ODD,
    b"ValueHistogram": [b"a", b"b", b"c", b"a\t3", b"d\t10", "é".encode()],
}

Line = Callable[[], bytes]


def fields(dice: Random, separators: list[str]) -> Line:
    pool = dice.sample(WORDS, 4) + dice.sample(NUMBERS, dice.choice([0, 4, 10]))
    pool += dice.sample(ODD, dice.choice([0, 2, 6]))

    def line() -> bytes:
        cells = dice.choices(pool, k=dice.choice([1, 2, 2, 3, 3, 4, 5]))
        return cells[0] + b"".join(dice.choice(separators).encode() + cell for cell in cells[1:])

    return line


def counts(dice: Random, separator: str) -> Line:
    keys = dice.sample(WORDS + ODD, 6)
    return lambda: dice.choice(keys) + f"{separator}{dice.randint(-9, 99)}".encode()


def aggregates(dice: Random) -> Line:
    kinds = dice.sample(list(AGGREGATES), 3)
    names = dice.sample([*WORDS, b"a:b", b"\xff", "é".encode()], 3)

    def line() -> bytes:
        kind = dice.choice(kinds)
        return b"%s:%s\t%s" % (kind, dice.choice(names), dice.choice(AGGREGATES[kind]))

    return line


def elements(dice: Random, line: Line) -> Line:
    return lambda: dice.choice([b"<r>%s</r>", b"x<r>%s\n</r><r></r>", b"<%s>"]) % line()


def file(dice: Random, line: Line) -> list[bytes]:
    endings = dice.choice([[b"\n"], [b"\n"], [b"\r\n"], [b"\n", b"\r\n", b"\r"]])
    lines = [line() + dice.choice(endings) for _ in range(dice.choice([0, 1, 5, 20, 20, 60]))]
    if lines and dice.random() < 0.3:
        lines[-1] = lines[-1].rstrip(b"\r\n")
    if lines and dice.random() < 0.1:
        lines[0] = "\ufeff".encode() + lines[0]
    return lines
