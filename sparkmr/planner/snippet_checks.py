"""What the plan decides about a step's snippets, and the certain mistakes that it refuses."""

from sparkmr.errors import UsageError, short_repr
from sparkmr.snippets import analysis
from sparkmr.snippets.compiler import compile_snippet
from sparkmr.snippets.values_reads import line_of_second_read
from sparkmr.step import Snippet, Step


def check_snippets(step: Step, has_reducers: bool) -> None:
    """Raise UsageError for a snippet that is not valid, or that cannot do what it says."""
    for code in step.all_code:
        if isinstance(code, Snippet):
            compile_snippet(code, step.setup)
    if step.setup and analysis.emits_at_once(step.setup):
        raise UsageError(
            "-setup cannot emit: it runs at the start of every map task and reduce task",
            hint="emit a header for the first key in -reduce, or emit in -cleanup",
        )
    for code in (step.combine, step.reduce):
        if isinstance(code, Snippet) and (line := line_of_second_read(code)):
            raise UsageError(
                f"{code.flag} reads `values` twice, and the second time it is empty (line {line})",
                hint="`values` is an iterator: start with `values = list(values)`",
            )
    if has_reducers:
        _refuse_idle_code(step)
    if step.setup and has_reducers:
        _refuse_reading_map_state(step, step.setup)


def cleanup_runs_in_map(step: Step, has_reducers: bool) -> bool:
    """Tell whether -cleanup runs in the map tasks. Otherwise it runs in the reduce tasks."""
    if not has_reducers:
        return True
    only_map_can_gather = isinstance(step.map, Snippet) and not isinstance(step.reduce, Snippet)
    return step.setup is not None and only_map_can_gather


def combiner_shares_state(step: Step) -> bool:
    """Tell whether -combine and the map use the same variable of -setup, which the map may fill."""
    if step.setup is None or not isinstance(step.combine, Snippet):
        return False
    shared = analysis.variables_defined(step.setup) & analysis.names_read(step.combine, step.setup)
    map_side = [code for code in (step.map, step.cleanup) if isinstance(code, Snippet)]
    return any(shared & analysis.names_read(code, step.setup) for code in map_side)


def _refuse_idle_code(step: Step) -> None:
    """Refuse a -reduce or a -combine that would only drop every record."""
    if step.cleanup:  # Even `-reduce pass` then has an effect: it puts -cleanup in the reducer.
        return
    for code in (step.combine, step.reduce):
        if isinstance(code, Snippet) and analysis.does_nothing(code, step.setup):
            raise UsageError(
                f"{code.flag} {short_repr(code.text)} emits nothing, and has no other effect",
                hint="write `yield key, sum(values)`, or the stock reducer `sum` alone.\n"
                'A field that is named key or values needs quotes, as in sum("values")',
            )


def _refuse_reading_map_state(step: Step, setup: Snippet) -> None:
    """Refuse code in the reduce tasks that reads a variable which only the map tasks fill."""
    map_side = [code for code in (step.map, step.combine) if isinstance(code, Snippet)]
    reduce_side = [step.reduce] if isinstance(step.reduce, Snippet) else []
    if step.cleanup and not cleanup_runs_in_map(step, has_reducers=True):
        reduce_side.append(step.cleanup)

    still_blank = analysis.blank_variables(setup)
    for reader in reduce_side:
        still_blank -= analysis.names_changed(reader, setup)
        for writer in map_side:
            filled = analysis.names_changed(writer, setup)
            if unseen := still_blank & filled & analysis.names_read(reader, setup):
                raise UsageError(
                    f"{reader.flag} cannot see what {writer.flag} does to `{min(unseen)}`: "
                    "they run in different tasks",
                    hint="emit the value with the records, or count with context.counter",
                )
