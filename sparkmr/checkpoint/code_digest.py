"""A digest of a step's Python, with the functions that it calls and the values that it uses.

The digest follows only the job's own code. A library's function or class counts only by its name.
In the job's own modules and classes, only the members that the step's code names are followed, so
editing another step's function does not change this step's digest.
"""

import contextlib
import copyreg
import hashlib
import importlib
import importlib.util
import os
import random
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Enum
from functools import cached_property
from types import CodeType, FunctionType, MethodType, ModuleType, NoneType
from typing import Any

from sparkmr.checkpoint import bytecode
from sparkmr.checkpoint.properties_read import WatchedProperties
from sparkmr.dotted_names import is_installed

_PLAIN_TYPES = {NoneType, bool, float, complex, str, bytes}
_LARGE_CONTAINER = 1000
_METHOD_TYPES = (FunctionType, staticmethod, classmethod, property, cached_property)
_LOOKS_MEMBERS_UP = {"getattr", "attrgetter", "methodcaller", "vars", "__dict__"}
_LOOKS_GLOBALS_UP = {"globals", "eval", "exec"}
_BASES_THAT_CALL_NO_METHOD = ("builtins", "abc", "typing", "enum")
# These objects differ in every process, and no edit of the job changes them.
_OF_THE_PROCESS = (os.environ, random.random.__self__)  # type: ignore[attr-defined]


