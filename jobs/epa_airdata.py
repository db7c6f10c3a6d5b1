"""Read the rows of AirData's national daily summaries, such as daily_42101_2022.csv.

Such a file has a row for each monitor, day, standard and way of treating exceptional events. One
of those rows has the figure that "Download Daily Data" gives for that monitor and day.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial

from sparkmr import JobError
from sparkmr.jobs.epa_cells import CACHE_SIZE, SCALE, normalized, read_reading

POLLUTANTS = {
    "42101": "CO",
    "42401": "SO2",
    "42602": "NO2",
    "44201": "Ozone",
    "81102": "PM10",
    "88101": "PM2.5",
    "88502": "PM2.5",
}
"""Each pollutant, by EPA's parameter code."""

# For these pollutants, the figure is the day's highest value under one standard. Particles and lead
# are refused, since they have rows for several sample lengths, and EPA does not say which row it
# takes.
STANDARDS = {
    "CO": "CO 8-hour",
    "NO2": "NO2 1-hour",
    "Ozone": "Ozone 8-hour 2015",
    "SO2": "SO2 1-hour",
}

# Except for CO, "Download Daily Data" leaves out a day with under 75% of its readings. An ozone day
# above the standard's level always counts. README.md gives the evidence.
LEAST_PERCENT = 75 * SCALE
OZONE_LEVEL = 70 * SCALE // 1000  # 0.070 ppm

# A day with an event, such as a wildfire, is listed with all of its readings, and again without.
ALL_READINGS = ("none", "noevents", "included", "eventsincluded", "")  # pandas saves None as "".
SOME_READINGS = ("excluded", "eventsexcluded", "concurredeventsexcluded")

OTHER_STANDARD = "AirData rows of other standards left out"
WITHOUT_EVENTS = "AirData rows that exclude events left out"
INCOMPLETE = "AirData rows of incomplete days left out"
MAY_BE_INCOMPLETE = "AirData rows taken as complete, since they have no Observation Percent"
IN_CANADA = "AirData rows of Canadian sites left out"

COLUMNS = (
    "State Code",
    "County Code",
    "Site Num",
    "Parameter Code",
    "Pollutant Standard",
    "Event Type",
    "Date Local",
    "1st Max Value",
)


def is_airdata(columns: Mapping[str, str]) -> bool:
    """Tell whether a header is one of AirData's. `columns` is keyed by normalized names."""
    return "datelocal" in columns


def whole_number(text: str) -> str:
    """Return a code without the decimals that a spreadsheet may have saved it with."""
    return text.strip().removesuffix(".0").removesuffix(",0")


class AirDataRows:
    """Chooses one file's rows, and finds their sites."""

    def __init__(
        self, columns: Mapping[str, str], pollutant: str, count: Callable[[str], None]
    ) -> None:
        """`count` adds one to the counter of that name."""
        if missing := [name for name in COLUMNS if normalized(name) not in columns]:
            raise JobError(
                f"the file lacks these columns: {', '.join(missing)}",
                hint="of AirData's files, air-quality reads the daily summaries",
            )
        self.pollutant = pollutant
        self.site_columns = [columns[name] for name in ("statecode", "countycode", "sitenum")]
        self.code_column = columns["parametercode"]
        self.standard_column = columns["pollutantstandard"]
        self.event_column = columns["eventtype"]
        self.percent_column = columns.get("observationpercent", "")
        self.reading_column = columns["1stmaxvalue"]
        self.read_number = lru_cache(CACHE_SIZE)(partial(read_reading, pollutant=pollutant))
        self.count = count
        self.has_standard = False
        self.other_standards: set[str] = set()

    def reason_to_skip(self, row: Mapping[str, str]) -> str | None:
        """Return the counter for a row that is left out, or None if it has the day's figure."""
        self.check_pollutant(whole_number(row[self.code_column]))
        standard = normalized(row[self.standard_column])
        if not standard.startswith(normalized(STANDARDS[self.pollutant])):
            self.other_standards.add(row[self.standard_column])
            return OTHER_STANDARD
        self.has_standard = True
        event = normalized(row[self.event_column])
        if event in SOME_READINGS:
            return WITHOUT_EVENTS
        if event not in ALL_READINGS:
            raise JobError(f"{row[self.event_column]!r} is not one of EPA's event types")
        # Canadian sites have the state CC, and so no station number. "Download Daily Data" leaves
        # them out too.
        if normalized(row[self.site_columns[0]]) == "cc":
            return IN_CANADA
        return None if self.has_enough_readings(row) else INCOMPLETE

    def has_enough_readings(self, row: Mapping[str, str]) -> bool:
        if self.pollutant == "CO":
            return True
        percent = self.read_number(row.get(self.percent_column, ""))
        if percent is None:
            self.count(MAY_BE_INCOMPLETE)
            return True
        if percent < LEAST_PERCENT and self.pollutant == "Ozone":
            return (self.read_number(row[self.reading_column]) or 0) > OZONE_LEVEL
        return percent >= LEAST_PERCENT

    def missing_standard_error(self, path: str | None) -> JobError:
        """Return the error for a file that had only rows of other standards."""
        others = ", ".join(sorted(name or "no standard" for name in self.other_standards))
        return JobError(
            f"{path or 'the file'} has no rows of {STANDARDS[self.pollutant]}, only of {others}",
            hint='download the file again from AirData, or use "Download Daily Data"',
        )

    def site_id(self, row: Mapping[str, str]) -> str:
        return "-".join([whole_number(row[column]) for column in self.site_columns])

    def check_pollutant(self, code: str) -> None:
        found = POLLUTANTS.get(code, f"parameter {code}")
        if found not in STANDARDS:
            raise JobError(
                f"the file holds {found}, and AirData's summaries are read only for "
                f"{', '.join(STANDARDS)}",
                hint='use the files of EPA\'s "Download Daily Data" for the others',
            )
        if found != self.pollutant:
            raise JobError(
                f"the file holds {found}, not {self.pollutant}",
                hint=f"leave the file out, or add -D air.pollutant={found}",
            )
