"""PySpark's worker daemon for local runs, with a quicker start.

Spark puts pyspark.zip first on the path. It holds no compiled files, so every worker compiles
PySpark anew, and reads the index of the zip and of a large jar again before each task.
"""

import gc
import importlib
import io
import sys

if __name__ == "__main__":
    for entry in [entry for entry in sys.path if entry.endswith((".zip", ".jar"))]:
        sys.path.remove(entry)
        sys.path_importer_cache.pop(entry, None)
    for module in ("pyspark.worker", "sparkmr.spark.tasks"):  # once, before workers are forked
        importlib.import_module(module)
    gc.freeze()
    # Tasks open their own. This one gets only the broken pipes of workers whose task has failed.
    sys.stderr = io.StringIO()
    importlib.import_module("pyspark.daemon").manager()
