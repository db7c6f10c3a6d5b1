"""Run one job on both sides, and say how the outputs differ."""

import bz2
import gzip
import zlib
from collections.abc import Callable
from itertools import groupby, islice
from pathlib import Path

from benchmarks.against_hadoop.job import Job
from benchmarks.against_hadoop.runners import Hadoop, sparkmr_error
from benchmarks.process import Failure, scratch

DECOMPRESS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".deflate": zlib.decompress,
}
TO_SEQUENCE_FILES = (
    *("-inputformat", "KeyValueTextInputFormat", "-mapper", "cat", "-reducer", "NONE"),
    *("-outputformat", "org.apache.hadoop.mapred.SequenceFileOutputFormat"),
)

# A file's header, which only a SequenceFile has, and its records.
Part = tuple[str, list[bytes]]


class HadoopFails(Exception):
    """Nothing is promised of a job that fails on Hadoop."""


def difference(job: Job, hadoop: Hadoop) -> str | None:
    with scratch() as folder:
        data = _write_input(job, hadoop, folder)
        theirs, ours, ranks = folder / "hadoop", folder / "sparkmr", folder / "ranks"
        if not hadoop.run(job.arguments(*_paths(data, theirs))):
            raise HadoopFails
        if error := sparkmr_error(job.arguments(*_paths(data, ours))):
            return f"  sparkmr failed, {error}"
        expected, got = _read(theirs, hadoop), _read(ours, hadoop)
        if expected.keys() != got.keys():
            return f"  hadoop wrote  {sorted(expected)}\n  sparkmr wrote {sorted(got)}"
        names = [name for name in sorted(expected) if expected[name] != got[name]]
        if names and job.record_for_record:
            # Hadoop itself says which records it may put in any order.
            ranking = *_paths(data, ranks), "-reducer", "StreamingServer$Ranks"
            if not hadoop.run(job.arguments(*ranking, with_output=False)):
                raise Failure(f"Hadoop could not rank the records of\n{job}")
            names = [
                name
                for name in names
                if not _same_but_for_ties(expected[name], got[name], ranks / Path(name).stem)
            ]
        if names:
            return f"  {names[0]}\n  hadoop  {expected[names[0]]}\n  sparkmr {got[names[0]]}"
        return None


def _same_but_for_ties(expected: Part, got: Part, ranks: Path) -> bool:
    sizes = [len(list(run)) for _, run in groupby(ranks.read_bytes().split())]

    def settled(part: Part) -> tuple[str, list[list[bytes]], list[bytes]]:
        records = iter(part[1])
        return part[0], [sorted(islice(records, size)) for size in sizes], list(records)

    return settled(expected) == settled(got)


def _paths(data: Path, output: Path) -> tuple[str, ...]:
    return "-input", str(data), "-output", str(output)


def _write_input(job: Job, hadoop: Hadoop, folder: Path) -> Path:
    data, converted = folder / "input", folder / "converted"
    data.mkdir()
    for name, content in job.contents().items():
        (data / name).write_bytes(content)
    if not job.sequence_input:
        return data
    if not hadoop.run([*_paths(data, converted), *TO_SEQUENCE_FILES]):
        raise Failure(f"Hadoop could not convert the input of\n{job}")
    return converted


def _read(output: Path, hadoop: Hadoop) -> dict[str, Part]:
    return {file.name: _part(file, hadoop) for file in output.iterdir() if file.suffix != ".crc"}


def _part(file: Path, hadoop: Hadoop) -> Part:
    content = file.read_bytes()
    if content.startswith(b"SEQ"):
        header, *records = hadoop.read_sequence_file(file)
        return header, [record.encode() for record in records]
    return "", DECOMPRESS.get(file.suffix, bytes)(content).splitlines(keepends=True)
