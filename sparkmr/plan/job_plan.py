"""Plan: a job and its settings, with every choice made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sparkmr.core.format import Format
from sparkmr.core.step_plan import StepPlan
from sparkmr.errors import UsageError
from sparkmr.hadoop.paths import temporary_name
from sparkmr.hadoop.properties import Properties
from sparkmr.plan.input_plan import InputPlan
from sparkmr.plan.output_plan import OutputPlan
from sparkmr.plan.pipeline import Pipeline
from sparkmr.plan.spark_plan import SparkPlan
from sparkmr.plan.watcher import Watcher
from sparkmr.shipping.manifest import Manifest
from sparkmr.step import Step


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A job that is ready to execute. listing.py adds the little that waits for the input."""

    inputs: tuple[InputPlan | None, ...]
    """The files of each source, or None for a source whose records the caller supplies."""
    steps: tuple[StepPlan, ...]
    output: OutputPlan | None
    """None if nothing runs on Spark, or if the caller's own Spark job takes the records."""
    pipeline: Pipeline
    manifest: Manifest
    spark: SparkPlan
    properties: Properties
    """The job's own properties, which a job's function gets. Their secrets are never printed."""
    notes: tuple[str, ...]
    """What to tell the user before the run."""
    preview: int | None
    """The number of records to show, in place of a run."""
    explain: bool
    counters_file: str | None = None
    watchers: tuple[Watcher, ...] = ()
    hidden_name: str = field(default_factory=temporary_name)
    """The start of the name of each of the run's temporary folders."""
    module_pickled_by_value: str | None = None
    """The module that defines `job(conf)`. Tasks must see the globals which that call has set."""

    @property
    def pipes(self) -> list[str]:
        """The inputs that have no size, such as `-`."""
        return [pipe for each in self.inputs if each for pipe in each.pipes]

    @property
    def steps_to_run(self) -> tuple[StepPlan, ...]:
        """The steps that have not run already."""
        return self.steps[self.pipeline.from_step - 1 :]

    @property
    def first_step(self) -> StepPlan:
        """The first step to run."""
        return self.steps_to_run[0]

    def with_properties(self, properties: Mapping[str, object]) -> "Plan":
        """Return the plan with more properties for the user's code to read."""

        def with_more(plan: StepPlan) -> StepPlan:
            return replace(plan, properties=plan.properties.updated(properties))

        return replace(self, steps=tuple(plan.change_each(with_more) for plan in self.steps))

    def with_input_formats(self, formats: Sequence[Format]) -> "Plan":
        """Return the plan with the sources' formats, as `Format.with_files` completed them."""

        def with_formats(plan: StepPlan) -> StepPlan:
            inputs = [replace(each, format=found) for each, found in zip(plan.inputs, formats)]
            return replace(plan, inputs=tuple(inputs))

        steps = list(self.steps)
        steps[0] = steps[0].change_each(with_formats)
        for input_format in formats:
            steps[-1] = replace(steps[-1], output=steps[-1].output.with_input(input_format))
        return replace(self, steps=tuple(steps))

    def without_code(self) -> "Plan":
        """Return the plan with empty steps, to send to a driver that loads the job again."""
        return self.with_code([Step() for _ in self.steps])

    def with_code(self, steps: Sequence[Step]) -> "Plan":
        """Return the plan with these steps' code put in."""
        if len(steps) != len(self.steps):
            raise UsageError(
                f"the job had {len(self.steps)} step(s) when it was submitted, "
                f"and {len(steps)} when the driver loaded it again",
                hint="choose the steps by the properties alone, which are the same in both places",
            )
        pairs = zip(self.steps, steps)
        return replace(self, steps=tuple(planned.with_code(step) for planned, step in pairs))
