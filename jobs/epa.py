"""Read the files of EPA's "Download Daily Data", in each layout and as spreadsheets save them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import lru_cache

from sparkmr import Context, JobError

# Readings travel as whole numbers of 1 / SCALE. These add exactly and quickly, and the noise that a
# float leaves in a saved file (0.30000000000000004) falls below them.
SCALE = 10**12

Site = tuple[int, str, str]  # station, its name, unit
Month = tuple[int, int]  # year, month
Readings = tuple[int, int, str, str, int, int]  # year, month, name, unit, their total, their number

COUNTERS = "Air quality"
MISSING = "Missing readings left out"
UNSURE = "Files read as month/day that could be day/month (set -D air.dates)"

# Names are compared as `plain` writes them.
POLLUTANTS = {
    "co": "CO",
    "no2": "NO2",
    "o3": "Ozone",
    "ozone": "Ozone",
    "lead": "Pb",
    "pb": "Pb",
    "pm10": "PM10",
    "pm25": "PM2.5",
    "so2": "SO2",
}
CONCENTRATION = re.compile(r"(?:daily(?:max|mean))?(?:\d+hour)?(.+)concentration")
NO_READING = {"", ".", "-", "na", "n/a", "#n/a", "nan", "null"}
CACHE_SIZE = 2**15


class ReadRows:
    """The mapper: rows in, (station, Readings) out.

    It adds up a file's months before it writes them, since a sum costs less than a record.
    """

    def __init__(self, context: Context) -> None:
        self.context = context
        self.file: File | None = None
        self.sums: dict[tuple[Site, Month], list[int]] = defaultdict(lambda: [0, 0])

    def __call__(self, line: int, row: dict[str, str]) -> None:
        file = self.file
        if file is None or file.path != self.context.input_file:
            self.close()
            file = self.file = File(self.context.input_file, row, self.context.conf)
        month = file.month(row[file.date_column])
        place = site(
            row[file.id_column], row.get(file.name_column, ""), row.get(file.unit_column, "")
        )
        reading = file.reading(row[file.reading_column])
        if reading is None:
            self.context.counter(COUNTERS, MISSING)
            return
        so_far = self.sums[place, month]
        so_far[0] += reading
        so_far[1] += 1
        if len(self.sums) > CACHE_SIZE:
            self.write_sums()

    def write_sums(self) -> None:
        for ((station, name, unit), (year, month)), (total, count) in self.sums.items():
            self.context.write(station, (year, month, name, unit, total, count))
        self.sums.clear()

    def close(self) -> None:
        self.write_sums()
        if self.file and self.file.dates_are_unsure():
            self.context.counter(COUNTERS, UNSURE)


class File:
    """Where one file keeps its columns, and how it writes dates and numbers."""

    def __init__(self, path: str | None, header: Iterable[str], conf: Mapping[str, str]) -> None:
        self.path = path
        self.pollutant = pollutant(conf)
        self.date_order = conf.get("air.dates")
        if self.date_order not in (None, "month-first", "day-first"):
            raise JobError(f"air.dates is month-first or day-first, not {self.date_order!r}")
        self.saw_either_order = self.saw_one_order = False

        columns = {plain(column): column for column in header}
        held = {
            POLLUTANTS.get(found[1], found[1].upper()): column
            for name, column in columns.items()
            if (found := CONCENTRATION.fullmatch(name))
        }
        self.date_column = columns.get("date", "")
        self.id_column = columns.get("siteid") or columns.get("aqssiteid", "")
        self.name_column = columns.get("localsitename") or columns.get("sitename", "")
        self.unit_column = columns.get("units", "")
        needed = {
            "Date": self.date_column,
            "Site ID": self.id_column,
            f"Daily ... {self.pollutant} Concentration": held,
        }
        if lacking := [label for label, column in needed.items() if not column]:
            raise JobError(
                f"the file lacks these columns: {', '.join(lacking)}",
                hint='air-quality reads the files of EPA\'s "Download Daily Data"',
            )
        if self.pollutant not in held:
            raise JobError(
                f"the file holds {' and '.join(held)}, not {self.pollutant}",
                hint=f"leave it out, or add -D air.pollutant={next(iter(held))}",
            )
        self.reading_column = held[self.pollutant]

        # A file repeats a few hundred dates and readings, so each is parsed once.
        self.month = lru_cache(CACHE_SIZE)(self._month)
        self.reading = lru_cache(CACHE_SIZE)(self._reading)

    def dates_are_unsure(self) -> bool:
        return self.saw_either_order and not self.saw_one_order

    def _month(self, text: str) -> Month:
        month_first, day_first = both_dates(text)
        # EPA puts the month first. Where dates are written with dots, the day comes first.
        order = self.date_order or ("day-first" if "." in text[:3] else "month-first")
        date, other = (day_first, month_first) if order == "day-first" else (month_first, day_first)
        if date is None and other is None:
            raise JobError(f"{text!r} is not a date", hint="write 01/31/2023 or 2023-01-31")
        if date is None:
            wanted = "month-first" if order == "day-first" else "day-first"
            raise JobError(
                f"{text!r} is not a {order} date",
                hint=f"add -D air.dates={wanted} if all the files are written that way",
            )
        if other is None:
            self.saw_one_order = True
        elif other != date and order == "month-first" and not self.date_order:
            self.saw_either_order = True
        return date.year, date.month

    def _reading(self, text: str) -> int | None:
        number = text.strip().replace("\N{MINUS SIGN}", "-")
        if number.lower() in NO_READING:
            return None
        # CO and ozone come in ppm and never reach a thousand, but the other pollutants can.
        if self.pollutant not in ("CO", "Ozone") and re.fullmatch(r"[1-9]\d{0,2},\d{3}", number):
            raise JobError(
                f"the comma in {text!r} could mark decimals or thousands",
                hint="save the file with decimal points and no thousands separator",
            )
        if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d\d?)?", number):
            raise JobError(f"{text!r} is not a number", hint="leave a missing reading empty")
        return round(Decimal(number.replace(",", ".")) * SCALE)


def pollutant(conf: Mapping[str, str]) -> str:
    """The pollutant that -D air.pollutant names, as EPA spells it."""
    name = plain(conf.get("air.pollutant", "CO"))
    return POLLUTANTS.get(name, name.upper())


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


@lru_cache(CACHE_SIZE)
def site(site_id: str, name: str, unit: str) -> Site:
    """The station's number, its name fit for a tab-separated table, and its unit."""
    if parts := re.fullmatch(r"(\d\d?)-(\d{1,3})-(\d{1,4})", site_id.strip()):
        site_id = f"{parts[1]}{parts[2]:0>3}{parts[3]:0>4}"
    if not (digits := re.fullmatch(r"\s*(\d+)([.,]0+)?\s*", site_id)):
        raise JobError(f"{site_id!r} is not a site ID", hint="write 060010009 or 06-001-0009")
    # Particles and lead are weighed at local or standard conditions, and EPA's files mix the two.
    unit = re.sub(r" [ls]c$", "", unit.strip(" .").lower().replace("\N{MICRO SIGN}", "u"))
    return int(digits[1]), re.sub(r"[\t\r\n]+", " ", name.strip()), unit


@lru_cache(CACHE_SIZE)
def both_dates(text: str) -> tuple[datetime | None, datetime | None]:
    """The date read month first and read day first. Most spellings give the same one twice."""
    without_time = re.sub(r"[T ]\d\d?:\d\d.*", "", text)
    words = " ".join(re.findall(r"\w+", without_time))
    if re.fullmatch(r"\d\d? \d\d? \d+", words):
        return parse_date(words, "%m %d %Y", "%m %d %y"), parse_date(words, "%d %m %Y", "%d %m %y")
    date = parse_date(words, "%Y %m %d", "%d %b %y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
    return date, date


def parse_date(text: str, *formats: str) -> datetime | None:
    for form in formats:
        with suppress(ValueError):
            return datetime.strptime(text, form)
    return None
