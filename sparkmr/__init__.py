"""MapReduce without the ceremony, on PySpark."""

from sparkmr.errors import JobError, SparkmrError, UsageError
from sparkmr.job import Job
from sparkmr.step import Command, Context, Step

__version__ = "0.2.0"
__all__ = ["Command", "Context", "Job", "JobError", "SparkmrError", "Step", "UsageError"]
