"""MapReduce without the ceremony, on PySpark."""

import os

# On YARN this package is in ./sparkmr.zip, and a task imports more of it from another folder.
# This must come before the imports below, since each subpackage takes its place from it.
__path__[:] = map(os.path.abspath, __path__)

from sparkmr.errors import JobError, SparkmrError, UsageError
from sparkmr.job import Job
from sparkmr.step import Command, Context, Step

__version__ = "0.2.0"
__all__ = ["Command", "Context", "Job", "JobError", "SparkmrError", "Step", "UsageError"]
