"""A conversion: a job with no code and a table on both sides, which copies the rows as they are."""

from collections.abc import Sequence

from sparkmr.core.format import Format
from sparkmr.planner.output_formats import writes_table
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.step import Step


def is_conversion(steps: Sequence[Step], formats: Sequence[Format], settings: Settings) -> bool:
    has_no_code = len(steps) == 1 and not steps[0].all_code
    has_tables = all(each.is_table for each in formats) and writes_table(settings)
    return has_no_code and has_tables and not settings[table.OUTPUT_BY_KEY]


def asks_for_order(step: Step, settings: Settings) -> bool:
    """Tell whether a setting asks for a sort. Otherwise a conversion keeps the input's order."""
    orders_keys = settings.is_given(table.PARTITIONER) or settings.is_given(table.COMPARATOR)
    return orders_keys or step.sort_values or settings[table.TOTAL_ORDER]
