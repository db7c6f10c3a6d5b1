"""Run a job on Spark, from its checks to its counters."""

import contextlib
import logging
import os
import tempfile
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, NamedTuple, TypeVar

from pyspark import RDD, SparkContext

from sparkmr import bundle, paths, preflight, simulation
from sparkmr import settings as names
from sparkmr.errors import UsageError
from sparkmr.job import Counters, Job, Step
from sparkmr.properties import Properties
from sparkmr.review import review
from sparkmr.settings import Settings, is_local, on_this_machine
from sparkmr.spark import failures, input, output, session, ship, splits, stages
from sparkmr.spark.tasks import LastAttempt
from sparkmr.task.blocks import Block, unpack
from sparkmr.task.plan import Plan, output_kind, plan_steps
from sparkmr.task.task import Counts, grouped
from sparkmr.task.workdir import Site

log = logging.getLogger("sparkmr")
T = TypeVar("T")


class StageProgress(NamedTuple):
    name: str
    done: int
    tasks: int


@dataclass
class Prepared:
    """A job that has passed every check, with Spark started and its input listed."""

    sc: SparkContext
    plans: list[Plan]
    site: Site
    source: input.Input
    folder: output.Folder
    scratch: str


def check_and_run(job: Job, settings: Settings) -> Counters:
    master = str(running.master) if (running := session.active()) else settings.spark_master
    with preflight.checked(job, settings, master) as site:
        return run(job, settings, site)


def run(
    job: Job,
    settings: Settings,
    site: Site,
    *,
    stdout: IO[bytes] | None = None,
    watch: Callable[[list[StageProgress] | None], None] = lambda stages: None,
) -> Counters:
    """Write the result to `settings.output`, or else to `stdout`. The job is past its preflight."""
    with prepared(job, settings, site) as ready, ready.folder.staged():
        sc, plans = ready.sc, ready.plans
        counted = sc.accumulator({}, LastAttempt())
        blocks = stages.build(ready.source.rdd, plans, ship.ship_code(sc, ready.site), counted)
        group, stage_names = uuid.uuid4().hex, stages.stage_names(plans)

        def write() -> None:
            sc.setJobGroup(group, "sparkmr", interruptOnCancel=True)
            ready.folder.write(blocks)

        def report() -> None:
            watch(_progress(sc, group, stage_names))

        _interruptibly(write, meanwhile=report, cancel=lambda: sc.cancelJobGroup(group))
        report()
        watch(None)
        if stdout:
            ready.folder.copy_to(stdout, ready.scratch)
        else:
            ready.folder.publish()
        counts: Counts = Counter()
        for (_, takes, _), of_task in counted.value.items():
            counts.update(of_task)
            counts["Job Counters", f"Launched {'reduce' if takes == 'runs' else 'map'} tasks"] += 1
        return grouped(counts)


def transform(job: Job, source: Any, settings: Settings) -> RDD[tuple[Any, Any]]:
    rdd = source if isinstance(source, RDD) else source.rdd.map(lambda row: (None, row))
    sc = rdd.context
    for note in review(job, settings, from_pairs=True):
        log.warning(note)
    plans = plan_steps(job, settings.conf, "pairs", auto=sc.defaultParallelism, from_pairs=True)
    root = tempfile.mkdtemp(dir=sc._temp_dir)  # it must last as long as the context does
    site = bundle.gather(job, settings, root, portable=not is_local(sc.master))
    return stages.build(rdd, plans, ship.ship_code(sc, site), None)


def first_records(job: Job, settings: Settings, site: Site, count: int) -> list[Block]:
    """For a preview of input that only Hadoop can read."""
    with prepared(Job(Step(), input_format=job.input_format), settings, site) as ready:
        ship.ship_code(ready.sc, ready.site)
        wanted = 5  # messages, which is one block
        while True:
            messages = _interruptibly(partial(ready.source.rdd.take, wanted))
            blocks = simulation.first_records(ready.plans[0], unpack(messages), count + 1)
            if len(messages) < wanted or sum(map(len, blocks)) > count:
                return simulation.first_records(ready.plans[0], blocks, count)
            wanted *= 4


