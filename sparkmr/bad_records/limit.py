"""The limit on bad records, and the check of a job's bad records against the limit."""

from dataclasses import dataclass, replace
from fractions import Fraction

from sparkmr.errors import JobError
from sparkmr.job_warnings import SKIPPED_INPUT, Heading, JobWarning, Warnings

BAD_RECORDS = JobWarning(SKIPPED_INPUT, "Bad records")

FIRST_BAD_RECORDS = Heading("First bad records", most_examples=3)
"""Each of these warnings says where a bad record is, and what went wrong with it."""


@dataclass(frozen=True)
class BadRecordLimit:
    """How many of the input's records may be bad."""

    amount: Fraction
    is_percentage: bool
    property_name: str
    """The property that sets the limit."""
    warning: JobWarning = BAD_RECORDS
    """What the bad records are counted as."""

    @property
    def keeps_records(self) -> bool:
        """Whether the bad records go to `_bad/`. A side step's would only repeat them there."""
        return self.warning == BAD_RECORDS

    def for_second_reading(self, reader: str) -> "BadRecordLimit":
        """Return the limit for a side step, which reads the input again and counts separately."""
        return replace(self, warning=JobWarning(SKIPPED_INPUT, f"Bad records in {reader}"))

    def __str__(self) -> str:
        return f"{float(self.amount):g}%" if self.is_percentage else str(self.amount)

    def check(self, warnings: Warnings, records: int | None = None) -> None:
        """Raise JobError if the bad records so far pass the limit.

        `records` is the number of records in the whole input, once all of them have been read.
        """
        bad = warnings.times(*self.warning)
        if bad and bad == records:
            raise too_many_bad_records("every record is bad", warnings)
        if not self.is_percentage and bad > self.amount:
            raise too_many_bad_records(
                f"more records are bad than -maxBadRecords {self} allows", warnings
            )
        if self.is_percentage and records is not None and 100 * bad > self.amount * records:
            message = f"{bad:,} of {records:,} records are bad, and -maxBadRecords is {self}"
            raise too_many_bad_records(message, warnings)


def parse_limit(text: str, property_name: str) -> BadRecordLimit | None:
    """Return the limit that `N` or `N%` sets, or None if no record may be bad."""
    amount = Fraction(text.removesuffix("%"))
    return BadRecordLimit(amount, text.endswith("%"), property_name) if amount else None


def too_many_bad_records(message: str, warnings: Warnings) -> JobError:
    """Return the error for too many bad records, which shows the first few."""
    return JobError(
        message,
        record="\n".join(warnings.texts(FIRST_BAD_RECORDS)),
        hint="without -maxBadRecords, the first bad record is shown in full",
    )
