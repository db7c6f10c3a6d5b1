"""Compile our Java with the Janino that Spark brings, so that no JDK is needed."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from py4j.java_gateway import JavaGateway

from sparkmr.spark.launch import installation


def compile_jar(java: Any, sources: Sequence[str], jar: Path) -> None:
    """Compile the sources in order, into a new jar. `java` is Py4J's view of a JVM."""
    class_loader = java.java.lang.Thread.currentThread().getContextClassLoader()
    with zipfile.ZipFile(jar, "w") as archive:
        for source in sources:
            compiler = java.org.codehaus.janino.SimpleCompiler()
            compiler.setParentClassLoader(class_loader)
            compiler.setTargetVersion(8)
            compiler.cook(source)
            for name, bytecode in compiler.getBytecodes().items():
                archive.writestr(name.replace(".", "/") + ".class", bytes(bytecode))
            class_loader = compiler.getClassLoader()  # The next file may use this one's classes.


def compile_in_new_jvm(sources: Sequence[str], jar: Path) -> None:
    """Compile in a JVM that has Spark's jars, but runs no Spark."""
    installation.check_java_version()
    jars = installation.spark_home() / "jars"
    gateway = JavaGateway.launch_gateway(
        jarpath=str(next(jars.glob("py4j-*.jar"))),
        classpath=f"{jars}/*",
        java_path=installation.find_java(),
        die_on_exit=True,
        enable_auth=True,
    )
    try:
        compile_jar(gateway.jvm, sources, jar)
    finally:
        gateway.shutdown()
        gateway.java_process.kill()
        gateway.java_process.stdin.close()
