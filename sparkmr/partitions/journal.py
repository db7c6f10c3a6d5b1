"""The journal of a table: which of its folders some run has begun to replace, and not finished.

A table has `_SUCCESS` only while its journal is empty. The entries of a run that was killed stay
until a later run has written the same folders. An entry is a file that holds the folder's path. The
file's name is the digest of that path, followed by the run's name.
"""

import hashlib
import re
from collections.abc import Collection
from typing import NamedTuple

from sparkmr.hadoop import paths
from sparkmr.job_files import JOURNAL
from sparkmr.spark.io.file_systems import FileSystems

_ENTRY = re.compile(r"([0-9a-f]{32})(\.sparkmr-[0-9a-f]+)")


class Entry(NamedTuple):
    digest: str
    run: str


def digest_of(folder: str) -> str:
    """Return a short name for a folder, whose own path may be longer than a name can be."""
    return hashlib.sha256(folder.encode()).hexdigest()[:32]


class Journal:
    def __init__(self, file_systems: FileSystems, table_uri: str) -> None:
        self.uri = f"{table_uri}/{JOURNAL}"
        self._file_systems = file_systems
        self._marker_uri = f"{table_uri}/{paths.MARKER}"

    def entries(self) -> set[Entry]:
        if not self._file_systems.exists(self.uri):
            return set()
        names = (name for name, _ in self._file_systems.entries(self.uri))
        return {Entry(*match.groups()) for match in map(_ENTRY.fullmatch, names) if match}

    def folder_of(self, entry: Entry) -> str:
        return self._file_systems.read(self._uri_of(entry)).decode()

    def begin(self, folders: Collection[str], run: str) -> None:
        """Add an entry for each folder, and then delete `_SUCCESS`."""
        for folder in folders:
            self._file_systems.write(self._uri_of(Entry(digest_of(folder), run)), folder.encode())
        self._file_systems.delete(self._marker_uri)

    def end(self, entries: Collection[Entry], marker: bytes | None) -> set[Entry]:
        """Remove these entries, and return the rest. If there are no more, write `_SUCCESS`.

        Another run may begin or end meanwhile. So the journal is read again after each change.
        """
        for entry in entries:
            self._file_systems.delete(self._uri_of(entry))
        others = self.entries()
        while marker is not None and not others:
            self._file_systems.write(self._marker_uri, marker)
            if not self.entries():
                break
            self._file_systems.delete(self._marker_uri)
            others = self.entries()
        return others

    def _uri_of(self, entry: Entry) -> str:
        return f"{self.uri}/{entry.digest}{entry.run}"
