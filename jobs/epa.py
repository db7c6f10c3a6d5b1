"""The air-quality job's mapper. It reads EPA's "Download Daily Data" files, and AirData's."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from typing import NamedTuple

from sparkmr import Context, JobError
from sparkmr.jobs.epa_airdata import AirDataRows, is_airdata
from sparkmr.jobs.epa_cells import (
    CACHE_SIZE,
    Site,
    normalized,
    read_date_both_ways,
    read_reading,
    read_site,
)

COUNTERS = "Air quality"
MISSING = "Missing readings left out"
UNSURE = "Files read as month/day that could be day/month (set -D air.dates)"

# Names are looked up as `normalized` writes them.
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
CONCENTRATION_COLUMN = re.compile(r"(?:daily(?:max|mean))?(?:\d+hour)?(.+)concentration")

YearMonth = tuple[int, int]


class MonthTotal(NamedTuple):
    """Some of a station's readings in one month, added up."""

    year: int
    month: int
    name: str
    unit: str
    total: int
    readings: int


class ReadRows:
    """The mapper. It takes CSV rows, and emits a station's number with a MonthTotal.

    It adds up a file's months before it writes them, since a sum costs less than a record.
    """

    def __init__(self, context: Context) -> None:
        self.context = context
        self.file: FileLayout | None = None
        # Each value is a total, and the number of readings in it.
        self.sums: dict[tuple[Site, YearMonth], list[int]] = defaultdict(lambda: [0, 0])

    def __call__(self, line: int, row: dict[str, str]) -> None:
        file = self.file
        if file is None or file.path != self.context.input_file:
            self.close()
            count = partial(self.context.counter, COUNTERS)
            file = self.file = FileLayout(self.context.input_file, row, self.context.conf, count)
        if file.airdata and (reason := file.airdata.reason_to_skip(row)):
            self.context.counter(COUNTERS, reason)
            return
        month = file.read_month(row[file.date_column])
        site_id = file.airdata.site_id(row) if file.airdata else row[file.id_column]
        site = read_site(site_id, row.get(file.name_column, ""), row.get(file.unit_column, ""))
        reading = file.read_reading(row[file.reading_column])
        if reading is None:
            self.context.counter(COUNTERS, MISSING)
            return
        so_far = self.sums[site, month]
        so_far[0] += reading
        so_far[1] += 1
        if len(self.sums) > CACHE_SIZE:
            self.write_sums()

    def write_sums(self) -> None:
        for (site, (year, month)), (total, readings) in self.sums.items():
            month_total = MonthTotal(year, month, site.name, site.unit, total, readings)
            self.context.write(site.station, month_total)
        self.sums.clear()

    def close(self) -> None:
        """Finish the current file."""
        self.write_sums()
        if self.file and self.file.dates_are_unsure():
            self.context.counter(COUNTERS, UNSURE)
        if self.file and self.file.airdata and not self.file.airdata.has_standard:
            # A preview reads only a file's first rows. Unlike a run, it has no job ID.
            is_preview = self.file.path and "mapreduce.job.id" not in self.context.conf
            if not is_preview:
                raise self.file.airdata.missing_standard_error(self.file.path)


class FileLayout:
    """Where one file keeps its columns, and how it writes dates and numbers."""

    def __init__(
        self,
        path: str | None,
        header: Iterable[str],
        conf: Mapping[str, str],
        count: Callable[[str], None],
    ) -> None:
        self.path = path
        self.date_order = conf.get("air.dates")
        if self.date_order not in (None, "month-first", "day-first"):
            raise JobError(f"air.dates is month-first or day-first, not {self.date_order!r}")
        self.saw_ambiguous_date = False
        self.saw_decisive_date = False

        pollutant = chosen_pollutant(conf)
        columns = {normalized(column): column for column in header}
        self.date_column = columns.get("date") or columns.get("datelocal", "")
        self.id_column = columns.get("siteid") or columns.get("aqssiteid", "")
        self.name_column = columns.get("localsitename") or columns.get("sitename", "")
        self.unit_column = columns.get("units") or columns.get("unitsofmeasure", "")
        self.airdata = AirDataRows(columns, pollutant, count) if is_airdata(columns) else None
        if self.airdata:
            self.reading_column = self.airdata.reading_column
        else:
            reading_columns = concentration_columns(columns)
            self.check_columns(pollutant, reading_columns)
            self.reading_column = reading_columns[pollutant]

        # A file repeats a few hundred dates and readings, so each is parsed only once.
        self.read_month = lru_cache(CACHE_SIZE)(self.parse_month)
        self.read_reading = lru_cache(CACHE_SIZE)(partial(read_reading, pollutant=pollutant))

    def check_columns(self, pollutant: str, reading_columns: dict[str, str]) -> None:
        """Raise JobError if a column is missing, or the file is of another pollutant."""
        needed = {
            "Date": self.date_column,
            "Site ID": self.id_column,
            f"Daily ... {pollutant} Concentration": reading_columns,
        }
        if missing := [label for label, found in needed.items() if not found]:
            raise JobError(
                f"the file lacks these columns: {', '.join(missing)}",
                hint="air-quality reads EPA's Download Daily Data, and AirData's daily summaries",
            )
        if pollutant not in reading_columns:
            others = list(reading_columns)
            raise JobError(
                f"the file holds {' and '.join(others)}, not {pollutant}",
                hint=f"leave the file out, or add -D air.pollutant={others[0]}",
            )

    def dates_are_unsure(self) -> bool:
        """Tell whether the file was read as month first, with nothing to show that it is."""
        return self.saw_ambiguous_date and not self.saw_decisive_date

    def parse_month(self, text: str) -> YearMonth:
        # EPA puts the month first. Where dates are written with dots, the day comes first.
        order = self.date_order or ("day-first" if "." in text[:3] else "month-first")
        other_order = "month-first" if order == "day-first" else "day-first"
        dates = read_date_both_ways(text)
        date, other_date = dates[order], dates[other_order]
        if date is None and other_date is None:
            raise JobError(f"{text!r} is not a date", hint="write 01/31/2023 or 2023-01-31")
        if date is None:
            raise JobError(
                f"{text!r} is not a {order} date",
                hint=f"add -D air.dates={other_order} if all the files are written that way",
            )
        if other_date is None:
            self.saw_decisive_date = True
        elif other_date != date and order == "month-first" and not self.date_order:
            self.saw_ambiguous_date = True
        return date.year, date.month


def concentration_columns(columns: Mapping[str, str]) -> dict[str, str]:
    """Return the column of each pollutant in a header. `columns` is keyed by normalized names."""
    found = {}
    for name, column in columns.items():
        if match := CONCENTRATION_COLUMN.fullmatch(name):
            found[epa_spelling(match[1])] = column
    return found


def chosen_pollutant(conf: Mapping[str, str]) -> str:
    """Return the pollutant that -D air.pollutant names."""
    return epa_spelling(normalized(conf.get("air.pollutant", "CO")))


def epa_spelling(pollutant: str) -> str:
    return POLLUTANTS.get(pollutant, pollutant.upper())
