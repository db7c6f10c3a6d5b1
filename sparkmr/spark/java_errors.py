"""Turn Py4J's exceptions, with their pages of Java frames, into one short SparkmrError."""

import contextlib
import re
from collections.abc import Iterator

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark.errors import PySparkException

from sparkmr.errors import SPILLS, JobError, SparkmrError, UsageError, disk_full, record_too_large
from sparkmr.hadoop import codecs, kerberos
from sparkmr.spark.worker.failures import TaskFailed

# The errors of BlockReader.java and Sources.java.
_READ_FAILURE = re.compile(r"sparkmr cannot read <(.*)>")
_RECORD_TOO_LARGE = re.compile(r"record over (\d+) bytes(?: at (byte \d+))?")
_WRITE_FAILURE = re.compile(r"sparkmr cannot write <(.*)>")  # From SideFile.java.

_DISK_FULL = re.compile(r"No space left on device|Dis[kc] quota exceeded")
_HDFS_QUOTA = re.compile(r"QuotaExceededException.*? (/.*?) is exceeded")
_HADOOPS_FRAME = re.compile(r"^\s+at org\.apache\.hadoop\.fs\.", re.MULTILINE)

_PYTHON_ERROR_LINE = re.compile(r"^[\w.]+(?:Error|Exception): .*", re.MULTILINE)


@contextlib.contextmanager
def translated(writing_to: str | None = None) -> Iterator[None]:
    """Raise a SparkmrError in place of Py4J's. The JVM must outlive the block.

    `writing_to` is the URI that the block has Hadoop write to. Java's error for a full disk names
    no file.
    """
    try:
        yield
    except (Py4JJavaError, PySparkException) as error:
        report = str(error).strip()
        short = TaskFailed.find_in(report) or _out_of_space(report, writing_to)
        short = short or _describe(error, report)
        short.detail = short.detail or report
        raise short from None
    except (Py4JError, ConnectionError) as error:
        raise JobError(
            "Spark's JVM stopped in the middle of the job",
            hint="the system kills a process this way when memory runs out",
            detail=repr(error),
        ) from error


def root_cause(error: Py4JJavaError) -> tuple[str, str]:
    """Return the innermost Java exception's class, and the first line of its message."""
    cause = error.java_exception
    while cause.getCause() is not None:
        cause = cause.getCause()
    message = (cause.getMessage() or "").strip().split("\n")[0]
    return cause.getClass().getSimpleName(), message[:400]


def lacks_s3a(report: str) -> UsageError | None:
    """Return the error for a path on S3, if the report says that the classes for it are missing."""
    if re.search(r'No FileSystem for scheme "s3n?"', report):
        return UsageError("Hadoop has no file system for s3://", hint="write s3a://BUCKET/PATH")
    if not re.search(r"ClassNotFoundException: .*(s3a\.S3AFileSystem|amazon)", report):
        return None
    return UsageError(
        "s3a:// needs the jar hadoop-aws and the AWS SDK, which PySpark does not bring",
        hint="give -D spark.jars.packages=org.apache.hadoop:hadoop-aws:VERSION,\n"
        "with the version of Hadoop that `sparkmr version` prints",
    )


def _out_of_space(report: str, writing_to: str | None) -> JobError | None:
    """Return the error for a full disk or for a quota on HDFS, if the report is about one."""
    if quota := _HDFS_QUOTA.search(report):
        return JobError(
            f"the quota of {quota[1]} is used up",
            hint="free some space there, or ask the cluster's administrator for a larger quota",
        )
    if not _DISK_FULL.search(report):
        return None
    if side_file := _WRITE_FAILURE.search(report):
        return disk_full(side_file[1].removeprefix("file:"))
    if _HADOOPS_FRAME.search(report):
        return disk_full(writing_to and writing_to.removeprefix("file:"))
    return disk_full(SPILLS)  # Spark writes its own files without Hadoop.


def _describe(error: Py4JJavaError | PySparkException, report: str) -> SparkmrError:
    """Return the error for a failure that did not come from our own Python in a task."""
    if "spark.driver.maxResultSize" in report:
        return JobError(
            "the result is too large to collect",
            hint="write the result to a folder with run, or raise spark.driver.maxResultSize",
        )
    if isinstance(error, PySparkException):  # With a SparkSession, some of Java's errors are these.
        first_line = report.split("\n")[0]
        return JobError(f"Spark failed: {first_line:.400}")
    kind, message = root_cause(error)
    if kerberos.lacks_ticket(report) and "Job aborted" not in report:
        return kerberos.no_ticket()
    if kerberos.lacks_ticket(report):
        return JobError(
            "a task has no token for a file system that uses Kerberos",
            hint="name each other file system in -D spark.kerberos.access.hadoopFileSystems=URI",
        )
    if no_jars := lacks_s3a(report):
        return no_jars
    if "OutOfMemoryError" in report:
        return JobError("the JVM ran out of memory", hint="raise -D spark.driver.memory=SIZE")
    if reading := _READ_FAILURE.search(report):
        return _read_error(reading[1].removeprefix("file:"), message or kind, report)
    if "Python worker exited unexpectedly" in report or "ExecutorLostFailure" in report:
        return JobError(
            "a worker was killed, or crashed, in the middle of a task",
            hint="the usual cause is memory: look for code that holds all its records",
        )
    if kind == "PythonException" and (lines := _PYTHON_ERROR_LINE.findall(report)):
        return JobError(f"a worker failed: {lines[-1][:400]}")
    return JobError(f"Spark failed: {kind}: {message}")


def _read_error(file: str, reason: str, report: str) -> JobError:
    if too_large := _RECORD_TOO_LARGE.search(report):
        return record_too_large(int(too_large[1]), file=file, position=too_large[2])
    # A codec that lacks its native library fails on a file that is fine.
    if file.endswith(codecs.SUFFIXES) and "native" not in reason and "shorter" not in reason:
        return JobError(f"the archive is truncated or corrupt: {reason}", file=file)
    return JobError(f"cannot read the input: {reason}", file=file)
