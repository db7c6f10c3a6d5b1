"""List a source's files through Hadoop's own InputFormat, and read them as an RDD of blocks."""

import contextlib
import os
from collections.abc import Sequence
from math import ceil
from operator import attrgetter
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark import RDD, SparkContext

from sparkmr import masters
from sparkmr.core.format import Format
from sparkmr.errors import UsageError
from sparkmr.hadoop import codecs, kerberos, paths, splits
from sparkmr.hadoop.splits import Split
from sparkmr.plan import locality, packing
from sparkmr.plan.input_plan import InputPlan
from sparkmr.plan.listing import Listing
from sparkmr.spark import executors
from sparkmr.spark.io.file_systems import FileSystems
from sparkmr.spark.io.java_splits import JavaSplits
from sparkmr.spark.io.reading import Reading
from sparkmr.spark.io.served_input import ServedFiles
from sparkmr.spark.io.survey import cut_by_survey
from sparkmr.spark.java_errors import lacks_s3a, root_cause

_WHOLE_FILES = 1 << 62  # No file is larger than a split of this size.


class ListedInput:
    """A source's files. The constructor lists them, and decides which task reads which split."""

    def __init__(
        self,
        sc: SparkContext,
        file_systems: FileSystems,
        plan: InputPlan,
        input_format: Format,
        source: int,
    ) -> None:
        self._sc = sc
        self._file_systems = file_systems
        self._plan = plan
        self._surveyed_tasks: list[list[Split]] | None = None
        file_systems.require_class(plan.access.java_class, "-inputformat")
        hidden: list[str] = []
        uris = paths.expand_inputs(
            plan.paths, file_systems.default_uri, hidden, plan.access.reads_partitions
        )
        pipe_names = {f"sparkmr.name.{uri}": name for uri, name in plan.saved_pipes.items()}
        conf = file_systems.job_conf({**plan.hadoop_properties, **pipe_names})
        try:
            self._java_splits = JavaSplits(sc, conf, uris, source)
            matches, hidden_in_folders = file_systems.match_inputs(uris, conf)
            files = self._java_splits.cut(_WHOLE_FILES, count=1)
            total_size = sum(file.length for file in files)
            cores = executors.total_cores(sc, total_size)
            size = self._split_size(files, total_size, cores)
            self._to_survey = self._files_to_survey(files, total_size, cores)
            ordered = splits.in_input_order(self._make_splits(files, size), matches)
        except Py4JJavaError as error:
            raise _listing_error(error, plan.paths) from error

        map_tasks = packing.pack(plan.splits, map(self._named, ordered), cores)
        if not masters.on_this_machine(sc.master):
            map_tasks = locality.keep_with_hosts(map_tasks)
        self._ordered, self._matches = ordered, matches
        self.format = input_format
        """The input's format, after `with_files`."""
        if plan.access.reads_partitions:
            with self.served_files() as served:
                self.format = self.format.with_files(served)
        self.listing = Listing(
            input_uris=uris,
            hidden_uris=sorted({*hidden, *hidden_in_folders}),
            file_count=sum(1 for file in files if file.start == 0),
            map_tasks=map_tasks,
            user=sc.sparkUser(),
            cores=cores,
        )

    @property
    def needs_survey(self) -> bool:
        """Whether `survey` must be called before `blocks`."""
        return bool(self._to_survey) and self._surveyed_tasks is None

    def survey(self) -> None:
        """Run the Spark job that finds where the large files can be cut."""
        files = {file.uri: file for file in map(self._named, self._to_survey.values())}
        tasks = self.listing.map_tasks
        self._surveyed_tasks = cut_by_survey(self._java_splits, self.format, tasks, files)

    @property
    def map_tasks(self) -> list[list[Split]]:
        """The splits of each task, as the survey has left them."""
        assert not self.needs_survey
        return self._surveyed_tasks or self.listing.map_tasks

    def read(self, map_tasks: list[list[Split]], first_rank: int = 0) -> Reading:
        """Return the reading of these splits, with a partition for each task."""
        return self._java_splits.read(map_tasks, first_rank=first_rank)

    def served_files(self) -> contextlib.closing[ServedFiles]:
        """Let this process read the files, for the length of a `with` block."""
        return contextlib.closing(ServedFiles(self._file_systems, self._matches, self.file_uris()))

    def splits_by_input_and_file(self) -> list[list[list[Split]]]:
        return splits.by_input_and_file(self._ordered, self._matches)

    def file_uris(self) -> list[str]:
        """Return the files, in order."""
        return [split.uri for split in self._ordered if split.start == 0]

    def _named(self, split: Split) -> Split:
        """Return the split with the name that tasks see, which for a pipe is not the file's own."""
        return split._replace(uri=self._plan.saved_pipes.get(split.uri, split.uri))

    def _files_to_survey(self, files: list[Split], total_size: int, cores: int) -> dict[str, Split]:
        """Return the files that Hadoop cannot cut, and that would hold the job back if whole."""
        rules = self._plan.splits
        if not self._plan.access.is_cut_by_survey or rules.hadoop_split_size:
            return {}
        size = packing.size_to_survey(rules, total_size, cores)
        large = [file for file in files if file.length > size]
        return {file.uri: file for file in large if not file.uri.endswith(codecs.SUFFIXES)}

    def _split_size(self, files: list[Split], total_size: int, cores: int) -> int:
        rules = self._plan.splits
        size = packing.split_size(rules, total_size, cores)
        largest = max(files, key=attrgetter("length"), default=Split())
        is_ours_to_choose = rules.hadoop_split_size is None and rules.max_task_size
        if is_ours_to_choose and largest.hosts and paths.has_scheme(largest.uri):
            return locality.within_blocks(size, self._file_systems.block_size(largest.uri))
        return size

    def _make_splits(self, files: list[Split], size: int) -> list[Split]:
        """Ask Hadoop for splits of this size, if any of the whole files is larger."""
        if not any(file.length > size and self._may_split(file) for file in files):
            return files
        pieces = self._java_splits.cut(size, count=ceil(sum(file.length for file in files) / size))
        kept_whole = [file for file in files if not self._may_split(file)]
        return kept_whole + [piece for piece in pieces if self._may_split(piece)]

    def _may_split(self, split: Split) -> bool:
        # Hadoop before 3.4, as in Spark 3.5, reads some lines of a cut .bz2 file twice.
        splits_bz2 = self._plan.splits_bz2 and self._file_systems.hadoop_version >= (3, 4)
        if split.uri.endswith(".bz2") and not splits_bz2:
            return False
        return not self._plan.access.whole_files or split.uri in self._to_survey


