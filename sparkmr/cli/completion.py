"""Shell completion. click has each shell's script and protocol, and this file has the words."""

import glob
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources

import click
from click.shell_completion import CompletionItem, get_completion_class

from sparkmr.errors import UsageError
from sparkmr.loader import BUNDLED_JOBS
from sparkmr.planner.input_formats import INPUT_FORMATS
from sparkmr.planner.output_formats import TABLE_FORMATS
from sparkmr.settings import table
from sparkmr.settings.setting import Setting
from sparkmr.settings.value_types import COMPRESSION_NAMES
from sparkmr.stock.reducers import STOCK_COMBINERS, STOCK_REDUCERS

_FILES = [CompletionItem("", type="file")]
_COMMANDS_WITHOUT_JOB_FLAGS = ("fs", "dfs", "sandbox", "browse", "stop", "version", "help")
_VALUES: Mapping[Setting[str], Iterable[str]] = {
    table.INPUT_FORMAT: INPUT_FORMATS,
    table.OUTPUT_FORMAT: ["text", *TABLE_FORMATS],
    table.COMPRESSION: COMPRESSION_NAMES,
    table.COMBINE: STOCK_COMBINERS,
}

# The lines of info.txt that describe a command, and a flag. Two blanks end what the user types.
_COMMAND_LINE = re.compile(r"^  sparkmr ([a-z]+)\b.*?  +(.+)$", re.MULTILINE)
_FLAG_LINE = re.compile(r"^  (-\w+)\b.*?  +(.+)$", re.MULTILINE)


def complete(variable: str, instruction: str) -> int:
    """Print a shell's script for `SHELL_source`, or the choices for `SHELL_complete`."""
    shell_name, _, action = instruction.partition("_")
    shell_class = get_completion_class(shell_name)
    if shell_class is None or action not in ("source", "complete"):
        raise UsageError(
            f"{variable} is {instruction!r}", hint="give bash_source, zsh_source or fish_source"
        )
    shell = shell_class(click.Command("sparkmr"), {}, "sparkmr", variable)
    if action == "source":
        # click's script for fish cuts a choice at every comma, and only the first is a separator.
        print(shell.source().replace('string split ","', 'string split --max 1 ","'))
    else:
        for choice in choices(*shell.get_completion_args()):
            print(shell.format_completion(choice))
    return 0


def choices(words: Sequence[str], typed: str) -> list[CompletionItem]:
    """Return what a word may become. `typed` is its start, and `words` come before that word."""
    if words and words[0] in _COMMANDS_WITHOUT_JOB_FLAGS:
        return _FILES
    flag = table.BY_FLAG.get(words[-1].lstrip("-")) if words and words[-1][:1] == "-" else None
    if flag is table.REDUCE:
        return _next_in_list(STOCK_REDUCERS, typed)
    if flag and flag in _VALUES:
        return _starting_with(typed, _VALUES[flag])
    if flag and flag.takes != "nothing":
        return _FILES
    if typed.startswith("-"):
        dashes = "--" if typed.startswith("--") else "-"
        flags = (dashes + row.flag for row in table.ALL if row.flag)
        return _starting_with(typed, sorted(flags, key=str.lower), _descriptions(_FLAG_LINE))
    if not words:
        commands = _descriptions(_COMMAND_LINE)
        return _starting_with(typed, commands, commands)
    if list(words) == ["run"]:
        jobs = [*BUNDLED_JOBS, *sorted(glob.glob(f"{glob.escape(typed)}*.py"))]
        return _starting_with(typed, jobs) or _FILES
    return _FILES


def _starting_with(
    typed: str, names: Iterable[str], descriptions: Mapping[str, str] | None = None
) -> list[CompletionItem]:
    return [
        CompletionItem(name, help=(descriptions or {}).get(name))
        for name in names
        if name.lower().startswith(typed.lower())
    ]


def _next_in_list(names: Iterable[str], typed: str) -> list[CompletionItem]:
    """Complete the last item of a comma list, as in `count, su`."""
    last_item = typed.rpartition(",")[2].lstrip()
    earlier_items = typed.removesuffix(last_item)
    return _starting_with(typed, (earlier_items + name for name in names))


def _descriptions(line: re.Pattern[str]) -> dict[str, str]:
    """Return what -info says of each command or flag."""
    return dict(line.findall(resources.files("sparkmr.cli").joinpath("info.txt").read_text()))
