"""Job, whose methods are the Python API. Each makes a plan, and hands it to what executes it.

PySpark is imported inside the methods, so that defining or simulating a job does not load it.
"""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sparkmr.bad_records.limit import FIRST_BAD_RECORDS
from sparkmr.bad_records.mapper import PassingOverMapper
from sparkmr.combiner_check import check_combiners
from sparkmr.counters import Counters
from sparkmr.errors import SparkmrError, UsageError
from sparkmr.job_warnings import SKIPPED_INPUT, WORTH_CHECKING
from sparkmr.plan.job_plan import Plan, Source
from sparkmr.planner.make_plan import make_plan
from sparkmr.settings import table
from sparkmr.settings.defaults import site_defaults
from sparkmr.settings.precedence import Flags, Settings
from sparkmr.settings.setting import Setting
from sparkmr.shipping.gather import gather, scratch_folder
from sparkmr.simulate import Result, as_list, simulate, source_of
from sparkmr.spark.outcome import Outcome
from sparkmr.step import Step

if TYPE_CHECKING:
    from pyspark import RDD
    from pyspark.sql import DataFrame

log = logging.getLogger("sparkmr")

Path = str | os.PathLike[str]
Conf = Mapping[str, object]


@dataclass(frozen=True, init=False)
class Job:
    """Steps that run one after another, in one Spark application.

    Each method takes `conf`, a dict of the properties that -D would set.
    """

    steps: tuple[Step, ...]
    input_format: str | None

    def __init__(self, *steps: Step, input_format: str | None = None) -> None:
        if not steps or not all(isinstance(step, Step) for step in steps):
            raise UsageError("a Job takes one Step or more", hint="Job(Step(map=..., reduce=...))")
        # A frozen dataclass can only be filled in this way.
        object.__setattr__(self, "steps", steps)
        object.__setattr__(self, "input_format", input_format)

    def run(
        self,
        input: Path | Iterable[Path],
        output: Path,
        *,
        conf: Conf | None = None,
        master: str | None = None,
        files: Iterable[Path] = (),
        archives: Iterable[Path] = (),
        libjars: Iterable[Path] = (),
        max_bad_records: int | str | None = None,
        total_order: bool | None = None,
        checkpoint: Path | None = None,
        from_step: int | None = None,
        trust_checkpoint: bool = False,
        overwrite: bool = False,
        output_format: str | None = None,
        output_columns: str | None = None,
        output_by_key: bool | None = None,
    ) -> Counters:
        """Run from files to a new folder, and return the counters.

        It uses the active SparkContext if there is one. Otherwise it starts Spark, and stops it.
        """
        if os.fspath(output) == "-":
            raise UsageError("run writes a folder, not standard output", hint="write ./- for one")
        flags = _flags(conf, master) | _run_flags(
            input, files, archives, libjars, max_bad_records, total_order, checkpoint, from_step
        )
        flags[table.TRUST_CHECKPOINT] = trust_checkpoint
        flags[table.OUTPUT] = os.fspath(output)
        flags[table.OVERWRITE] = overwrite
        flags[table.OUTPUT_FORMAT] = output_format
        flags[table.OUTPUT_COLUMNS] = output_columns
        flags[table.OUTPUT_BY_KEY] = output_by_key
        return self._run_on_spark(flags, collects=False).counters

    def collect(
        self,
        input: Path | Iterable[Path],
        *,
        conf: Conf | None = None,
        master: str | None = None,
        files: Iterable[Path] = (),
        archives: Iterable[Path] = (),
        libjars: Iterable[Path] = (),
        max_bad_records: int | str | None = None,
        total_order: bool | None = None,
        checkpoint: Path | None = None,
        from_step: int | None = None,
        trust_checkpoint: bool = False,
    ) -> Result:
        """Run from files as `run` does, and return the pairs, with their `.counters`.

        They are all held in this process's memory.
        """
        flags = _flags(conf, master) | _run_flags(
            input, files, archives, libjars, max_bad_records, total_order, checkpoint, from_step
        )
        flags[table.TRUST_CHECKPOINT] = trust_checkpoint
        outcome = self._run_on_spark(flags, collects=True)
        return Result(outcome.pairs, outcome.counters)

    def transform(
        self, source: RDD[Any] | DataFrame, *, conf: Conf | None = None
    ) -> RDD[tuple[Any, Any]]:
        """Lazily turn (key, value) pairs, or a DataFrame's rows as values, into pairs."""
        from sparkmr.spark.transform import as_pairs, transform

        pairs = as_pairs(source)
        plan = self._plan(Settings(_flags(conf, pairs.context.master)), "pairs")
        if isinstance(plan.steps[0].input.mapper, PassingOverMapper):
            raise UsageError("transform has nowhere to keep or count bad records", hint="use run")
        _log_notes(plan)
        return transform(plan, pairs)

    def simulate(self, records: Iterable[Any], *, conf: Conf | None = None) -> Result:
        """Run on a file's lines, or on (key, value) pairs, in this process and with no JVM."""
        records = as_list(records)
        return simulate(self._plan(Settings(_flags(conf, "local")), source_of(records)), records)

    def check_combiner(self, records: Iterable[Any], *, conf: Conf | None = None) -> None:
        """Raise JobError unless running each combiner 0, 1 or several times gives one result."""
        records = as_list(records)
        check_combiners(self._plan(Settings(_flags(conf, "local")), source_of(records)), records)

    def _plan(self, settings: Settings, source: Source, collects: bool = False) -> Plan:
        return make_plan(self.steps, self.input_format, settings, source=source, collects=collects)

    def _run_on_spark(self, flags: Flags, collects: bool) -> Outcome:
        """Plan and run the job. A flag whose value is None counts as not given."""
        from sparkmr.spark.context import running_spark_properties
        from sparkmr.spark.run import run

        given = {setting: value for setting, value in flags.items() if value is not None}
        settings = Settings(given, spark_submit=running_spark_properties(), site=site_defaults())
        plan = self._plan(settings, "files", collects)
        _log_notes(plan)
        try:
            with scratch_folder() as scratch:
                outcome = run(plan, gather(plan.manifest, scratch), scratch)
        except SparkmrError as error:
            # The message says where the job failed. The driver's own frames would only bury it.
            raise error.with_traceback(None) from None
        _log_warnings(outcome.counters)
        return outcome


