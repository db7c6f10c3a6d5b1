"""Find the columns of an input's files, and turn one split of a file into rows."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import accumulate, chain, repeat
from typing import Any, BinaryIO

import pyarrow as pa

from sparkmr.bridge_blocks import FileBlock
from sparkmr.core.blocks import BLOCK_SIZE, PairBlock, Unparsed
from sparkmr.core.format import ListedFiles
from sparkmr.errors import JobError, SparkmrError, UsageError, shorten
from sparkmr.formats.columnar.arrow_types import to_bytes
from sparkmr.formats.columnar.orc_file import OrcFile
from sparkmr.formats.columnar.parquet_file import ParquetFile
from sparkmr.formats.columnar.table_file import Batch, TableFile
from sparkmr.formats.columnar.table_shape import TableShape
from sparkmr.formats.columnar.to_python import CANNOT_HOLD
from sparkmr.formats.tables.folder_columns import folder_cells, folder_columns
from sparkmr.formats.tables.row_maker import row_maker
from sparkmr.hadoop.splits import Split

_FILE_CLASSES: dict[str, Callable[[BinaryIO], TableFile]] = {"parquet": ParquetFile, "orc": OrcFile}
_FILES_AT_ONCE = 8  # Reading a footer is mostly waiting.
_MOST_ROWS_IN_A_BLOCK = 1024


def find_shape(name: str, files: ListedFiles, wanted: Sequence[str] | None) -> TableShape:
    """Read every file's footer. Raise UsageError for a file or a wanted column that is wrong."""

    def fields_of(uri: str) -> list[tuple[str, pa.DataType]]:
        with _naming_errors(UsageError, name, Split(uri)), files.open(uri) as file:
            fields = _FILE_CLASSES[name](file).fields
            for column, times in Counter(column for column, _ in fields).items():
                if times > 1 and (wanted is None or column in wanted):
                    raise ValueError(f"it has {times} columns named {column}")
            return fields

    types: dict[str, pa.DataType | None] = {}
    pool = ThreadPoolExecutor(_FILES_AT_ONCE)
    try:
        for column, kind in chain.from_iterable(pool.map(fields_of, files.uris)):
            types[column] = _common_type(types[column], kind) if column in types else kind
    finally:
        pool.shutdown(cancel_futures=True)

    in_folders = folder_columns(files.uris)
    columns = list(dict.fromkeys([*types, *in_folders]))
    if wanted is not None and files.uris:
        if unknown := [column for column in wanted if column not in columns]:
            raise UsageError(
                f"-inputColumns names {unknown[0]}, which the input does not have",
                hint=f"the input has {shorten(', '.join(columns), 300)}",
            )
        columns = sorted(wanted, key=lambda column: column not in types)
    return TableShape(
        columns=tuple(columns),
        folder_columns={column: in_folders[column] for column in columns if column in in_folders},
        types={
            column: to_bytes(kind) for column in columns if (kind := types.get(column)) is not None
        },
    )


def read_rows(name: str, shape: TableShape, block: FileBlock) -> Iterator[PairBlock]:
    """Yield the rows of the row groups, or the stripes, that belong to a split."""
    split = block.split
    from_folders = folder_cells(split.uri, shape.folder_columns)
    with _naming_errors(JobError, name, split), block.open() as stream:
        file_size = stream.seek(0, 2)
        file = _FILE_CLASSES[name](stream)
        in_file = [column for column, _ in file.fields if column in shape.columns]
        for piece in _pieces_of(split, file.piece_weights, file_size):
            reader = _PieceReader(file, piece, split, shape.columns, from_folders)
            for batch in file.batches(piece, in_file):
                yield from reader.blocks(batch)


def _pieces_of(split: Split, weights: list[int], file_size: int) -> Iterator[int]:
    """Yield the pieces whose middle lies in the split, taking the weights as relative sizes.

    >>> [list(_pieces_of(Split("", start, 50), [1, 1, 6], 100)) for start in (0, 50)]
    [[0, 1], [2]]
    """
    total = sum(weights)
    for piece, (weight, end) in enumerate(zip(weights, accumulate(weights))):
        if (
            weight
            and 0 <= (2 * end - weight) * file_size // (2 * total) - split.start < split.length
        ):
            yield piece


class _PieceReader:
    """Turns one piece's batches into blocks of rows."""

    def __init__(
        self,
        file: TableFile,
        piece: int,
        split: Split,
        columns: tuple[str, ...],
        from_folders: Mapping[str, Any],
    ) -> None:
        self._file = file
        self._piece = piece
        self._split = split
        self._columns = columns
        self._from_folders = from_folders
        self._rows_read = 0

    def blocks(self, batch: Batch) -> Iterator[PairBlock]:
        size = sum(array.nbytes for column in batch.columns.values() for array in column.arrays)
        at_once = min(max(batch.rows * BLOCK_SIZE // (size + 1), 1), _MOST_ROWS_IN_A_BLOCK)
        for start in range(0, batch.rows, at_once):
            count = min(at_once, batch.rows - start)
            try:
                rows = self._rows(batch, start, count)
            except CANNOT_HOLD:
                yield from (self._one_row(batch, row) for row in range(start, start + count))
            else:
                yield PairBlock(self._split, list(zip(repeat(None), rows)))
        self._rows_read += batch.rows

    def _rows(self, batch: Batch, start: int, count: int) -> list[dict[str, Any]]:
        columns = [self._cells(batch, name, start, count) for name in self._columns]
        if not columns:
            return [{} for _ in range(count)]
        return list(map(row_maker(self._columns), *columns))

    def _cells(self, batch: Batch, name: str, start: int, count: int) -> list[Any]:
        """Return a column's cells. Where the file has no value, a folder's name may give one."""
        from_folder = self._from_folders.get(name)
        if name not in batch.columns:
            return [from_folder] * count
        cells = batch.columns[name].cells(start, count)
        if from_folder is None:
            return cells
        return [from_folder if cell is None else cell for cell in cells]

    def _one_row(self, batch: Batch, index: int) -> PairBlock:
        """Return a block of one row, which is unparsed if Python cannot hold one of its cells."""
        row, reasons = {}, []
        for name in self._columns:
            try:
                (row[name],) = self._cells(batch, name, index, 1)
            except CANNOT_HOLD as reason:
                reasons.append(f"Python cannot hold the value in the column {name}: {reason}")
        if not reasons:
            return PairBlock(self._split, [(None, row)])
        error = JobError(
            reasons[0],
            position=f"row {self._first_row + self._rows_read + index}",
            hint="-inputColumns can leave the column out",
        )
        return PairBlock(self._split, [], then_unparsed=Unparsed(error, row))

    @cached_property
    def _first_row(self) -> int:
        """The number of the piece's first row in its file, from 1."""
        return self._file.rows_before(self._piece) + 1


def _common_type(one: pa.DataType | None, other: pa.DataType) -> pa.DataType | None:
    """Return the type that holds a column of two files, or None if Arrow knows none."""
    if one is None or one == other:
        return one
    schemas = [pa.schema([("", one)]), pa.schema([("", other)])]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException:
        return None


@contextlib.contextmanager
def _naming_errors(kind: type[SparkmrError], name: str, split: Split) -> Iterator[None]:
    """Turn an error of pyarrow's or of the file system's into one that names the file."""
    try:
        yield
    except (pa.ArrowException, OSError, ValueError) as error:
        reason = shorten(" ".join(str(error).split()), 300)
        raise kind(f"cannot read the input as {name}: {reason}", file=split.file) from None
