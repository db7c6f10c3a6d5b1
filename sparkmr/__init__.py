"""MapReduce without the ceremony, on PySpark."""

from sparkmr.errors import JobError, SparkmrError, UsageError
from sparkmr.job import Command, Context, Job, Step

__version__ = "0.1.0"
__all__ = ["Command", "Context", "Job", "JobError", "SparkmrError", "Step", "UsageError"]