def _run_flags(
    input: Path | Iterable[Path],
    files: Iterable[Path],
    archives: Iterable[Path],
    libjars: Iterable[Path],
    max_bad_records: int | str | None,
    total_order: bool | None,
    checkpoint: Path | None,
    from_step: int | None,
) -> dict[Setting[Any], Any]:
    """Return the flags for the arguments that `run` and `collect` share."""
    return {
        table.INPUT: _paths(input),
        table.FILES: [_paths(files)],
        table.ARCHIVES: [_paths(archives)],
        table.LIBJARS: [_paths(libjars)],
        table.MAX_BAD_RECORDS: max_bad_records,
        table.TOTAL_ORDER: total_order,
        table.CHECKPOINT: None if checkpoint is None else os.fspath(checkpoint),
        table.FROM_STEP: from_step,
    }


def _flags(conf: Conf | None, master: str | None) -> dict[Setting[Any], Any]:
    """Return the flags that these two arguments stand for."""
    flags: dict[Setting[Any], Any] = {table.DEFINE: list((conf or {}).items())}
    if master:
        flags[table.MASTER] = master
    return flags


def _paths(given: Path | Iterable[Path]) -> tuple[str, ...]:
    if isinstance(given, str | os.PathLike):
        given = [given]
    return tuple(os.fspath(path) for path in given)


def _log_notes(plan: Plan) -> None:
    for note in plan.notes:
        log.warning(note)


def _log_warnings(counters: Counters) -> None:
    """Log what the command's summary would show as skipped, or as worth checking."""
    for group in (SKIPPED_INPUT.name, WORTH_CHECKING.name):
        for name, amount in counters.get(group, {}).items():
            log.warning(f"{group}: {name}: {amount:,}")
    for description in counters.get(FIRST_BAD_RECORDS.name, {}):
        log.warning(f"A bad record: {description}")
