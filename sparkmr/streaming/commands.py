"""A command as a step's mapper, and as its reducer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sparkmr.core.blocks import Records
from sparkmr.core.code.phases import UserCode
from sparkmr.core.map_run import MapRun
from sparkmr.core.parts import Mapper
from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.hadoop.key_fields import KeyFields
from sparkmr.hadoop.line_layout import command_bytes, refuse_line_break
from sparkmr.hadoop.splits import Split
from sparkmr.step import Command
from sparkmr.streaming import line_reader
from sparkmr.streaming.command_plan import CommandPlan
from sparkmr.streaming.mapper_input import mapper_input
from sparkmr.streaming.process import run_command


@dataclass(frozen=True)
class CommandMapper(Mapper):
    """Starts the command once for each split."""

    command: Command
    commands: CommandPlan

    def open(self, task: Task) -> MapRun:
        return _CommandMapRun(task, self)


@dataclass(frozen=True)
class CommandReducer:
    """Starts the command once for each reduce task, and feeds it the sorted lines."""

    command: Command
    commands: CommandPlan
    comparator: KeyFields | None

    def reduce(
        self, task: Task, shuffled: Iterable[bytes], code: UserCode, sink: Sink
    ) -> Iterator[bytes]:
        command_input = line_reader.read_lines(task, self.commands, self.comparator, shuffled)
        for lines in run_command(task, self.commands, "reduce", self.command, command_input):
            sink.write_lines(lines, self.commands.reduce_output)
            yield from task.finished_blocks()


class _CommandMapRun(MapRun):
    def __init__(self, task: Task, mapper: CommandMapper) -> None:
        super().__init__(task)
        self._mapper = mapper

    def map_split(self, split: Split, blocks: Iterable[Records], sink: Sink) -> Iterator[bytes]:
        task, commands = self.task, self._mapper.commands
        if task.plan.number > 1:
            blocks = _without_line_breaks(blocks)
        command_input = (mapper_input(block, commands.map_input) for block in blocks)
        for lines in run_command(task, commands, "map", self._mapper.command, command_input, split):
            sink.write_lines(lines, commands.map_output)
            yield from task.finished_blocks()


def _without_line_breaks(blocks: Iterable[Records]) -> Iterator[Records]:
    """Pass on what an earlier step emitted, and refuse a record that would become two lines."""
    for block in blocks:
        for key, value in block.pairs():
            refuse_line_break(command_bytes(key) + command_bytes(value), key, value)
        yield block
