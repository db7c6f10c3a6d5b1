"""Python versions of the mappers and reducers in Hadoop's org.apache.hadoop.mapred.lib."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sparkmr.hadoop.java_values import java_string, parse_long

Pairs = Iterator[tuple[Any, Any]]

LAST_FIELD = 9_999

_HADOOP_PACKAGE = re.compile(r"\Aorg\.apache\.hadoop\.(mapred|mapreduce|streaming)\.([a-z]+\.)*")


def short_name(java_class: str) -> str:
    """Return one of Hadoop's own classes without its package, which differs between its two APIs.

    >>> short_name("org.apache.hadoop.mapred.lib.RegexMapper"), short_name("my.Mapper")
    ('RegexMapper', 'my.Mapper')
    """
    return _HADOOP_PACKAGE.sub("", java_class.strip())


def inverse_mapper(key: Any, value: Any) -> Pairs:
    yield value, key


def token_count_mapper(key: Any, value: Any) -> Pairs:
    for token in re.findall(r"[^ \t\n\r\f]+", java_string(value)):
        yield token, 1


def long_sum_reducer(key: Any, values: Iterable[Any]) -> Pairs:
    yield key, sum(map(parse_long, values))


@dataclass(frozen=True)
class RegexMapper:
    """Emits one group of each match, with a count of 1."""

    pattern: re.Pattern[str]
    group: int

    def __call__(self, key: Any, value: Any) -> Pairs:
        for match in self.pattern.finditer(java_string(value)):
            yield match[self.group], 1


@dataclass(frozen=True)
class FieldList:
    """Numbers of fields, counted from 0, as in `0,2-4,7-`."""

    numbers: tuple[int, ...]
    all_from: int | None = None
    """The start of a range with no end."""

    @classmethod
    def parse(cls, text: str) -> "FieldList":
        numbers: list[int] = []
        all_from = None
        for part in filter(None, text.split(",")):
            first, dash, last = part.partition("-")
            if dash and not last:
                all_from = int(first or 0)
            elif int(last or first) > LAST_FIELD:
                raise ValueError
            else:
                numbers += range(int(first or 0), int(last or first) + 1)
        return cls(tuple(numbers), all_from)

    def join(self, fields: list[str], separator: str) -> str | None:
        """Return the listed fields joined, or None if the list is empty."""
        if not self.numbers and self.all_from is None:
            return None
        chosen = [fields[number] if number < len(fields) else "" for number in self.numbers]
        if self.all_from is not None:
            chosen += fields[self.all_from :]
        # Hadoop takes one character off the end, however long the separator is.
        return "".join(field + separator for field in chosen)[:-1]


def parse_field_spec(spec: str) -> tuple[FieldList, FieldList]:
    """Read `KEY FIELDS:VALUE FIELDS`. Among the key's fields, Hadoop ignores an open range."""
    key_fields, _, value_fields = spec.partition(":")
    return FieldList(FieldList.parse(key_fields).numbers), FieldList.parse(value_fields)


@dataclass(frozen=True)
class FieldSelection:
    """What FieldSelectionMapReduce does to a line, as a mapper and as a reducer alike."""

    separator: str
    """A regular expression when the line is split, and plain text when the fields are joined."""
    key_fields: FieldList
    value_fields: FieldList

    def select(self, line: str) -> tuple[str | None, str | None]:
        fields = re.split(self.separator, line)
        while line and fields and not fields[-1]:  # Java's split drops empty fields at the end.
            fields.pop()
        key = self.key_fields.join(fields, self.separator)
        value = self.value_fields.join(fields, self.separator)
        return key, value


@dataclass(frozen=True)
class FieldSelectionMapper:
    selection: FieldSelection
    ignore_key: bool
    """Whether the input's key is only a byte offset, and so no part of the line."""

    def __call__(self, key: Any, value: Any) -> Pairs:
        start = "" if self.ignore_key else java_string(key)
        new_key, new_value = self.selection.select(start + java_string(value))
        if new_key is None:
            yield new_value or "", ""
        else:
            yield new_key, new_value or ""


@dataclass(frozen=True)
class FieldSelectionReducer:
    selection: FieldSelection

    def __call__(self, key: Any, values: Iterable[Any]) -> Pairs:
        start = java_string(key) + self.selection.separator
        for value in values:
            yield self.selection.select(start + java_string(value))
