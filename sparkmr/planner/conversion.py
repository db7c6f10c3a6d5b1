"""A conversion: a job with no code and a table on both sides, which copies the rows as they are."""

from collections.abc import Sequence
from dataclasses import replace

from sparkmr.core.format import Format
from sparkmr.core.output import Output
from sparkmr.formats.tables.table_output import TableOutput
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.step import Step


def output_of_conversion(
    steps: Sequence[Step], formats: Sequence[Format], output: Output
) -> Output:
    """Return the output without a column for the key if the job converts, or else as it is."""
    has_no_code = len(steps) == 1 and not steps[0].all_code
    if has_no_code and all(each.is_table for each in formats) and isinstance(output, TableOutput):
        return replace(output, rules=output.rules._replace(drops_key=True))
    return output


def keeps_input_order(step: Step, settings: Settings, output: Output) -> bool:
    """Tell whether a step is a conversion, and no setting asks for another order."""
    converts = isinstance(output, TableOutput) and output.rules.drops_key
    orders_keys = settings.is_given(table.PARTITIONER) or settings.is_given(table.COMPARATOR)
    return converts and not (orders_keys or step.sort_values or settings[table.TOTAL_ORDER])
