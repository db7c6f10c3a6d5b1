"""The daemon that forks PySpark's workers in a local run, and starts sooner than PySpark's.

Spark puts pyspark.zip first on the path. The zip holds no compiled files, so every worker would
compile PySpark again, and would read the index of the zip and of a large jar before each task.
"""

import contextlib
import gc
import importlib
import io
import os
import sys

from sparkmr.spark.worker import relay

PATH_VARIABLE = "SPARKMR_DRIVER_PATH"
"""The variable that lists where the driver found its packages. Any zip that it lists is kept."""


def main() -> None:
    """Serve the JVM that started this process or, with --await-relay FOLDER, the kept JVM."""
    listener = None
    if sys.argv[1:2] == ["--await-relay"]:
        listener = relay.listen(sys.argv[2])
        del sys.argv[1:]  # PySpark takes an argument for the name of the workers' module.
    from_driver = list(filter(None, os.environ.get(PATH_VARIABLE, "").split(os.pathsep)))
    folders = [entry for entry in sys.path if not entry.endswith((".zip", ".jar"))]
    sys.path[:] = dict.fromkeys([*from_driver, *folders])
    sys.path_importer_cache.clear()

    # From here on, `import pyspark` finds the driver's copy. PySpark is imported once, before
    # workers are forked.
    from sparkmr.spark import internals

    serve_workers = internals.import_worker()
    importlib.import_module("sparkmr.job")
    importlib.import_module("sparkmr.spark.worker.task_function")
    gc.freeze()  # Otherwise each worker's collector would copy the memory that they all share.

    # Tasks open standard error anew. This one would only get the broken pipes of failed tasks.
    sys.stderr = io.StringIO()
    with relay.fork_for_each_relay(listener) if listener else contextlib.nullcontext():
        try:
            serve_workers()
        finally:
            os._exit(0)  # The run waits for this, and Python's own cleaning up takes a while.


if __name__ == "__main__":
    main()
