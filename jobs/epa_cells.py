"""Read single cells of EPA's files: sites, dates and readings, also as spreadsheets save them."""

import re
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from sparkmr import JobError

# Readings travel as whole numbers of 1 / SCALE. These add exactly and quickly, and the noise that a
# float leaves in a saved file (0.30000000000000004) falls below them.
SCALE = 10**12
CACHE_SIZE = 2**15

NO_READING = {"", ".", "-", "na", "n/a", "#n/a", "nan", "null"}
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d\d?)?")
MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
SHORT_UNITS = {"parts per million": "ppm", "parts per billion": "ppb"}
UNAMBIGUOUS_DATES = ("%Y %m %d", "%d %b %y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


class Site(NamedTuple):
    station: int
    name: str
    unit: str


@lru_cache(CACHE_SIZE)
def normalized(name: str) -> str:
    """Return a name in lower case, with only its letters and digits."""
    return re.sub(r"[\W_]", "", name).lower()


@lru_cache(CACHE_SIZE)
def read_site(site_id: str, name: str, unit: str) -> Site:
    """Return the station's number, its name fit for a tab-separated table, and its unit."""
    if parts := re.fullmatch(r"(\d\d?)-(\d{1,3})-(\d{1,4})", site_id.strip()):
        state, county, site = parts.groups()
        site_id = f"{state}{county:0>3}{site:0>4}"
    # A spreadsheet may have saved the number with decimals.
    if not (digits := re.fullmatch(r"\s*(\d+)([.,]0+)?\s*", site_id)):
        raise JobError(f"{site_id!r} is not a site ID", hint="write 060010009 or 06-001-0009")
    unit = unit.strip(" .").lower().replace("\N{MICRO SIGN}", "u")
    # Particles and lead are weighed at local or standard conditions, and EPA's files mix the two.
    unit = re.sub(r" [ls]c$", "", unit)
    unit = SHORT_UNITS.get(unit, unit)
    return Site(int(digits[1]), re.sub(r"[\t\r\n]+", " ", name.strip()), unit)


def read_reading(text: str, pollutant: str) -> int | None:
    """Return a reading in units of 1 / SCALE, or None if it is missing."""
    number = text.strip().replace("\N{MINUS SIGN}", "-")
    if number.lower() in NO_READING:
        return None
    # CO and ozone come in ppm and never reach a thousand, but the other pollutants can.
    if pollutant not in ("CO", "Ozone") and MAYBE_THOUSANDS.fullmatch(number):
        raise JobError(
            f"the comma in {text!r} could mark decimals or thousands",
            hint="save the file with decimal points and no thousands separator",
        )
    if not NUMBER.fullmatch(number):
        raise JobError(f"{text!r} is not a number", hint="leave a missing reading empty")
    return round(Decimal(number.replace(",", ".")) * SCALE)


@lru_cache(CACHE_SIZE)
def read_date_both_ways(text: str) -> dict[str, datetime | None]:
    """Return the date as `month-first` and as `day-first`. None means that it is no such date."""
    without_time = re.sub(r"[T ]\d\d?:\d\d.*", "", text)
    words = " ".join(re.findall(r"\w+", without_time))
    if re.fullmatch(r"\d\d? \d\d? \d+", words):
        return {
            "month-first": parse_date(words, "%m %d %Y", "%m %d %y"),
            "day-first": parse_date(words, "%d %m %Y", "%d %m %y"),
        }
    date = parse_date(words, *UNAMBIGUOUS_DATES)
    return {"month-first": date, "day-first": date}


def parse_date(text: str, *formats: str) -> datetime | None:
    """Return the date in the first of the formats that fits, or None."""
    for date_format in formats:
        with suppress(ValueError):
            return datetime.strptime(text, date_format)
    return None
