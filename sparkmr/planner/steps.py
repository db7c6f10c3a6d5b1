"""Plan one step: choose its parts, and refuse what cannot run."""

from collections.abc import Sequence
from dataclasses import replace

from sparkmr.bad_records.limit import BadRecordLimit, parse_limit
from sparkmr.bad_records.mapper import PassingOverMapper, StrictMapper
from sparkmr.batches import BatchMapper
from sparkmr.core.format import Consumer, Format, Pairs
from sparkmr.core.output import Output
from sparkmr.core.parts import Mapper, Reducer, Shuffle
from sparkmr.core.python_map import PythonMapper
from sparkmr.core.reduce_task import PythonReducer
from sparkmr.core.step_plan import CodeRules, Input, ReducersFrom, StepPlan
from sparkmr.errors import UsageError
from sparkmr.hadoop.properties import Properties
from sparkmr.planner import snippet_checks
from sparkmr.planner.map_state import map_can_have_state
from sparkmr.planner.shuffles import (
    choose_combiner,
    shuffle_of_objects,
)
from sparkmr.record_classes import RecordClasses
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.shuffle.bucket_shuffle import BucketShuffle
from sparkmr.shuffle.input_order import InputOrderRuns
from sparkmr.shuffle.key_rules import KeyRules
from sparkmr.shuffle.run_shuffle import RunShuffle
from sparkmr.side_steps import SideOutput
from sparkmr.snippets import analysis
from sparkmr.step import Command, JavaClass, Snippet, Step
from sparkmr.streaming.command_plan import CommandPlan
from sparkmr.streaming.commands import CommandMapper, CommandReducer
from sparkmr.streaming.java_classes import with_python_twins
from sparkmr.streaming.line_runs import LineRuns
from sparkmr.streaming.planning import plan_commands
from sparkmr.total_order import TotalOrder

_MOST_REDUCERS = 1_000_000

NamedFormat = tuple[str | None, Format]
"""A source's name, if it has one, and its format."""


def plan_step(
    step: Step,
    settings: Settings,
    *,
    number: int,
    is_last: bool,
    formats: Sequence[NamedFormat],
    properties: Properties,
    key_rules: KeyRules,
    output: Output,
    converts: bool = False,
    side_names: tuple[str, ...] = (),
) -> StepPlan:
    """Plan a step and its side steps, or raise UsageError. If it `converts`, rows keep order."""
    sides = [
        plan_step(
            side,
            settings,
            number=number,
            is_last=False,
            formats=formats,
            properties=properties,
            key_rules=key_rules,
            output=_side_output(settings, number, (*side_names, name)),
            side_names=(*side_names, name),
        )
        for name, side in (step.side or {}).items()
    ]
    reducers, reducers_from = _count_reducers(step, settings)
    if side_names and step.reducers is None:  # -numReduceTasks 0 is about the job's own output.
        reducers = max(reducers, 1)
    if converts and reducers_from == "default":
        reducers = 0
    snippet_checks.check_snippets(step, has_reducers=reducers > 0)
    is_total_order = is_last and settings[table.TOTAL_ORDER]
    if is_total_order and not reducers:
        raise UsageError("-totalOrder needs reducers, since nothing is sorted without them")
    all_formats = [input_format for _, input_format in formats]

    as_given = step
    step = with_python_twins(as_given, settings, all_formats[0])
    code_rules = _code_rules(as_given, step, settings, has_reducers=reducers > 0, is_last=is_last)
    commands = plan_commands(settings, all_formats[0])
    limit = _bad_record_limit(settings, side_names)
    shuffle: Shuffle | None = None
    if reducers and converts:
        shuffle = TotalOrder(InputOrderRuns(rules=key_rules)).with_reducers(reducers)
    elif reducers:
        rules = replace(key_rules, sort_values=step.sort_values)
        shuffles_text = _shuffles_text(as_given, all_formats)
        combiner = choose_combiner(step, shuffles_text, _may_overflow(code_rules))
        sorting: RunShuffle | BucketShuffle
        if shuffles_text:
            typed = _keeps_input_keys(as_given, all_formats)
            sorting = LineRuns(rules=rules, combiner=combiner, commands=commands, typed_keys=typed)
        else:
            sorting = shuffle_of_objects(rules, combiner, settings)
        shuffle = (TotalOrder(sorting) if is_total_order else sorting).with_reducers(reducers)

    return StepPlan(
        step=step,
        code_rules=code_rules,
        number=number,
        is_last=is_last,
        description=_description(converts, follows_streaming(as_given, settings)),
        inputs=tuple(_plan_input(as_given, *each, settings, number, limit) for each in formats),
        shuffle=shuffle,
        reducer=_choose_reducer(step, commands, key_rules),
        output=output,
        reducers_from=reducers_from,
        buffer_size=settings[table.BUFFER_SIZE],
        properties=properties.updated({"mapreduce.job.reduces": reducers}),
        sides=tuple(sides),
        side_names=side_names,
    )


def follows_streaming(step: Step, settings: Settings) -> bool:
    """Tell whether a step's parts are named and numbered as Streaming's are."""
    has_command_or_java = any(map(_is_command_or_java, step.all_code))
    return step.streaming or has_command_or_java or settings.is_given(table.PARTITIONER)


def _description(converts: bool, is_streaming: bool) -> str:
    if converts:
        return "a conversion"
    return "by Streaming's rules" if is_streaming else ""


