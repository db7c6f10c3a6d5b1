"""A SparkSession with our own settings, which leaves those of a caller's session alone."""

from collections.abc import Mapping

from pyspark import SparkContext
from pyspark.sql import SparkSession

_SETTINGS = {
    "spark.sql.caseSensitive": "true",  # So are the names in a dict.
    # ScanSplits.java knows the splits of these readers.
    "spark.sql.sources.useV1SourceList": "parquet,orc",
    # We give a list of files, which a Spark job with a task for each would only look up again.
    "spark.sql.sources.parallelPartitionDiscovery.threshold": str(2**31 - 1),
    # Spark has no type for the nanoseconds that pandas writes, and would refuse the file.
    "spark.sql.legacy.parquet.nanosAsLong": "true",
    # Other tools do not know Spark's older timestamps, or its older calendar.
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    "spark.sql.files.maxRecordsPerFile": "0",  # A task writes one part.
}


def as_options(hadoop_properties: Mapping[str, str]) -> dict[str, str]:
    """Return the options that give a reader or a writer these properties.

    A name with no dot is the job's own, and could be taken for an option such as `path`.
    """
    return {name: value for name, value in hadoop_properties.items() if "." in name}


def new_session(sc: SparkContext) -> SparkSession:
    session = SparkSession(sc).newSession()
    for name, value in _SETTINGS.items():
        session.conf.set(name, value)
    return session
