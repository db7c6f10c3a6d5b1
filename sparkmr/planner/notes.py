"""Notes on what a job was given that will have no effect. The job runs all the same."""

import difflib
import keyword
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from sparkmr.core.step_plan import StepPlan, all_with_sides
from sparkmr.planner.map_state import map_can_have_state
from sparkmr.planner.output_formats import TABLE_FORMATS
from sparkmr.planner.shipped_files import has_jars
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.settings.setting import Need
from sparkmr.shuffle.key_rules import KeyRules
from sparkmr.snippets import analysis
from sparkmr.step import Command, Snippet
from sparkmr.stock.parser import parse_aggregation

# Any other property that the table does not know may be the job's own.
_HADOOP_PREFIXES = ("mapred.", "mapreduce.", "stream.", "sparkmr.")
_QUOTED = re.compile(r"""'[^']*'?|"[^"]*"?""")
_SHELL_OPERATOR = re.compile(r"(?<!\S)(\|\|?|&&|2?>>?|<)(?!\S)")


def notes_on(steps: Sequence[StepPlan], settings: Settings, key_rules: KeyRules) -> tuple[str, ...]:
    """Return each note once."""
    steps = all_with_sides(steps)
    needs_met = _needs_met(steps, settings, key_rules)
    notes = list(_on_flags(steps, settings, needs_met))
    for old_name, new_name in settings.name_clashes:
        notes.append(f"{old_name} is an old name of {new_name}, and loses to the new name's value")
    for step_plan in steps:
        notes += _on_step(step_plan)
    if not has_jars(settings):  # A jar's classes may read any property.
        notes += _on_properties(settings, needs_met)
    return tuple(dict.fromkeys(notes))


def _on_flags(steps: Sequence[StepPlan], settings: Settings, needs_met: set[Need]) -> Iterator[str]:
    for setting in settings.flags:
        if setting.needs and setting.needs not in needs_met:
            yield f"-{setting.flag} has no effect {setting.needs.value}"
    wanted = settings[table.REDUCERS]
    is_overruled = all(step_plan.step.reducers not in (None, wanted) for step_plan in steps)
    if settings.is_given(table.REDUCERS) and is_overruled:
        yield "the job sets its own number of reducers, so -numReduceTasks has no effect"
    if settings.is_given(table.PREVIEW) or settings[table.EXPLAIN]:
        for setting in settings.flags:
            if setting in (table.REPORT, table.PROFILE):
                yield f"-{setting.flag} has no effect, since the job is not run"
    suffix = PurePath(settings.get(table.OUTPUT) or "").suffix.removeprefix(".").lower()
    # A command may write such a format itself.
    is_text = not settings.is_given(table.OUTPUT_FORMAT) and not steps[-1].step.commands
    if suffix in TABLE_FORMATS and is_text:
        yield f"the output is a folder of plain text; for a table, give -outputformat {suffix}"
    if (tasks := settings[table.JVM_REUSE]) > 1:
        yield f"Spark cannot retire a worker after {tasks} tasks: workers are reused without limit"


def _on_step(step_plan: StepPlan) -> Iterator[str]:
    step = step_plan.step
    if not step_plan.reducers and (step.reduce or step.combine or step.fold or step.sort_values):
        yield "with 0 reducers nothing is sorted, combined or reduced"
    for code in (step.map, step.combine, step.reduce):
        if isinstance(code, Snippet) and not analysis.may_emit(code, step.setup):
            yield f"{code.flag} has no yield and no context.write, so it emits nothing"
    for command in step.commands:
        if operator := _SHELL_OPERATOR.search(_QUOTED.sub("x", command.text)):
            yield (
                f"no shell reads a command, so {command.words[0]} gets {operator[0]} as an "
                "argument; for a shell, write sh -c '...'"
            )
        if "yield" in command.words and keyword.iskeyword(command.words[0]):
            yield "a command names a program; Python statements go in -map, -combine or -reduce"
    if isinstance(step.reduce, str):
        yield from (each.note for each in parse_aggregation(step.reduce).aggregates if each.note)
    if step.reduce == Command("sum"):
        yield "-reducer sum runs the program `sum`; the stock reducer is -reduce sum"


def _on_properties(settings: Settings, needs_met: set[Need]) -> Iterator[str]:
    for name in settings.properties:
        row = table.find(name)
        if row and row.needs and row.needs not in needs_met and row not in settings.flags:
            yield f"{name} has no effect {row.needs.value}"
        elif not row and name.startswith(_HADOOP_PREFIXES):
            similar = difflib.get_close_matches(name, table.BY_NAME, 1, cutoff=0.9)
            suggestion = f"; did you mean {similar[0]}?" if similar else ""
            yield f"{name} has no effect here{suggestion}"


def _needs_met(steps: Sequence[StepPlan], settings: Settings, key_rules: KeyRules) -> set[Need]:
    first_maps = [code for each in steps if each.number == 1 for code in each.step.maps]
    is_met = {
        Need.COMMAND: any(step_plan.step.commands for step_plan in steps),
        Need.MAPPER_COMMAND: any(
            isinstance(code, Command) for each in steps for code in each.step.maps
        ),
        Need.PYTHON_MAP: any(not isinstance(code, Command) for code in first_maps),
        Need.MAP_STATE: any(
            map_can_have_state(step_plan.step, step_plan.reducers > 0) for step_plan in steps
        ),
        Need.TEXT_INPUT: any(each.format.is_plain_text for each in steps[0].inputs),
        Need.COMPRESSION: settings[table.COMPRESS] or settings.is_given(table.COMPRESSION),
        Need.COMPARATOR: key_rules.comparator is not None,
        Need.PARTITIONER: key_rules.partitioner is not None,
    }
    return {need for need, met in is_met.items() if met}
