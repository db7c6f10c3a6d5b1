"""MapReduce without the ceremony, on PySpark."""

import importlib
import os

# On YARN this package is in ./sparkmr.zip. The path is made absolute, because a task imports
# further modules after it has changed its working folder.
__path__[:] = map(os.path.abspath, __path__)

__version__ = "0.3.0"
__all__ = ["Command", "Context", "Job", "JobError", "SparkmrError", "Step", "UsageError"]

_MODULE_OF = {
    "Command": "sparkmr.step",
    "Context": "sparkmr.step",
    "Job": "sparkmr.job",
    "JobError": "sparkmr.errors",
    "SparkmrError": "sparkmr.errors",
    "Step": "sparkmr.step",
    "UsageError": "sparkmr.errors",
}

TYPE_CHECKING = False  # Type checkers know this name, and importing `typing` takes time.
if TYPE_CHECKING:
    from sparkmr.errors import JobError, SparkmrError, UsageError
    from sparkmr.job import Job
    from sparkmr.step import Command, Context, Step
else:

    def __getattr__(name: str) -> object:
        """Import a public name at its first use, so that `hdfs dfs` need not import the planner."""
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'sparkmr' has no attribute {name!r}")
        return getattr(importlib.import_module(_MODULE_OF[name]), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