class CodeDigest:
    """Digests one step's code."""

    def __init__(self, entry_points: list[Any], on_text: Callable[[str], None]) -> None:
        """`on_text` is given the code's strings, some of which may be the names of files.

        The packages of the `entry_points`, which are the step's map and reduce, are the job's own
        even if they are installed.
        """
        self._on_text = on_text
        self._own_packages = {_package(code) for code in entry_points} - sys.stdlib_module_names
        self._names_used = {"close"}
        self._members: list[tuple[str, str, Any]] = []
        """The owner, the name and the value of each member that no code has named so far."""
        self._known: dict[int, tuple[object, str]] = {}
        """By `id`, each object with its digest. Holding the object keeps its `id` from reuse."""

    def of(self, phases: list[Any]) -> str:
        """Return the digest of a step's functions, classes and other values."""
        members = []
        try:
            whole = self._digest(phases)
            while named := self._take_named_members():
                members += [f"{owner}.{name} {self._digest(part)}" for owner, name, part in named]
        except RecursionError:  # A value that is too deep to compare must never count as unchanged.
            return uuid.uuid4().hex
        return _hash([whole, *sorted(members)])

    def _take_named_members(self) -> list[tuple[str, str, Any]]:
        takes_all = not self._names_used.isdisjoint(_LOOKS_MEMBERS_UP | _LOOKS_GLOBALS_UP)
        members, self._members = self._members, []
        named = []
        for member in members:
            if takes_all or member[1] in self._names_used:
                named.append(member)
            else:
                self._members.append(member)
        return named

    def _digest(self, value: Any) -> str:
        if type(value) is str:
            self._on_text(value)
        if type(value) in _PLAIN_TYPES:
            return repr(value)
        if type(value) is int:
            return hex(value)  # Python refuses the decimal text of a huge number.
        if id(value) not in self._known:
            self._known[id(value)] = value, "itself"  # The digest within a reference cycle.
            self._known[id(value)] = value, _hash(self._parts(value))
        return self._known[id(value)][1]

    def _parts(self, value: Any) -> Iterator[str]:
        """Yield the texts that distinguish an object from other objects."""
        kind = type(value)
        yield kind.__qualname__
        if kind in (tuple, list):
            yield from self._each(value)
        elif isinstance(value, set | frozenset):
            yield from sorted(self._each(value))
        elif kind is dict:
            yield from self._dict(value)
        elif kind is CodeType:
            self._names_used.update(value.co_names)
            yield self._digest(bytecode.operations(value))
        elif kind is FunctionType:
            yield from self._function(value)
        elif kind is MethodType:
            yield from self._each([value.__func__, value.__self__])
        elif kind is property:
            yield from self._each([value.fget, value.fset])
        elif isinstance(value, type):
            yield from self._class(value)
        elif isinstance(value, ModuleType):
            yield from self._module(value)
        else:
            yield self._digest(_contents(value))

    def _each(self, items: Any) -> Iterable[str]:
        if len(items) > _LARGE_CONTAINER and set(map(type, items)) <= _PLAIN_TYPES:
            return map(repr, items)
        return map(self._digest, items)

    def _dict(self, items: dict[Any, Any]) -> list[str]:
        """Return the items in order, since code may take the first of some rules that matches.

        A dict with one value throughout may have been made from a set, and so is sorted.
        """
        values = list(self._each(items.values()))
        pairs = list(map(" ".join, zip(self._each(items), values)))
        return pairs if len(set(values)) > 1 else sorted(pairs)

    def _function(self, function: FunctionType) -> Iterator[str]:
        is_own = self._is_own(function.__globals__)
        if is_own or "<locals>" in function.__code__.co_qualname:  # Or a library's closure.
            yield from self._each([function.__defaults__, function.__kwdefaults__])
            yield from self._each(_closure(function))
        if not is_own:
            yield _library_name(function)
            return

        code = function.__code__
        yield self._digest(code)
        for name in sorted(bytecode.globals_used(code)):
            if name in _LOOKS_GLOBALS_UP:
                self._add_members("globals", function.__globals__)
            if name in function.__globals__ and not name.startswith("__"):
                yield self._digest(function.__globals__[name])
        for each in bytecode.imports(code):
            yield from self._each(self._own_modules(each, function.__globals__.get("__package__")))
        attributes = {name: part for name, part in vars(function).items() if name != "__wrapped__"}
        yield self._digest(attributes)

    def _class(self, kind: type) -> Iterator[str]:
        if not self._is_own_class(kind):
            yield _library_name(kind)
            return
        yield kind.__qualname__
        yield from self._each(kind.__bases__)
        library_may_call_methods = any(
            not self._is_own_class(base) and base.__module__ not in _BASES_THAT_CALL_NO_METHOD
            for base in kind.__mro__
        )
        for name, member in sorted(vars(kind).items()):
            is_method = isinstance(member, _METHOD_TYPES)
            if name.startswith(("__annotate", "_abc_")) or (
                name.startswith("__") and not is_method
            ):
                # Python set this member, such as the docstring or the first line's number.
                continue
            is_used_by_name = is_method or not issubclass(kind, Enum)
            if is_used_by_name and not name.startswith("__") and not library_may_call_methods:
                self._members.append((kind.__qualname__, name, member))
            else:
                yield f"{name} {self._digest(member)}"

    def _module(self, module: ModuleType) -> Iterator[str]:
        yield module.__name__
        if self._is_own(vars(module)):
            self._add_members(module.__name__, vars(module))

    def _add_members(self, owner: str, members: Mapping[str, Any]) -> None:
        for name, value in members.items():
            if not name.startswith("__"):
                self._members.append((owner, name, value))

    def _own_modules(self, statement: bytecode.Import, package: str | None) -> list[ModuleType]:
        """Run an import statement from inside a function, if it imports the job's own files."""
        modules = []
        # A module that this machine lacks, or cannot import, counts only by its name.
        with contextlib.suppress(Exception), contextlib.redirect_stdout(sys.stderr):
            name = importlib.util.resolve_name(statement.name, package)
            top = importlib.util.find_spec(name.partition(".")[0])
            if top and self._is_own({"__name__": name, "__file__": top.origin}):
                __import__(name, fromlist=statement.members)  # The members may be modules too.
                names = [name, *(f"{name}.{member}" for member in statement.members)]
                modules = [sys.modules[each] for each in names if each in sys.modules]
        return modules

    def _is_own_class(self, kind: type) -> bool:
        module = sys.modules.get(kind.__module__)
        # A class that a library made for the job, as `namedtuple` does, is not found by its name.
        is_made_for_job = not hasattr(module, kind.__name__) and kind.__module__ != "builtins"
        return is_made_for_job or self._is_own(vars(module))

    def _is_own(self, module_globals: Mapping[str, Any]) -> bool:
        """Tell whether a module is the job's own. A notebook's module is, though it has no file."""
        name = str(module_globals.get("__name__"))
        package = name.partition(".")[0]
        if package in ("sparkmr", "pyspark", "py4j"):
            return name.startswith("sparkmr.jobs")
        if package in self._own_packages:
            return True
        file = module_globals.get("__file__")
        if file is None or not os.path.isabs(file):
            return package not in sys.stdlib_module_names
        return not is_installed(file)


def _contents(value: Any) -> Any:
    """Return an object's contents as pickle would store them, or None if pickle cannot."""
    kind = type(value)
    if kind is WatchedProperties or any(value is each for each in _OF_THE_PROCESS):
        return None
    if kind.__module__.startswith("pyspark."):
        return value.value if kind.__name__ == "Broadcast" else None
    try:
        if kind in (staticmethod, classmethod) or "__wrapped__" in getattr(value, "__dict__", {}):
            return value.__wrapped__  # As after @functools.cache.
        reduce = copyreg.dispatch_table.get(kind)
        reduced = reduce(value) if reduce else value.__reduce_ex__(4)
    except Exception:  # The value is a lock or a connection, for example.
        return None
    if isinstance(reduced, str):
        return reduced
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _closure(function: FunctionType) -> list[Any]:
    values = []
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # The variable has no value yet.
            values.append(cell.cell_contents)
    return values


def _package(code: Any) -> str:
    return str(getattr(code, "__module__", "")).partition(".")[0]


def _library_name(code: Any) -> str:
    """Return a name that stays the same if the library moves the code to another of its modules."""
    return f"{_package(code)} {code.__qualname__}"


def _hash(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()
