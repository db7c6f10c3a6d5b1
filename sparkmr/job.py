"""Job, whose methods are the Python API. Each method makes a plan, and has it executed.

PySpark is imported inside the methods, so that defining or simulating a job does not load it.
"""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from sparkmr.bad_records.limit import FIRST_BAD_RECORDS
from sparkmr.combiner_check import check_combiners
from sparkmr.counters import Counters
from sparkmr.errors import SparkmrError, UsageError, short_repr
from sparkmr.insight.bottleneck import ADVICE
from sparkmr.insight.profile import print_profile
from sparkmr.insight.report import reporting, reporting_unread_settings
from sparkmr.job_input import GivenInput, as_paths, read_input
from sparkmr.job_warnings import SKIPPED_INPUT, WORTH_CHECKING
from sparkmr.plan.job_plan import Plan
from sparkmr.planner.make_plan import Purpose, make_plan
from sparkmr.planner.sources import JobFormat
from sparkmr.planner.watching import report_file
from sparkmr.preview.phases import preview
from sparkmr.settings import table
from sparkmr.settings.defaults import site_defaults
from sparkmr.settings.precedence import Settings
from sparkmr.settings.setting import Setting
from sparkmr.settings.value_types import PATH_LIST
from sparkmr.shipping.gather import gather, scratch_folder
from sparkmr.simulate import Result, simulate
from sparkmr.spark.outcome import Outcome
from sparkmr.step import Step

if TYPE_CHECKING:
    from pyspark import RDD
    from pyspark.sql import DataFrame

    Frame = RDD[Any] | DataFrame
    OneInput = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | Frame
    Input = OneInput | Mapping[str, OneInput]

log = logging.getLogger("sparkmr")

Path = str | os.PathLike[str]
Conf = Mapping[str, object]
Records = Iterable[Any] | Mapping[str, Iterable[Any]]

_SETTING_OF: dict[str, Setting[Any]] = {
    "master": table.MASTER,
    "max_bad_records": table.MAX_BAD_RECORDS,
    "total_order": table.TOTAL_ORDER,
    "checkpoint": table.CHECKPOINT,
    "from_step": table.FROM_STEP,
    "trust_checkpoint": table.TRUST_CHECKPOINT,
    "report": table.REPORT,
    "profile": table.PROFILE,
    "output": table.OUTPUT,
    "overwrite": table.OVERWRITE,
    "output_format": table.OUTPUT_FORMAT,
    "output_columns": table.OUTPUT_COLUMNS,
    "output_by_key": table.OUTPUT_BY_KEY,
    "partition_by": table.PARTITION_BY,
    "overwrite_partitions": table.OVERWRITE_PARTITIONS,
    "compress": table.COMPRESSION,
    "files": table.FILES,
    "archives": table.ARCHIVES,
    "libjars": table.LIBJARS,
}
"""The flag that each argument of `run` stands for."""