def _shuffles_text(step: Step, formats: Sequence[Format]) -> bool:
    """Tell whether the shuffle carries text. If all the code is Python, types are kept."""
    gives_objects = any(each.gives_objects for each in formats)
    only_sorts_text = step.streaming and not step.all_code and not gives_objects
    return only_sorts_text or any(map(_is_command_or_java, step.all_code))


def _keeps_input_keys(step: Step, formats: Sequence[Format]) -> bool:
    """Tell whether the map's keys would still be the input's own Writables on Hadoop."""
    has_java_mapper = step.map is None or isinstance(step.map, JavaClass)
    has_one_format = len({each.name for each in formats}) == 1
    return has_java_mapper and has_one_format and not isinstance(formats[0], Pairs)


def _code_rules(
    as_given: Step, step: Step, settings: Settings, has_reducers: bool, is_last: bool
) -> CodeRules:
    """Return the rules for a step's Python.

    `as_given` is the user's step. In `step`, Hadoop's Java classes are replaced by Python.
    """
    map_classes, reduce_classes = RecordClasses(), RecordClasses()
    if is_last:
        map_classes, reduce_classes = _record_classes(settings, has_reducers)
    shares_state_freely = step.setup_per_task or settings[table.SETUP_PER_TASK]
    return CodeRules(
        setup_for_each_split=map_can_have_state(as_given, has_reducers) and not shares_state_freely,
        cleanup_in_map=snippet_checks.cleanup_runs_in_map(step, has_reducers),
        may_catch_errors=any(map(_may_catch_errors, step.all_code)),
        map_classes=map_classes,
        reduce_classes=reduce_classes,
    )


def _side_output(settings: Settings, number: int, side_names: tuple[str, ...]) -> SideOutput:
    limit = settings[table.MAX_SIDE_SIZE]
    return SideOutput(step=number, name=".".join(side_names), size_limit=limit)


def _bad_record_limit(settings: Settings, side_names: tuple[str, ...]) -> BadRecordLimit | None:
    limit = parse_limit(settings[table.MAX_BAD_RECORDS], str(table.MAX_BAD_RECORDS.name))
    if limit and side_names:
        return limit.for_second_reading(f"the side step {'.'.join(side_names)}")
    return limit


def _plan_input(
    step: Step,
    name: str | None,
    input_format: Format,
    settings: Settings,
    number: int,
    limit: BadRecordLimit | None,
) -> Input:
    """Choose the mapper for one source."""
    code = step.map_for(name)
    mapper: Mapper
    if isinstance(code, Command):
        if input_format.gives_objects:
            raise UsageError(
                f"-inputformat {input_format.name} gives objects, and a command reads text"
            )
        mapper = CommandMapper(code, plan_commands(settings, input_format))
    elif number > 1:
        mapper = PythonMapper()
    else:
        mapper = PassingOverMapper(limit) if limit else StrictMapper()
    if step.batch_size:
        mapper = BatchMapper(mapper, step.batch_size)
    return Input(input_format.read_by(_consumer(step, code, input_format)), mapper, name)


def _choose_reducer(step: Step, commands: CommandPlan, rules: KeyRules) -> Reducer:
    if isinstance(step.reduce, Command):
        return CommandReducer(step.reduce, commands, rules.comparator)
    return PythonReducer()


def _is_command_or_java(code: object) -> bool:
    return isinstance(code, Command | JavaClass)


def _consumer(step: Step, map_code: object, input_format: Format) -> Consumer:
    """Return what gets the records of one of the step's inputs."""
    if _is_command_or_java(map_code):
        return "command" if isinstance(map_code, Command) else "hadoop"
    has_python = not all(map(_is_command_or_java, step.all_code))
    return "python" if has_python or input_format.gives_objects else "hadoop"


def _may_catch_errors(code: object) -> bool:
    return analysis.may_catch_errors(code) if isinstance(code, Snippet) else callable(code)


def _count_reducers(step: Step, settings: Settings) -> tuple[int, ReducersFrom]:
    wanted = settings[table.REDUCERS] if step.reducers is None else step.reducers
    if wanted == "auto":
        return 1, "auto"
    if wanted > _MOST_REDUCERS:
        raise UsageError(
            f"a step can have {_MOST_REDUCERS:,} reducers at most, and not {wanted:,}",
            hint="-numReduceTasks auto fits their number to the input and the cores",
        )
    is_default = step.reducers is None and not settings.is_given(table.REDUCERS)
    return wanted, "default" if is_default else "user"


def _may_overflow(rules: CodeRules) -> bool:
    """Tell whether the map's values have 32 bits, which the whole input's total may not fit."""
    has_32_bits = str(rules.map_classes.value).endswith("IntWritable")
    return has_32_bits and rules.reduce_classes.value != rules.map_classes.value


def _record_classes(settings: Settings, has_reducers: bool) -> tuple[RecordClasses, RecordClasses]:
    """Return the map's output classes, and the reduce's. The map's default to the reduce's."""
    output = RecordClasses(
        settings.get(table.OUTPUT_KEY_CLASS), settings.get(table.OUTPUT_VALUE_CLASS)
    )
    map_output = RecordClasses(
        settings.get(table.MAP_KEY_CLASS) or output.key,
        settings.get(table.MAP_VALUE_CLASS) or output.value,
        # Where reducers follow, -outputValueClass is about their output, and not about their input.
        converts_values=settings.is_given(table.MAP_VALUE_CLASS) or not has_reducers,
    )
    return map_output, output
