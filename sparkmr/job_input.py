"""Tell what kind of input a method of Job was given. For a wrong kind, say what to pass."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from sparkmr.errors import UsageError, short_repr
from sparkmr.settings.value_types import Source

Takes = Literal["files or RDDs", "RDDs", "records"]

_WHAT_TO_PASS: dict[Takes, str] = {
    "files or RDDs": "a path, a list of paths, an RDD of pairs or a Spark DataFrame",
    "RDDs": "an RDD of pairs or a Spark DataFrame",
    "records": "a list of lines, or a list of (key, value) tuples",
}


class GivenInput(NamedTuple):
    sources: tuple[Source, ...]
    held: list[Any]
    """The list of records, or the RDD of pairs, of each source that is not files."""


def read_input(given: Any, method: str, takes: Takes) -> GivenInput:
    """Return the sources that a method's argument stands for, or raise UsageError."""
    by_name: Mapping[Any, Any] = {None: given}
    if isinstance(given, Mapping):
        by_name = given
        if not given or not all(isinstance(name, str) for name in given):
            raise _wrong_kind(given, method, takes)
    sources = []
    held: list[Any] = []
    for name, one in by_name.items():
        if takes == "records":
            if name is not None and (isinstance(one, str | bytes) or not isinstance(one, Iterable)):
                raise _wrong_kind(given, method, takes)
            held.append(_as_records(one, method))
            sources.append(Source(name, kind=_kind_of_records(held[-1])))
        elif _is_sparks(one):
            from sparkmr.spark.io.callers_pairs import as_pairs

            held.append(as_pairs(one))
            sources.append(Source(name, kind="pairs"))
        elif takes == "RDDs":
            raise _wrong_kind(one, method, takes)
        else:
            sources.append(Source(name, paths=_as_input_paths(one, method)))
    return GivenInput(tuple(sources), held)


def as_paths(given: Any, argument: str) -> tuple[str, ...]:
    """Return a path, or several, as text."""
    paths = list(given) if _is_collection(given) else [given]
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise UsageError(f"{argument} must be a path, and not {short_repr(path):.60}")
    return tuple(map(os.fspath, paths))


def _as_input_paths(given: Any, method: str) -> tuple[str, ...]:
    if _is_collection(given):
        given = list(given)  # The error is then about the items, and not about a generator.
    try:
        return as_paths(given, "input")
    except UsageError:
        raise _wrong_kind(given, method, "files or RDDs") from None


def _as_records(given: Any, method: str) -> list[Any]:
    if isinstance(given, str | bytes):
        return [given]
    if not _is_collection(given):
        raise _wrong_kind(given, method, "records")
    return list(given)


def _kind_of_records(records: list[Any]) -> Literal["lines", "pairs"]:
    if all(isinstance(record, str | bytes) for record in records):
        return "lines"
    if all(type(record) is tuple and len(record) == 2 for record in records):
        return "pairs"
    raise UsageError(
        "the records must be all lines, or all (key, value) tuples",
        hint="a row needs a key, as in [(None, row) for row in rows]",
    )


def _is_collection(given: Any) -> bool:
    """Tell whether iterating gives the items, and not a DataFrame's columns or a dict's keys."""
    is_one_thing = isinstance(given, str | bytes | Mapping) or hasattr(given, "columns")
    return isinstance(given, Iterable) and not is_one_thing


def _is_sparks(given: Any) -> bool:
    """Tell an RDD or a Spark DataFrame, without importing PySpark."""
    return any(
        kind.__name__ in ("RDD", "DataFrame")
        and kind.__module__.startswith(("pyspark.sql", "pyspark.core", "pyspark.rdd"))
        for kind in type(given).__mro__
    )


def _wrong_kind(given: Any, method: str, takes: Takes) -> UsageError:
    kind = type(given).__name__
    hint = None
    if _is_sparks(given):
        hint = "give it to run, collect or transform"
    elif hasattr(given, "columns"):
        kind = f"{type(given).__module__.partition('.')[0]} {kind}"
        hint = "pass spark.createDataFrame(frame)"
        if takes == "records":
            hint = 'pass [(None, row) for row in frame.to_dict("records")]'
    elif isinstance(given, str | os.PathLike):
        kind, hint = "path", "files go to run or collect"
    elif isinstance(given, Mapping):
        hint = (
            "a dict holds an input for each source's name. For a dict's own items, pass its items()"
        )
    elif isinstance(given, list | tuple):
        hint = "records go to simulate, or to sc.parallelize first. Paths go to run or collect"
    return UsageError(f"{method} takes {_WHAT_TO_PASS[takes]}, and not a {kind}", hint=hint)
