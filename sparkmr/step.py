"""What to compute: a Step, the kinds of code that it can hold, and the Context that code gets."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from sparkmr.errors import UsageError
from sparkmr.stock.parser import parse_aggregation
from sparkmr.stock.reducers import STOCK_COMBINERS

Write = Callable[[Any, Any], None]
"""A function that takes one record, as its key and its value."""

_COMMAND_WORD = re.compile(r"""'([^']*)'?|"([^"]*)"?|([^ '"]+)""")


@dataclass(slots=True)
class Context:
    """What a snippet sees as `context`, and a function gets by declaring that parameter."""

    write: Write
    """write(key, value) emits a record."""
    counter: Callable[..., None]
    """counter(group, name, amount=1) adds to a counter."""
    conf: Mapping[str, str]
    """The job's properties."""
    input_file: str | None = None
    """In the first step's map, the file that the current record comes from."""
    source: str | None = None
    """In the first step's map, the name of the source that the current record comes from."""
    side: Mapping[str, dict[Any, Any]] = field(default_factory=dict)
    """The pairs of each of the step's side steps, by that side step's name."""


@dataclass(frozen=True)
class Command:
    """A Hadoop Streaming program: lines in, lines out. No shell reads `text`."""

    text: str

    def __post_init__(self) -> None:
        if not self.words:
            raise UsageError("a command is empty")

    @property
    def words(self) -> list[str]:
        """The text, cut as Hadoop cuts it: at blanks and quote marks, with no escapes.

        >>> Command("awk --x='a b' ''").words
        ['awk', '--x=', 'a b']
        """
        words = ["".join(groups) for groups in _COMMAND_WORD.findall(self.text)]
        return [word for word in words if word]


@dataclass(frozen=True)
class Snippet:
    """Python statements from the command line."""

    text: str
    phase: str
    """map, combine, reduce, setup or cleanup."""

    @property
    def flag(self) -> str:
        """The snippet's flag, such as `-map`, which is also its file name in tracebacks."""
        return f"-{self.phase}"


@dataclass(frozen=True)
class JavaClass:
    """A Java mapper or reducer, by its full name. Hadoop's own classes have Python versions."""

    name: str


Code = Callable[..., Any] | Snippet | Command | JavaClass


@dataclass(frozen=True, kw_only=True)
class Step:
    """One map, shuffle and reduce. A missing map or reduce is the identity."""

    map: Code | Mapping[str, Code | None] | None = None
    """In a job's first step, this may be a dict with a map for each source's name."""
    combine: Code | str | None = None
    reduce: Code | str | None = None
    fold: Callable[[Any, Any], Any] | None = None
    reducers: int | Literal["auto"] | None = None
    sort_values: bool = False
    setup_per_task: bool = False
    """Whether the result is the same whichever records share the map's state."""
    batch_size: int | None = None
    """If this is set, the map is called with a list of up to this many keys, and their values."""
    side: Mapping[str, "Step"] | None = None
    """Steps that run first, on the same input. `context.side[name]` is a dict of the pairs."""

    # Only the command line sets these fields: -setup, -cleanup, and whether a Streaming flag was
    # given.
    setup: Snippet | None = field(default=None, repr=False)
    cleanup: Snippet | None = field(default=None, repr=False)
    streaming: bool = field(default=False, repr=False)

    def __post_init__(self) -> None:
        if self.fold and (self.combine or self.reduce):
            raise UsageError("fold stands in for both combine and reduce: give it alone")
        is_count = type(self.reducers) is int and self.reducers >= 0
        if not is_count and self.reducers not in (None, "auto"):
            raise UsageError(f"reducers is {self.reducers!r}, not a whole number from 0, or 'auto'")
        for code in self.maps:
            _check_code("map", code)
        self._check_batch_size()
        self._check_side_steps()
        _check_code("fold", self.fold)
        if isinstance(self.reduce, str):
            parse_aggregation(self.reduce)
        else:
            _check_code("reduce", self.reduce)
        # Any stock reducer can combine for itself.
        if self.combine != self.reduce and self.combine not in STOCK_COMBINERS:
            _check_code("combine", self.combine)
        both_stock = isinstance(self.combine, str) and isinstance(self.reduce, str)
        if both_stock and self.combine != self.reduce:
            raise UsageError(
                f"the combiner {self.combine} would change the result of the reducer {self.reduce}",
                hint="leave the combiner out: a stock reducer combines by itself",
            )

    def _check_batch_size(self) -> None:
        if self.batch_size is None:
            return
        if type(self.batch_size) is not int or self.batch_size < 1:
            raise UsageError(f"batch_size is {self.batch_size!r}, not a whole number from 1")
        if not all(map(callable, self.maps)):
            raise UsageError("batch_size needs a map that is a Python function or class")

    def _check_side_steps(self) -> None:
        side = self.side or {}
        if not isinstance(side, Mapping) or not all(
            isinstance(name, str) and isinstance(step, Step) for name, step in side.items()
        ):
            raise UsageError("side is a dict of Steps by name", hint='side={"total": Step(...)}')
        if side and not any(map(callable, self.all_code)):
            raise UsageError("only a Python function or class can read context.side")

    @property
    def maps(self) -> list[Code | None]:
        """The map of each source, or the one map of them all."""
        return list(self.map.values()) if isinstance(self.map, Mapping) else [self.map]

    def map_for(self, source: str | None) -> Code | None:
        return self.map[str(source)] if isinstance(self.map, Mapping) else self.map

    @property
    def with_side_steps(self) -> list["Step"]:
        """This step, and then all of the side steps that read its input."""
        sides = (self.side or {}).values()
        return [self, *(each for side in sides for each in side.with_side_steps)]

    @property
    def all_code(self) -> list[Any]:
        """Every function, snippet, command and stock name that the step was given."""
        slots = (*self.maps, self.combine, self.reduce, self.fold, self.setup, self.cleanup)
        return [code for code in slots if code is not None]

    @property
    def commands(self) -> list[Command]:
        return [code for code in self.all_code if isinstance(code, Command)]

    @property
    def has_python(self) -> bool:
        return any(not isinstance(code, Command) for code in self.all_code)


def _check_code(phase: str, code: Any) -> None:
    """Raise UsageError unless `code` is a function, or other code that can run as this phase."""
    if isinstance(code, str):
        hint = "give a function, a class or Command(...)"
        if phase == "combine":
            hint = f"the stock combiners are {', '.join(STOCK_COMBINERS)}"
        raise UsageError(f"{phase} cannot be {code!r}", hint=hint)
    if phase != "fold" and code in (sum, min, max):
        raise UsageError(f'for the stock reducer, write {phase}="{code.__name__}"')
    if not (code is None or callable(code) or isinstance(code, Snippet | Command | JavaClass)):
        raise UsageError(f"{phase} is {code!r}, not a function, a class or a Command")


def is_class_or_object(code: object) -> bool:
    """Tell whether code is a class, an object of one, or an object's method, and not a function."""
    while isinstance(code, partial):
        code = code.func
    return inspect.ismethod(code) or (callable(code) and not inspect.isroutine(code))
