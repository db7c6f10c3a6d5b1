"""Find the Job that `sparkmr run` names, as a bundled job, FILE.py or MODULE, with its `:NAME`."""

import contextlib
import importlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from sparkmr.checkpoint.properties_read import WatchedProperties
from sparkmr.errors import UsageError, short_repr
from sparkmr.job import Job
from sparkmr.shipping.bundle import MODULE_FOLDER, Bundle
from sparkmr.shipping.modules import ModuleFile, copy_modules
from sparkmr.tracebacks import as_job_error

BUNDLED_JOBS = {"wordcount": "sparkmr.jobs.wordcount", "air-quality": "sparkmr.jobs.air_quality"}


class LoadedJob(NamedTuple):
    job: Job
    function_module: str | None = None
    """The module's name, if a function made the job and so may have changed its globals."""


def load_job(reference: str, properties: Mapping[str, str]) -> LoadedJob:
    """Import the job's module and return the job, or raise UsageError.

    In place of a job, the module may have a function that makes the job from the properties.
    """
    source, name = _split_reference(reference)
    with _loading(source):
        module = _import_file(source) if source.endswith(".py") else _import_name(source)
        job = getattr(module, name, None)
        if callable(job):
            return LoadedJob(_call(job, name, properties), function_module=module.__name__)
    if isinstance(job, Job):
        return LoadedJob(job)
    others = [other for other, value in vars(module).items() if isinstance(value, Job)]
    raise UsageError(
        f"{source} has no Job named {name}",
        hint=f"try {source}:{others[0]}" if others else "define job = Job(Step(...)) in it",
    )


def add_to_bundle(reference: str, bundle: Bundle) -> str:
    """Copy a job's file into the bundle. Return the reference that `load_from_bundle` takes."""
    source, name = _split_reference(reference)
    if not source.endswith(".py"):
        return reference
    file = Path(source).resolve()
    copy_modules([ModuleFile(file, file.parent)], bundle.path(MODULE_FOLDER))
    return f"{file.name}:{name}"


def load_from_bundle(reference: str, properties: Mapping[str, str], bundle: Bundle) -> Job:
    """Load a job on another machine. The bundle must be importable."""
    source, _ = _split_reference(reference)
    if source.endswith(".py"):
        reference = bundle.path(os.path.join(MODULE_FOLDER, reference))
    return load_job(reference, properties).job


def _split_reference(reference: str) -> tuple[str, str]:
    """Return the file or module, and the name of the job in it."""
    source, _, name = reference.rpartition(":")
    if source and name.isidentifier():
        return source, name
    return reference, "job"


def _call(function: Callable[..., object], name: str, properties: Mapping[str, str]) -> Job:
    example = f"def {name}(conf): return Job(Step(...))"
    try:
        inspect.signature(function).bind(properties)
    except TypeError:
        raise UsageError(f"{name} must take the job's properties alone", hint=example) from None
    job = function(WatchedProperties(properties))
    if not isinstance(job, Job):
        raise UsageError(f"{name} returned {short_repr(job)}, which is not a Job", hint=example)
    return job


@contextlib.contextmanager
def _loading(source: str) -> Iterator[None]:
    """Raise UsageError for whatever fails in a block that runs the job's file."""
    try:
        with contextlib.redirect_stdout(sys.stderr):  # Standard output is for the job's result.
            yield
    except UsageError:
        raise
    except SyntaxError as error:
        caret = " " * ((error.offset or 1) - 1) + "^"
        raise UsageError(
            f"{error.filename} is not valid Python: {error.msg} (line {error.lineno})",
            code=f"{(error.text or '').rstrip()}\n{caret}",
        ) from None
    except (Exception, SystemExit) as error:
        cause = as_job_error(error, None)
        message = f"cannot load {source}: {cause.message}"
        raise UsageError(message, hint=cause.hint, code=cause.code) from error


def _import_name(name: str) -> ModuleType:
    if name in BUNDLED_JOBS:
        return importlib.import_module(BUNDLED_JOBS[name])
    no_such_job = UsageError(
        f"there is no job {name}", hint=f"run {', '.join(BUNDLED_JOBS)}, FILE.py or MODULE"
    )
    if name.startswith("."):  # Python would take it for a relative import.
        raise no_such_job
    sys.path.append(os.getcwd())
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # The module exists, and something that it imports does not.
        raise no_such_job from None


def _import_file(file: str) -> ModuleType:
    """Import a file, as a module of the file's name if that is possible.

    Workers then import the module too, and so open their own files and connections.
    """
    path = Path(file).resolve()
    if not path.is_file():
        raise UsageError(f"the job's file {file} does not exist")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    importlib.invalidate_caches()
    found = None if "." in path.stem else importlib.util.find_spec(path.stem)
    if found and found.origin == str(path):
        return importlib.import_module(path.stem)
    return _run_unregistered(path)


def _run_unregistered(path: Path) -> ModuleType:
    """Run a file whose name is taken (statistics.py), or is no module's name (my.job.py).

    The module is left out of `sys.modules`, so that its functions are pickled by value.
    """
    spec = importlib.util.spec_from_file_location(path.name, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module  # A dataclass looks its module up while it is defined.
    try:
        spec.loader.exec_module(module)
    finally:
        del sys.modules[spec.name]
    return module
