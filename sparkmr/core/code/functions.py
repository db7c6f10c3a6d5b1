"""Call the functions and classes of a Python job, and write the pairs that they give."""

import inspect
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from sparkmr.errors import JobError, WrongShape
from sparkmr.step import Context, Write


def build(kind: type, context: Context) -> Any:
    """Return an instance of the user's class. `__init__` gets the context if it asks for one."""
    return _with_context(kind, context, after=0)()


def writing_results(
    function: Callable[..., Any], context: Context, write: Write
) -> Callable[[Any, Any], None]:
    """Return a function that calls `function`, and writes the pairs that it yields or returns."""
    function = _with_context(function, context, after=2)

    def call(key: Any, value: Any) -> None:
        pairs = function(key, value)
        if pairs is not None:
            _write_returned(pairs, write)

    return call


def close(instance: Any, context: Context) -> None:
    """Call the instance's `close` method, if it has one, and write the pairs that it gives."""
    if method := getattr(instance, "close", None):
        pairs = _with_context(method, context, after=0)()
        _write_returned(pairs, context.write)


def write_pairs(
    pairs: Iterable[Any] | None, write: Write, on_refusal: Callable[[JobError], None] | None = None
) -> None:
    """Write each (key, value) pair, and raise JobError for anything else."""
    if pairs is None:
        return
    for pair in pairs:
        if not isinstance(pair, tuple) or len(pair) != 2:
            hint = "to write one thing alone, use `yield value, None`"
            if isinstance(pair, list) and len(pair) == 2:
                hint = f"a pair is a tuple, and this is a list: wrap it in tuple(...),\nor {hint}"
            error = WrongShape(f"yielded {pair!r:.60}, which is not a (key, value) pair", hint)
            if on_refusal:
                on_refusal(error)
            if inspect.isgenerator(pairs):
                pairs.throw(error)  # This puts the user's line in the traceback.
            raise error
        key, value = pair
        write(key, value)


def _write_returned(pairs: Any, write: Write) -> None:
    # A returned tuple is refused, since one pair of pairs could be taken for two records.
    if isinstance(pairs, (tuple, str)) and pairs:
        raise WrongShape(
            f"expected (key, value) pairs, not {pairs!r:.60}",
            hint="emit each record with `yield key, value`, or return a list of pairs",
        )
    write_pairs(pairs, write)


def _with_context(function: Callable[..., Any], context: Context, after: int) -> Callable[..., Any]:
    """Bind `context` to the parameter after the first `after` ones, if that parameter asks.

    A parameter asks for the context by being named `context`, or by having no default.
    """
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # Some built-in functions have no signature.
        return function
    if len(parameters) <= after:
        return function
    parameter = parameters[after]
    required = parameter.default is parameter.empty
    if required and parameter.kind == parameter.POSITIONAL_ONLY:
        return lambda *arguments: function(*arguments, context)
    required_by_name = required and parameter.kind == parameter.POSITIONAL_OR_KEYWORD
    if required_by_name or parameter.name == "context":
        return partial(function, **{parameter.name: context})
    return function
