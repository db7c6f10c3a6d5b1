"""The private names of Spark's JVM that the kept JVM needs too. This file imports no PySpark.

Each function takes `java`, which is Py4J's view of a JVM. internals.py has the other names.
"""

from pathlib import Path
from typing import Any


def delete_at_exit(java: Any, folder: str | Path) -> None:
    """Have the JVM delete a local folder when it exits, as it does if this process is killed."""
    hooks = java.org.apache.spark.util.ShutdownHookManager
    hooks.registerShutdownDeleteDir(java.java.io.File(str(folder)))


def add_jar(java: Any, jar: Path) -> None:
    """Let the driver and local tasks load a jar's classes."""
    application_class_loader(java).addURL(java.java.io.File(str(jar)).toURI().toURL())


def application_class_loader(java: Any) -> Any:
    """Return the class loader that spark-submit made, which the driver and local tasks both use.

    The calling thread may have a child of that loader, which tasks do not see. SQL's ADD JAR makes
    such a child, and so do notebooks. If spark-submit did not start the JVM, the result is the
    thread's own loader.
    """
    lang = java.java.lang
    mutable = lang.Class.forName("org.apache.spark.util.MutableURLClassLoader")
    loader = outermost = lang.Thread.currentThread().getContextClassLoader()
    while loader is not None:
        if mutable.isInstance(loader):
            outermost = loader
        loader = loader.getParent()
    return outermost
