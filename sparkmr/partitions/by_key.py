"""-outputByKey: each record goes to the one folder that its key names."""

import re
from dataclasses import dataclass
from typing import Any

from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.errors import JobError, short_repr
from sparkmr.hadoop.record_text import encode, to_text
from sparkmr.hadoop.writables import unbox
from sparkmr.job_warnings import WORTH_CHECKING
from sparkmr.partitions.folders import LONGEST_NAME, Folders, RecordsByFolder
from sparkmr.snapshot import snapshot
from sparkmr.step import Write

# These characters would leave the folder, hide the folder, or mean something in a Hadoop path.
_UNSAFE = re.compile(r"^[._]|[%/\\:,*?\[\]{}\x00-\x1f\x7f\ud800-\udfff]")
_NESTED_PARTITIONS = re.compile(r"\w+=.*%2F\w+=")
_NESTED_NOTE = "Keys like year=2024/month=5, which are one folder each (to nest, give -partitionBy)"


def folder_name(key: Any) -> str:
    """Return the name of a key's folder. Keys with different texts get different names.

    >>> [folder_name(key) for key in ("New York", "../a%", "_SUCCESS", 7, "", None)]
    ['New York', '%2E.%2Fa%25', '%5FSUCCESS', '7', '%empty', '%none']
    """
    if key is None:
        return "%none"
    name = _UNSAFE.sub(lambda unsafe: "%" + encode(unsafe[0]).hex("%").upper(), to_text(key))
    if len(encode(name)) > LONGEST_NAME:
        raise JobError(f"the key {short_repr(key)} is too long to name a folder")
    return name or "%empty"


@dataclass(frozen=True, kw_only=True)
class KeyFolders(Folders):
    no_key: tuple[()] | None = None
    """The inner output's key, if the whole key names the folder. For a table, `()` adds no cell."""

    flag = "-outputByKey"
    how_to_have_fewer = "emit a tuple as the key, whose first item alone names the folder"

    def sink_for(self, task: Task, records: RecordsByFolder) -> Sink:
        return _KeySink(task, records, self.no_key)

    def describe(self) -> list[str]:
        return [*self.inner.describe(), "in a folder for each key"]


class _KeySink(Sink):
    def __init__(self, task: Task, records: RecordsByFolder, no_key: tuple[()] | None) -> None:
        super().__init__(task)
        self._records = records
        self._no_key = no_key

    def make_write(self) -> Write:
        def write(key: Any, value: Any) -> None:
            key = unbox(key)
            first, *rest = key if isinstance(key, tuple) and key else [key]
            folder = folder_name(first)
            if "%2F" in folder and _NESTED_PARTITIONS.match(folder):
                self.task.warnings.add(WORTH_CHECKING, _NESTED_NOTE)
            if not rest:
                key = self._no_key
            elif len(rest) == 1:
                key = rest[0]
            else:
                key = tuple(rest)
            self._records.add(folder, *snapshot((key, value)))

        return write

    def close(self) -> None:
        self.records_written = self._records.close()
