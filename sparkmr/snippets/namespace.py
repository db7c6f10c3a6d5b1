"""The global names that the snippets of a reduce task, or of one state of a map, share."""

import copy
import logging
import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

from sparkmr.dotted_names import import_dotted
from sparkmr.hadoop.writables import WRITABLES, unbox
from sparkmr.snippets.compiler import FUNCTION_NAME, compile_snippet
from sparkmr.snippets.rewrite import PREFIX, WRITABLE_METHODS
from sparkmr.step import Context, Snippet

_MODULE_NAME = "__snippets__"


class Namespace:
    """Runs -setup, and then turns other snippets into functions that see its names."""

    def __init__(
        self,
        setup: Snippet | None,
        context: Context,
        *,
        emit: Callable[[Iterable[Any]], None],
        out_key: Any,
        out_value: Any,
    ) -> None:
        """`emit` writes what a snippet gives to `yield from`."""
        # The namespace is a real module, so that pickle can find the classes that -setup defines.
        module = ModuleType(_MODULE_NAME)
        sys.modules[_MODULE_NAME] = module
        self._setup = setup
        self.names = vars(module)
        self.names.update(WRITABLES)
        self.names.update(context=context, outKey=out_key, outValue=out_value, logger=_logger())
        self.names[PREFIX + "write"] = context.write
        self.names[PREFIX + "emit"] = emit
        for builtin in (type, int, str):  # A snippet may have its own use for these names.
            self.names[PREFIX + builtin.__name__] = builtin
        for method in WRITABLE_METHODS:
            self.names[PREFIX + method] = _method_caller(method)
        if setup:
            self._execute(setup)

    def function(self, snippet: Snippet) -> Callable[..., None]:
        """Return a snippet as a function of its phase's parameters."""
        self._execute(snippet)
        function: Callable[..., None] = self.names.pop(FUNCTION_NAME)
        return function

    def for_combiner(self) -> "Namespace":
        """Return a copy with its own `outKey`, `outValue` and assignments.

        A combiner runs in the middle of one of the map's writes, and must not disturb the map.
        """
        other = copy.copy(self)
        boxes = {name: copy.deepcopy(self.names[name]) for name in ("outKey", "outValue")}
        other.names = self.names | boxes
        return other

    def _execute(self, snippet: Snippet) -> None:
        compiled = compile_snippet(snippet, self._setup)
        for name in compiled.possible_modules:
            self._import(name)
        exec(compiled.code, self.names)

    def _import(self, dotted_name: str) -> None:
        """Import what a name such as re.findall needs, unless its first part is a variable."""
        root = dotted_name.partition(".")[0]
        if root in self.names and not isinstance(self.names[root], ModuleType):
            return
        if module := import_dotted(dotted_name):
            self.names.setdefault(root, module)


def _method_caller(method: str) -> Callable[[Any], Any]:
    """Return a function that calls one of WRITABLE_METHODS, also on a value that lacks it."""
    on_plain_value = WRITABLE_METHODS[method]

    def call(value: Any) -> Any:
        if type(value) is int or type(value) is str:
            return on_plain_value(value)
        if hasattr(value, method):
            return getattr(value, method)()
        return on_plain_value(unbox(value))

    return call


def _logger() -> logging.Logger:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("%(levelname)s %(message)s"))
    logger = logging.Logger("snippet", logging.INFO)
    logger.addHandler(handler)
    return logger