@dataclass(frozen=True, init=False)
class Job:
    """Steps that run one after another, in one Spark application.

    Each method takes `conf`, a dict of the properties that -D would set. For several sources, the
    input and `input_format` may each be a dict by the source's name.
    """

    steps: tuple[Step, ...]
    input_format: JobFormat

    def __init__(self, *steps: Step, input_format: JobFormat = None) -> None:
        if not steps or not all(isinstance(step, Step) for step in steps):
            raise UsageError("a Job takes one Step or more", hint="Job(Step(map=..., reduce=...))")
        # A frozen dataclass can only be filled in this way.
        object.__setattr__(self, "steps", steps)
        object.__setattr__(self, "input_format", input_format)

    def run(
        self,
        input: Input,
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
        report: Path | None = None,
        profile: bool = False,
        overwrite: bool = False,
        output_format: str | None = None,
        output_columns: str | None = None,
        output_by_key: bool | None = None,
        partition_by: str | Iterable[str] | None = None,
        overwrite_partitions: bool = False,
        compress: str | None = None,
    ) -> Counters:
        """Run from files, an RDD of pairs or a DataFrame to a new folder. Return the counters.

        The job uses the active SparkContext if there is one. Otherwise the job starts Spark, and
        stops Spark at the end.
        """
        return self._run_on_spark("run", locals()).counters

    def collect(
        self,
        input: Input,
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
        report: Path | None = None,
        profile: bool = False,
    ) -> Result:
        """Run as `run` does, and return the pairs, with their `.counters`.

        All the pairs are held in this process's memory.
        """
        outcome = self._run_on_spark("collect", locals())
        return Result(outcome.pairs, outcome.counters)

    def preview(self, input: Input, n: int = 10, **options: Any) -> None:
        """Print what each phase emits for the first `n` records. The options are those of `run`."""
        if unknown := options.keys() - _SETTING_OF.keys() - {"conf"}:
            raise UsageError(
                f"preview has no option {min(unknown)}", hint="preview takes the options of run"
            )
        given = read_input(input, "preview", "files or RDDs")
        flags = _flags(given, options) | {table.PREVIEW: table.PREVIEW.parse(str(n), "n")}
        plan = self._plan(Settings(flags, site=site_defaults()), "run")
        _log_notes(plan)
        try:
            with scratch_folder() as scratch:
                preview(plan, gather(plan.manifest, scratch), scratch, given.held)
        except SparkmrError as error:
            raise error.with_traceback(None) from None

    def transform(
        self, source: Frame | Mapping[str, Frame], *, conf: Conf | None = None
    ) -> RDD[tuple[Any, Any]]:
        """Lazily turn (key, value) pairs, or a DataFrame's rows as values, into pairs."""
        given = read_input(source, "transform", "RDDs")
        from sparkmr.spark.transform import transform

        master = given.held[0].context.master
        plan = self._plan(Settings(_flags(given, {"conf": conf, "master": master})), "stages")
        if any(each.mapper.sends_side_files for each in plan.steps[0].inputs):
            raise UsageError("transform has nowhere to keep or count bad records", hint="use run")
        _log_notes(plan)
        return transform(plan, given.held)

    def simulate(self, records: Records, *, conf: Conf | None = None) -> Result:
        """Run on a file's lines, or on (key, value) pairs, in this process and with no JVM."""
        given = read_input(records, "simulate", "records")
        return simulate(self._plan_for_this_process(given, conf), given.held)

    def check_combiner(self, records: Records, *, conf: Conf | None = None) -> None:
        """Raise JobError unless running each combiner 0, 1 or several times gives one result."""
        given = read_input(records, "check_combiner", "records")
        check_combiners(self._plan_for_this_process(given, conf), given.held)

    def _plan(self, settings: Settings, purpose: Purpose) -> Plan:
        return make_plan(self.steps, self.input_format, settings, purpose=purpose)

    def _plan_for_this_process(self, given: GivenInput, conf: Conf | None) -> Plan:
        return self._plan(Settings(_flags(given, {"conf": conf, "master": "local"})), "stages")

    def _run_on_spark(self, method: Literal["run", "collect"], arguments: Conf) -> Outcome:
        """Plan and run the job. `arguments` are those of the method, by name."""
        from sparkmr.spark.context import running_spark_properties
        from sparkmr.spark.run import run

        report = as_paths([arguments["report"]], "report")[0] if arguments["report"] else None
        with reporting_unread_settings(report):
            given = read_input(arguments["input"], method, "files or RDDs")
            flags = _flags(given, arguments)
            if method == "run" and flags.get(table.OUTPUT, "-") == "-":
                hint = "for a folder named -, write ./-"
                raise UsageError("run writes a folder, not standard output", hint=hint)
            spark_properties = running_spark_properties()
            settings = Settings(flags, spark_submit=spark_properties, site=site_defaults())
        try:
            with (
                reporting(report_file(settings), settings.secrets.hide) as reported,
                scratch_folder() as scratch,
            ):
                plan = self._plan(settings, method)
                _log_notes(plan)
                outcome = run(plan, gather(plan.manifest, scratch), scratch, rdds=given.held)
                reported.outcome = outcome
        except SparkmrError as error:
            # The message says where the job failed. The driver's own frames would only bury it.
            raise error.with_traceback(None) from None
        _log_warnings(outcome.counters)
        if advice := outcome.findings.get(ADVICE):
            log.warning(settings.secrets.hide(advice))
        print_profile(outcome.findings)
        return outcome


def _flags(given: GivenInput, arguments: Mapping[str, Any]) -> dict[Setting[Any], Any]:
    """Return the flags that a method's arguments stand for. An argument of None is not given."""
    conf = arguments.get("conf") or {}
    if not isinstance(conf, Mapping):
        raise UsageError(
            f"conf is {short_repr(conf, 60)}, not a dict", hint='write conf={"name": "value"}'
        )
    flags: dict[Setting[Any], Any] = {table.SOURCE: given.sources, table.DEFINE: list(conf.items())}
    for name, setting in _SETTING_OF.items():
        if (value := arguments.get(name)) is None:
            continue
        if setting.takes == "nothing" and isinstance(value, str):  # "false" would count as true.
            raise UsageError(f"{name} is True or False, and not the text {value!r}")
        if setting.type is PATH_LIST:
            value = [as_paths(value, name)]
        elif setting in (table.OUTPUT, table.CHECKPOINT, table.REPORT):
            (value,) = as_paths([value], name)
        elif setting is table.PARTITION_BY and not isinstance(value, str):
            value = ",".join(value)
        flags[setting] = value
    return flags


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
