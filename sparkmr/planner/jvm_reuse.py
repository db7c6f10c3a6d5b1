"""Decide whether a job's settings let it use the JVM that is kept between local runs."""

import re
from collections.abc import Mapping
from itertools import chain

from sparkmr import masters
from sparkmr.conf_files import NEEDS_THE_CALLER
from sparkmr.planner.sources import input_paths
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings

# A new SparkContext is enough to change these properties. Spark reads many others only as its JVM
# starts.
_READ_BY_EACH_CONTEXT = re.compile(
    r"spark\.(master|app\.name|task\..*|speculation|python\.worker\.(reuse|memory)"
    r"|hadoop\.(?!hadoop\.security).*|executor\.memoryOverhead|yarn\.queue"
    r"|driver\.(host|bindAddress)|authenticate)"
)
# The client of an object store takes its keys from the JVM's variables.
_OTHER_FILE_SYSTEM = re.compile(r"\b(?!(file|hdfs):)[a-z][a-z0-9]*:/")


def keeps_jvm(settings: Settings, master: str, spark_properties: Mapping[str, str]) -> bool:
    """Tell whether the job can share a JVM with other jobs."""
    if not masters.is_local(master) or settings[table.JVM_REUSE] == 1:
        return False
    libraries = chain.from_iterable(settings.all(table.LIBJARS))
    brings_jars = not all(library.endswith((".py", ".zip", ".whl")) for library in libraries)
    if settings[table.VERBOSE] or settings.is_given(table.TOKEN_FILE) or brings_jars:
        return False  # A JVM's logging, its login and its classes last as long as it does.
    if not all(map(_READ_BY_EACH_CONTEXT.fullmatch, spark_properties)):
        return False
    paths = [
        *input_paths(settings),
        *(settings.get(row) for row in (table.OUTPUT, table.CHECKPOINT, table.DEFAULT_FS)),
        *(settings.all(row) for row in (table.FILES, table.ARCHIVES)),
    ]
    text = repr([paths, dict(settings.properties)])
    return not _OTHER_FILE_SYSTEM.search(text) and not NEEDS_THE_CALLER.search(text)
