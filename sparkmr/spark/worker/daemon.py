"""The process that forks PySpark's workers in a local run. It starts sooner than PySpark's own.

Spark puts pyspark.zip first on the path. That holds no compiled files, so every worker would
compile PySpark anew, and read the index of the zip and of a large jar again before each task.
"""

import gc
import importlib
import io
import sys


def main() -> None:
    for archive in [entry for entry in sys.path if entry.endswith((".zip", ".jar"))]:
        sys.path.remove(archive)
        sys.path_importer_cache.pop(archive, None)

    # Only now does pyspark come from its folder. It is imported once, before workers are forked.
    from sparkmr.spark import internals

    serve_workers = internals.import_worker()
    importlib.import_module("sparkmr.spark.worker.task_function")
    gc.freeze()  # Otherwise each worker's collector would copy the memory that they all share.

    # Tasks open standard error anew. This one would only get the broken pipes of failed tasks.
    sys.stderr = io.StringIO()
    serve_workers()


if __name__ == "__main__":
    main()
