"""Read Streaming's settings into a CommandPlan."""

from sparkmr.core.format import Format, Pairs
from sparkmr.errors import UsageError
from sparkmr.hadoop.line_layout import LineLayout
from sparkmr.hadoop.record_text import encode
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.streaming.command_plan import CommandPlan

_LONGEST_VARIABLE = 100_000  # Linux refuses to start a program with a variable of 128 KB.


def plan_commands(settings: Settings, input_format: Format) -> CommandPlan:
    """Plan the commands of a step that reads this format."""
    max_length = settings[table.MAX_VARIABLE_LENGTH]
    if not 0 <= max_length < _LONGEST_VARIABLE:
        max_length = _LONGEST_VARIABLE
    return CommandPlan(
        map_input=_map_input(settings, input_format),
        map_output=_layout(
            settings[table.MAP_OUTPUT_PROTOCOL],
            settings[table.MAP_OUTPUT_SEPARATOR],
            settings[table.MAP_OUTPUT_KEY_FIELDS],
        ),
        reduce_input=_layout(
            settings[table.REDUCE_INPUT_PROTOCOL], settings[table.REDUCE_INPUT_SEPARATOR]
        ),
        reduce_output=_layout(
            settings[table.REDUCE_OUTPUT_PROTOCOL],
            settings[table.REDUCE_OUTPUT_SEPARATOR],
            settings[table.REDUCE_OUTPUT_KEY_FIELDS],
        ),
        timeout_seconds=settings[table.TIMEOUT] / 1000,
        exit_is_failure=settings[table.EXIT_IS_FAILURE],
        reporter_prefix=encode(settings[table.REPORTER_PREFIX]),
        cmdenv=dict(settings.all(table.CMDENV)),
        max_variable_length=max_length,
        max_line_size=settings[table.MAX_RECORD_SIZE],
    )


def _map_input(settings: Settings, input_format: Format) -> LineLayout | None:
    layout = _layout(settings[table.MAP_INPUT_PROTOCOL], settings[table.MAP_INPUT_SEPARATOR])
    if layout.key_only or isinstance(input_format, Pairs):
        return layout
    ignore_key = settings.get(table.MAP_INPUT_IGNORE_KEY)
    if ignore_key is None:
        ignore_key = input_format.is_plain_text
    return None if ignore_key else layout


def _layout(protocol: str, separator: str, key_fields: int = 1) -> LineLayout:
    """Return the layout of one side. As in Hadoop, a protocol that is unknown means text."""
    protocol = protocol.lower()
    if protocol in ("typedbytes", "rawbytes"):
        raise UsageError(f"-io {protocol} is not supported", hint="commands exchange text")
    return LineLayout(encode(separator), max(key_fields, 1), key_only=protocol == "keyonlytext")