@contextlib.contextmanager
def prepared(job: Job, settings: Settings, site: Site) -> Iterator[Prepared]:
    with failures.translated(settings), contextlib.ExitStack() as stack:
        scratch, kind = os.path.dirname(site.root), output_kind(settings.conf)
        stack.enter_context(site.importable())
        first, *_ = plans = plan_steps(job, settings.conf, kind)
        for plan in plans:
            stages.pickled(plan)
        settings = preflight.spooled(settings, scratch)

        # Off the main thread, PySpark leaves the handling of Ctrl-C alone.
        sc = _interruptibly(lambda: stack.enter_context(session.session(settings, scratch)))
        ship.ship_jars(sc, site)
        conf = input.job_conf(sc, settings)
        site = bundle.gather_remote(
            site, settings, lambda uri, to: _copy(sc, conf, uri, f"file:{to}")
        )
        ship.ship_jars(sc, site)

        # Where executors run elsewhere, temporary data must be on the shared file system.
        default_fs = conf.get("fs.defaultFS")
        temporary, inputs = f"file:{scratch}", list(settings.inputs)
        if not on_this_machine(sc.master) and paths.local_path("", default_fs) is None:
            temporary = stack.enter_context(_shared_folder(sc, conf))
            for index, path in enumerate(inputs):
                if path in settings.uploads:
                    _copy(sc, conf, path, uploaded := f"{temporary}/stdin-{index}")
                    inputs[index] = uploaded
        uris = paths.resolve(inputs, default_fs)
        target = settings.output or f"{temporary}/output"
        if (local := paths.local_path(target, default_fs)) is not None:
            target = paths.as_uri(os.path.realpath(local))
        folder = output.Folder(sc, conf, target, settings.overwrite)
        folder.check(uris)

        cores = _cores(sc)
        source = input.read(sc, conf, uris, first, cores)
        folder.check({split.file for task in source.tasks for split in task})
        facts = {
            names.INPUT: ",".join(uris)[:100_000],
            names.OUTPUT: folder.uri,
            "mapreduce.job.id": f"job_{time.time_ns() // 1_000_000}_0001",
            "mapreduce.job.maps": sum(map(len, source.tasks)),
        }
        auto = splits.auto_reducers(source.size, cores)
        plans = plan_steps(job, Properties(names.DEFAULTS, settings.conf, facts), kind, auto=auto)
        folder.configure(plans[-1])
        default = names.REDUCERS not in settings.conf and job.steps[0].reducers is None
        if default and source.size > 128 << 20 and cores > 1:
            log.info("one reducer takes all of this input; -numReduceTasks auto would share it")
        yield Prepared(sc, plans, site, source, folder, scratch)


@contextlib.contextmanager
def _shared_folder(sc: SparkContext, conf: Any) -> Iterator[str]:
    """A private folder in the user's home on the cluster."""
    java: Any = sc._jvm
    hadoop = java.org.apache.hadoop.fs
    fs = hadoop.FileSystem.get(conf)
    folder = hadoop.Path(fs.getHomeDirectory(), f".sparkmr-{uuid.uuid4().hex[:12]}")
    fs.mkdirs(folder, hadoop.permission.FsPermission("700"))
    try:
        fs.deleteOnExit(folder)
        yield folder.toString()
    finally:
        fs.delete(folder, True)


def _copy(sc: SparkContext, conf: Any, source_uri: str, target_uri: str) -> None:
    java: Any = sc._jvm
    hadoop = java.org.apache.hadoop.fs
    source, target = hadoop.Path(source_uri), hadoop.Path(target_uri)
    if not source.getFileSystem(conf).exists(source):
        raise UsageError(f"{source_uri} is to be shipped, but does not exist")
    hadoop.FileUtil.copy(
        source.getFileSystem(conf), source, target.getFileSystem(conf), target, False, conf
    )


def _cores(sc: SparkContext) -> int:
    """On YARN, executors may still be starting, so count those that were asked for as well."""
    if on_this_machine(sc.master):
        return sc.defaultParallelism
    conf = sc.getConf()
    asked = int(conf.get("spark.executor.instances", "0")) * int(
        conf.get("spark.executor.cores", "1")
    )
    return max(sc.defaultParallelism, asked)


def _progress(sc: SparkContext, group: str, stage_names: list[str]) -> list[StageProgress]:
    tracker = sc.statusTracker()
    jobs = filter(None, map(tracker.getJobInfo, tracker.getJobIdsForGroup(group)))
    found = map(tracker.getStageInfo, sorted(id for job in jobs for id in job.stageIds))
    return [
        StageProgress(name, stage.numCompletedTasks, stage.numTasks)
        for name, stage in zip(stage_names, found)
        if stage
    ]


def _interruptibly(
    work: Callable[[], T],
    meanwhile: Callable[[], None] = lambda: None,
    cancel: Callable[[], None] = lambda: None,
) -> T:
    """Do `work` on another thread. On Ctrl-C, cancel it, and let it end before cleaning up."""
    future: Future[T] = Future()

    def perform() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=perform, daemon=True).start()
    try:
        while not wait([future], 0.25).done:
            meanwhile()
    except KeyboardInterrupt:
        deadline = time.monotonic() + 15
        while not future.done() and time.monotonic() < deadline:
            cancel()
            wait([future], 0.1)
        raise
    return future.result()
