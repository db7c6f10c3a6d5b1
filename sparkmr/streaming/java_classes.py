"""Python versions of Hadoop's own Java mappers and reducers, which a Streaming job may name."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sparkmr.core.format import Format
from sparkmr.errors import UsageError
from sparkmr.hadoop import mapred_lib
from sparkmr.hadoop.aggregate import aggregate
from sparkmr.hadoop.mapred_lib import FieldList, FieldSelection, short_name
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.step import JavaClass, Step

_MAPPERS = "IdentityMapper, InverseMapper, TokenCountMapper, RegexMapper, FieldSelectionMapReduce"
_REDUCERS = "IdentityReducer, LongSumReducer, FieldSelectionMapReduce, ValueAggregatorReducer"


def with_python_twins(step: Step, settings: Settings, input_format: Format) -> Step:
    """Return the step with Python in place of each Java class, or raise UsageError."""
    if isinstance(step.map, JavaClass):
        step = replace(step, map=_mapper(step.map.name, settings, input_format))
    if isinstance(step.combine, JavaClass):
        step = replace(step, combine=_reducer(step.combine.name, settings, "combiner"))
    if isinstance(step.reduce, JavaClass):
        step = replace(step, reduce=_reducer(step.reduce.name, settings, "reducer"))
    return step


def _mapper(name: str, settings: Settings, input_format: Format) -> Callable[..., Any] | None:
    match _built_in_name(name):
        case "IdentityMapper":
            return None
        case "InverseMapper":
            return mapred_lib.inverse_mapper
        case "TokenCountMapper":
            return mapred_lib.token_count_mapper
        case "RegexMapper":
            return _regex_mapper(settings)
        case "FieldSelectionMapReduce":
            selection = _field_selection(settings[table.MAP_FIELDS], settings)
            return mapred_lib.FieldSelectionMapper(selection, input_format.is_plain_text)
    raise _not_built_in(name, "mapper", _MAPPERS)


def _reducer(name: str, settings: Settings, role: str) -> Callable[..., Any] | None:
    match _built_in_name(name):
        case "IdentityReducer":
            return None
        case "LongSumReducer":
            return mapred_lib.long_sum_reducer
        case "FieldSelectionMapReduce":
            selection = _field_selection(settings[table.REDUCE_FIELDS], settings)
            return mapred_lib.FieldSelectionReducer(selection)
        case "ValueAggregatorReducer":
            return aggregate
        case "ValueAggregatorCombiner" if role == "combiner":
            return None  # Our aggregate reducer needs no combiner.
    raise _not_built_in(name, role, _REDUCERS)


def _regex_mapper(settings: Settings) -> mapred_lib.RegexMapper:
    if (pattern := settings.get(table.REGEX)) is None:
        raise UsageError(f"RegexMapper needs -D {table.REGEX.name}=PATTERN")
    group = settings[table.REGEX_GROUP]
    if not 0 <= group <= pattern.groups:
        raise UsageError(f"RegexMapper's pattern has no group {group}")
    return mapred_lib.RegexMapper(pattern, group)


def _built_in_name(name: str) -> str | None:
    """Return a class's short name, if it is in one of Hadoop's own packages."""
    return short_name(name) if short_name(name) != name else None


def _not_built_in(name: str, role: str, built_in: str) -> UsageError:
    return UsageError(
        f"the Java class {name} cannot be a {role} here",
        hint=f"give a command or a snippet; of Hadoop's own, these are built in:\n{built_in}",
    )


def _field_selection(fields: tuple[FieldList, FieldList], settings: Settings) -> FieldSelection:
    return FieldSelection(settings[table.FIELD_SEPARATOR].pattern, *fields)
