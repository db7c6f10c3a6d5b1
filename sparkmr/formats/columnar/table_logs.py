"""Refuse the tables in which only a log says which files count.

Such a folder also holds files that were replaced, or never committed.
"""

from sparkmr.core.format import ListedFiles
from sparkmr.errors import UsageError
from sparkmr.hadoop import paths
from sparkmr.job_files import TABLE_LOGS


def refuse_table_with_log(files: ListedFiles) -> None:
    """Raise UsageError if any of the files lies in such a table, at any depth."""
    above = dict.fromkeys(folder.rstrip("/") for uri in files.uris for folder in paths.parents(uri))
    # There may be very many partitions, and none of them is a table's root.
    folders = [folder for folder in above if "=" not in folder.rpartition("/")[2]]
    logs = [f"{folder}/{name}" for folder in folders for name in TABLE_LOGS]
    if logs and (log := files.first_existing(logs)):
        root, _, name = log.rpartition("/")
        raise _refusal(root, TABLE_LOGS[name])

    for folder in folders:  # Iceberg keeps its files in data/, and its log beside that.
        root, _, name = folder.rpartition("/")
        if name not in ("data", "metadata") or not files.first_existing([f"{root}/metadata/"]):
            continue
        if any(".metadata.json" in entry for entry in files.names_in(f"{root}/metadata")):
            raise _refusal(root, "an Iceberg table")


def _refusal(root: str, kind: str) -> UsageError:
    return UsageError(
        f"{root.removeprefix('file:')} is {kind}, so only its log says which files count",
        hint="read the table with Spark, and give the DataFrame to Job.run.\n"
        "To read some of the files whatever the log says, copy them to another folder",
    )
