"""Cut large files where their format allows, by what a Spark job finds in each of their splits."""

import contextlib
from collections import defaultdict
from functools import partial
from itertools import chain, pairwise

from sparkmr.bridge_blocks import FileBlock
from sparkmr.core.format import Format
from sparkmr.hadoop.splits import Split
from sparkmr.spark.io.java_splits import JavaSplits


def cut_by_survey(
    java_splits: JavaSplits,
    input_format: Format,
    map_tasks: list[list[Split]],
    whole_files: dict[str, Split],
) -> list[list[Split]]:
    """Return the tasks, with the format's pieces in place of the splits of these whole files.

    Each piece goes to the task that had the split in which the piece starts.
    """
    surveyed = [[split for split in task if split.uri in whole_files] for task in map_tasks]
    blocks = java_splits.read(list(filter(None, surveyed)), served=True).blocks()
    surveys = blocks.map(partial(_survey, input_format)).collect()

    by_file: dict[str, dict[int, object]] = defaultdict(dict)  # A file may be given twice.
    for split, survey in zip(chain(*surveyed), surveys, strict=True):
        by_file[split.uri][split.start] = survey
    pieces = {
        uri: input_format.pieces([found[start] for start in sorted(found)])
        for uri, found in by_file.items()
    }

    def in_place_of(split: Split) -> list[Split]:
        if split.uri not in whole_files:
            return [split]
        file, starts = whole_files[split.uri], pieces[split.uri]
        return [
            java_splits.piece(split, start, end, starts[start])
            for start, end in pairwise([*starts, file.length])
            if split.start <= start < split.start + split.length
        ]

    return [[piece for split in task for piece in in_place_of(split)] for task in map_tasks]


def _survey(input_format: Format, block: FileBlock) -> object:
    with contextlib.suppress(OSError), block.open() as file:  # The job's own reader will report it.
        return input_format.survey(block.split, file)
    return None
