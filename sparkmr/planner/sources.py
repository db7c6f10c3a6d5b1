"""A job's sources: the one that -input gives, or several with names."""

from collections.abc import Collection, Mapping, Sequence

from sparkmr.errors import UsageError
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.settings.value_types import Source
from sparkmr.step import Step

JobFormat = str | Mapping[str, str] | None
"""A Job's `input_format`: one for all of its sources, or one for each source's name."""

_HOW_TO_NAME = "give -source NAME=FORMAT:PATH for each name or, in Python, a dict of inputs by name"


def input_paths(settings: Settings) -> tuple[str, ...]:
    """Return the paths of all of the job's sources."""
    return tuple(path for source in _given(settings) for path in source.paths)


def plan_sources(settings: Settings, steps: Sequence[Step], job_format: JobFormat) -> list[Source]:
    """Return the job's sources in order, each with its format's name, or raise UsageError."""
    sources = _given(settings)
    if any(source.format for source in sources):
        for setting in (table.INPUT, table.INPUT_FORMAT, table.INPUT_READER):
            if settings.is_given(setting):
                raise UsageError(
                    f"-source and -{setting.flag} cannot both be given",
                    hint="give each input with its own format, as -source NAME=FORMAT:PATH",
                )
    names = {source.name for source in sources}
    _check_maps(steps, names)
    if isinstance(job_format, Mapping):
        _refuse_unknown_names("input_format", job_format, names)

    def format_of(source: Source) -> str | None:
        jobs = job_format.get(str(source.name)) if isinstance(job_format, Mapping) else job_format
        return source.format or settings.get(table.INPUT_FORMAT) or jobs

    return [source._replace(format=format_of(source)) for source in sources]


def _given(settings: Settings) -> Sequence[Source]:
    return settings.all(table.SOURCE) or [Source(paths=settings.all(table.INPUT))]


def _check_maps(steps: Sequence[Step], names: Collection[str | None]) -> None:
    """Refuse a dict of maps that does not have exactly the names of the sources."""
    for number, step in enumerate(steps, 1):
        for maps in (each.map for each in step.with_side_steps if isinstance(each.map, Mapping)):
            if number > 1:
                raise UsageError(
                    "only the first step has sources, and so a dict of maps", step=number
                )
            _refuse_unknown_names("map", maps, names)
            if missing := sorted(str(name) for name in names if name not in maps):
                raise UsageError(
                    f"the dict of maps has no map for the source {missing[0]}",
                    hint=f"to pass its records on as they are, give {{{missing[0]!r}: None}}",
                )


def _refuse_unknown_names(
    what: str, by_name: Collection[str], names: Collection[str | None]
) -> None:
    if None in names:
        raise UsageError(f"the job's {what} is a dict, and the input has no name", _HOW_TO_NAME)
    for name in by_name:
        if name not in names:
            raise UsageError(
                f"the job's {what} names {name!r}, which is not a source",
                hint=f"the sources are {', '.join(sorted(map(str, names)))}",
            )
