"""Make each kind of Python code that a Step can hold into a Phase, which a task can call."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, NamedTuple

from sparkmr.core.code import fresh_state, functions
from sparkmr.core.pairs import PairWriter
from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.record_classes import converting, new_box
from sparkmr.snippets.namespace import Namespace
from sparkmr.step import Context, Snippet, Write
from sparkmr.stock.aggregation import Aggregation
from sparkmr.stock.parser import parse_aggregation
from sparkmr.tracebacks import group_error, in_phase

Reduce = Callable[[Any, Iterator[Any]], None]


class Phase(NamedTuple):
    """A map, combine or reduce that is ready to run, and that writes its own output."""

    call: Callable[[Any, Any], None]
    """Takes a key and a value, or a key and an iterator of its values."""
    close: Callable[[], None] = lambda: None
    """Runs after the last call, and may write more records."""


def combine_groups(combiner: Phase, keys: Iterable[Any], groups: Iterable[list[Any]]) -> None:
    """Call the combiner for each key, with its group of values."""
    combine = combiner.call
    for key, values in zip(keys, groups):
        try:
            combine(key, iter(values))
        except (Exception, SystemExit) as error:
            raise group_error(error, "combine", key, values)  # noqa: B904


class UserCode:
    """The user's Python code, ready to run in a reduce task or for one state of a map.

    Building a UserCode runs -setup. A combine task uses the side `map`.
    """

    def __init__(self, task: Task, side: Literal["map", "reduce"], sink: Sink) -> None:
        self._task = task
        self._plan = task.plan
        self._side = side
        write = sink.make_write()
        if side == "map":
            self._classes, flag_prefix = task.plan.code_rules.map_classes, "-mapOutput"
        else:
            self._classes, flag_prefix = task.plan.code_rules.reduce_classes, "-output"
        self._write = converting(write, self._classes, flag_prefix)
        self._write.__qualname__ = "context.write"  # The name in Python's error for a wrong call.
        self.context = Context(
            self._uncatchable(self._write), task.count, task.conf, side=task.side
        )
        self._namespace: Namespace | None = None
        if self._plan.step.setup:
            self._snippet_namespace()

    def mapper(self) -> Phase:
        code = self._task.map_code
        if code is None:
            return Phase(self._write)
        return self._phase("map", code)

    def combiner(self) -> Phase:
        step = self._plan.step
        if step.fold:
            return Phase(_folding(step.fold, self._write))
        if isinstance(step.combine, str):
            return Phase(_writing_unless_none(self._of_values(step.combine), self._write))
        return self._phase("combine", step.combine)

    def reducer(self) -> Phase:
        step = self._plan.step
        if step.fold:
            return Phase(_folding(step.fold, self._write))
        if step.reduce is None:
            return Phase(_writing_each_value(self._write))
        if self._plan.shuffle and (stock := self._plan.shuffle.partial_results_of):
            return Phase(_finishing(stock, self._task, self._write))
        if isinstance(step.reduce, str):
            return Phase(_writing_result(self._of_values(step.reduce), self._write))
        return self._phase("reduce", step.reduce)

    def cleanup(self) -> None:
        """Run -cleanup, if the plan puts it on this task's side of the shuffle."""
        snippet = self._plan.step.cleanup
        side = "map" if self._plan.code_rules.cleanup_in_map else "reduce"
        if snippet and side == self._side:
            with in_phase("cleanup"):
                run_cleanup = self._snippet_namespace().function(snippet)
                run_cleanup()

    def _of_values(self, stock_names: str) -> Callable[[Iterator[Any]], Any]:
        """Return the function that gives the stock reducers' result for a key's values."""
        task, reduce = self._task, parse_aggregation(stock_names).reduce
        return functools.partial(reduce, warnings=task.warnings, new_spool=task.new_spool)

    def _phase(self, name: str, code: Any) -> Phase:
        """Return the Phase for a snippet, a function or a class."""
        with in_phase(name):
            if isinstance(code, Snippet):
                namespace = self._snippet_namespace()
                if name == "combine":
                    namespace = namespace.for_combiner()
                return Phase(self._failing_at_once(namespace.function(code)))
            instance = self._instance(name, code)
            call = functions.writing_results(instance, self.context, self._write)

        def close() -> None:
            with in_phase(name):
                functions.close(instance, self.context)

        return Phase(call, close)

    def _instance(self, phase: str, code: Any) -> Any:
        """Return what to call for each record, with state that no other UserCode shares.

        A class is built. An object is copied if it starts afresh for each split, or has a `close`.
        """
        if isinstance(code, type):
            return functions.build(code, self.context)
        starts_afresh = phase == "map" and self._plan.code_rules.setup_for_each_split
        return fresh_state.copy_of(code) if starts_afresh or hasattr(code, "close") else code

    def _snippet_namespace(self) -> Namespace:
        """Return the Namespace that the snippets share. A job of plain functions needs none."""
        if self._namespace is None:
            emit = functools.partial(
                functions.write_pairs, write=self.context.write, on_refusal=self._task.fail
            )
            with in_phase("setup"):
                self._namespace = Namespace(
                    self._plan.step.setup,
                    self.context,
                    emit=emit,
                    out_key=new_box(self._classes.key),
                    out_value=new_box(self._classes.value),
                )
        return self._namespace

    def _uncatchable(self, write: Callable[..., None]) -> Callable[..., None]:
        """Wrap `write`, so that a refused record fails the task even if the error is caught.

        The user's own `except` would otherwise lose the record. The wrapper costs a call for each
        record, so code with no `except` is not wrapped.
        """
        if not self._plan.code_rules.may_catch_errors:
            return write

        def write_or_fail(*arguments: Any, **named: Any) -> None:
            try:
                write(*arguments, **named)
            except Exception as error:
                self._task.fail(error)
                raise

        return write_or_fail

    def _failing_at_once(self, call: Callable[..., None]) -> Callable[..., None]:
        """Wrap `call`, so that an error which it caught is raised while its record is known."""
        if not self._plan.code_rules.may_catch_errors:
            return call

        def call_and_check(key: Any, value: Any) -> None:
            call(key, value)
            self._task.raise_if_failed()

        return call_and_check


def run_setup(task: Task) -> None:
    """Run -setup in a task that runs no other code, since records may use classes from -setup."""
    UserCode(task, "map", PairWriter(task))


def _writing_each_value(write: Write) -> Reduce:
    def identity(key: Any, values: Iterator[Any]) -> None:
        for value in values:
            write(key, value)

    return identity


def _writing_result(function: Callable[[Iterator[Any]], Any], write: Write) -> Reduce:
    def reduce(key: Any, values: Iterator[Any]) -> None:
        write(key, function(values))

    return reduce


def _writing_unless_none(function: Callable[[Iterator[Any]], Any], write: Write) -> Reduce:
    def combine(key: Any, values: Iterator[Any]) -> None:
        if (result := function(values)) is not None:
            write(key, result)

    return combine


def _finishing(stock: Aggregation, task: Task, write: Write) -> Reduce:
    finish, new_spool = stock.reduce_partial_results, task.new_spool

    def reduce(key: Any, partial_results: Iterator[Any]) -> None:
        write(key, finish(partial_results, new_spool))

    return reduce


def _folding(fold: Callable[[Any, Any], Any], write: Write) -> Reduce:
    return _writing_result(functools.partial(functools.reduce, fold), write)
