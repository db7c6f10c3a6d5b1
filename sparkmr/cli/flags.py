"""The one flag parser: click, set up from the table of settings."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import click

from sparkmr.errors import UsageError
from sparkmr.settings import table
from sparkmr.settings.precedence import Flags
from sparkmr.settings.setting import Setting
from sparkmr.spark.launch.command_line import OPTIONS


@dataclass(frozen=True)
class SubmitOptions:
    """What the plan must know of the options that spark-submit.sh passes to spark-submit."""

    properties: dict[str, str]
    properties_file: str | None


def parse_flags(words: Sequence[str]) -> Flags:
    """Return the value of each flag that was given, or raise UsageError."""
    rows = [row for row in table.ALL if row.flag]
    values = _parse_with_click([_option(row) for row in rows], list(_spell_for_click(words)))
    flags: dict[Setting[Any], Any] = {}
    for row in rows:
        value = values[row.flag]
        if not value:
            continue
        if row.takes == "one":
            if len(set(value)) > 1:
                raise UsageError(f"-{row.flag} is given twice, with different values")
            value = value[0]
        flags[row] = value
    return flags


def find_value(setting: Setting[str], words: Sequence[str]) -> str | None:
    """Return one flag's value from a command line that may have mistakes elsewhere.

    >>> find_value(table.REPORT, ["-mapp", "--report=r.json"])
    'r.json'
    """
    for word, following in zip(words, [*words[1:], "--"]):
        name, equals, value = word.partition("=")
        if name in (f"-{setting.flag}", f"--{setting.flag}"):
            if equals:
                return value
            return None if re.match("-.", following) else following
    return None


def parse_submit_options(words: Sequence[str]) -> SubmitOptions:
    """Read the options that matter to the plan. spark-submit itself judges all the others."""
    options = [click.Option([option]) for option in OPTIONS.values()]
    conf = click.Option(["--conf", "-c"], multiple=True, type=_Value(table.DEFINE, "--conf"))
    file = click.Option(["--properties-file"])
    values = _parse_with_click([*options, conf, file], list(words), allow_unknown=True)
    properties = dict(values[conf.name])
    for name, option in zip(OPTIONS, options):
        if values[option.name]:
            properties[name] = values[option.name]
    return SubmitOptions(properties, values[file.name])


class _Value(click.ParamType):  # type: ignore[type-arg]
    """Lets click read a flag's value as its row in the table says."""

    name = "value"

    def __init__(self, setting: Setting[Any], flag: str) -> None:
        self._setting = setting
        self._flag = flag

    def convert(self, value: str, param: Any, ctx: Any) -> Any:
        return self._setting.parse(value, self._flag)


def _option(row: Setting[Any]) -> click.Option:
    assert row.flag
    # The last item names the value. Otherwise click would use the flag in lower case.
    names = [*(f"-{flag}" for flag in (row.flag, *row.old_flags)), row.flag]
    if row.takes == "nothing":
        return click.Option(names, is_flag=True)
    return click.Option(names, multiple=True, type=_Value(row, f"-{row.flag}"))


def _parse_with_click(
    options: list[click.Option], words: list[str], *, allow_unknown: bool = False
) -> dict[Any, Any]:
    command = click.Command("sparkmr", params=list(options), add_help_option=False)
    try:
        context = command.make_context(
            "sparkmr", words, ignore_unknown_options=allow_unknown, allow_extra_args=allow_unknown
        )
    except click.UsageError as error:
        raise UsageError(error.format_message()) from None
    return context.params


def _spell_for_click(words: Sequence[str]) -> Iterator[str]:
    """Yield the words with one dash before each flag, and a flag before each of several values.

    click has no flags with several values, such as `-input a b`. click also reads an unknown
    `-mapp` as `-m`, and takes `-quiet` as the value in `-output -quiet`. This function handles all
    three cases.
    """
    row = None
    remaining = iter(words)
    for word in remaining:
        if word == "-" or not word.startswith("-"):
            if row is None or row.takes != "several":
                raise _stray_word(word, row)
            yield f"-{row.flag}"
            yield word
            continue
        flag = re.sub("^D=", "D", word.lstrip("-"))  # To click, a one-letter flag takes no "=".
        name, equals, _ = flag.partition("=")
        has_value_attached = name.startswith("D") and name != "D"  # As in -Dname=value.
        row = table.DEFINE if has_value_attached else _find_flag(name)
        yield f"-{flag}"
        if row.takes != "nothing" and not equals and not has_value_attached:
            value = next(remaining, None)
            if value is None or (value.startswith("-") and value.lstrip("-") in table.BY_FLAG):
                raise UsageError(f"-{name} needs a value")
            yield value


def _find_flag(name: str) -> Setting[Any]:
    if name in table.BY_FLAG:
        return table.BY_FLAG[name]
    by_lower_case = {row.flag.lower(): row.flag for row in table.ALL if row.flag}
    similar = difflib.get_close_matches(name.lower(), by_lower_case, 1, cutoff=0.65)
    hint = "sparkmr -info lists the flags, and a job's own parameter goes in -D NAME=VALUE"
    if similar:
        hint = f"did you mean -{by_lower_case[similar[0]]}?"
    raise UsageError(f"there is no flag -{name}", hint=hint)


def _stray_word(word: str, last_flag: Setting[Any] | None) -> UsageError:
    if last_flag is None:
        hint = "files follow -input, and a job follows `sparkmr run`: see sparkmr -help"
        return UsageError(f"unexpected {word!r:.60}", hint=hint)
    return UsageError(
        f"unexpected {word!r:.60} after -{last_flag.flag}",
        hint="a value that holds spaces needs quotes around it, and a list needs commas: a,b",
    )