def read_whole_files(sc: SparkContext, file_systems: FileSystems, uris: list[str]) -> RDD[Any]:
    """Return the files' bytes as RawBlocks, with a partition for each file."""
    if not uris:
        return sc.emptyRDD()
    conf = file_systems.job_conf(
        {
            "sparkmr.input.format": "org.apache.hadoop.mapred.TextInputFormat",
            "sparkmr.input.raw": "true",
            "mapreduce.input.pathFilter.class": None,
        }
    )
    java_splits = JavaSplits(sc, conf, list(map(paths.escape_glob, uris)))
    files = splits.in_input_order(java_splits.cut(_WHOLE_FILES, count=1), uris)
    return java_splits.read([[file] for file in files]).blocks()


def _listing_error(error: Py4JJavaError, inputs: Sequence[str]) -> UsageError:
    kind, message = root_cause(error)
    if kerberos.lacks_ticket(str(error)):
        return kerberos.no_ticket()
    if no_jars := lacks_s3a(str(error)):
        return no_jars
    if message.startswith("Not a file: "):
        return paths.nested_folder_error(message.removeprefix("Not a file: "))
    if "does not exist" in message or "matches 0 files" in message:
        hint = None
        for path in filter(os.path.exists, inputs):
            if message.endswith(os.path.normpath(path)):
                hint = (
                    f"{path} is on local disk: copy it with `fs -put`,\n"
                    f"or name it as {paths.file_uri(path)}"
                )
        return UsageError(message.replace("Input path", "the input path", 1), hint=hint)
    return UsageError(f"cannot list the input: {kind}: {message}")
