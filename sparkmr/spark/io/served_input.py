"""The input's files as the driver's own Python reads them, through the driver's JVM."""

from collections.abc import Iterable, Sequence
from typing import BinaryIO, cast

from sparkmr.served_files import Address, ServedFile
from sparkmr.spark import internals
from sparkmr.spark.io.file_systems import FileSystems


class ServedFiles:
    """The ListedFiles of core/format.py. Any thread may call `open`."""

    def __init__(
        self, file_systems: FileSystems, inputs: Sequence[str], uris: Sequence[str]
    ) -> None:
        self.inputs = inputs
        self.uris = list(dict.fromkeys(uris))
        self._file_systems = file_systems
        self._numbers = {uri: number for number, uri in enumerate(self.uris)}
        self._server = internals.jvm().sparkmr.FileServer(file_systems.job_conf({}))
        self._first = Address.parse(self._server.add("\0".join(self.uris)))

    def open(self, uri: str) -> BinaryIO:
        return cast(BinaryIO, ServedFile(self._first._replace(number=self._numbers[uri])))

    def first_existing(self, uris: Sequence[str]) -> str | None:
        return self._file_systems.first_existing(uris)

    def names_in(self, folder_uri: str) -> Iterable[str]:
        return self._file_systems.contents(folder_uri, deep=False)

    def close(self) -> None:
        self._server.close()
