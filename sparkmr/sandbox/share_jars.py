"""The jars under a sandbox's share/hadoop, which stand in for those of a Hadoop installation.

The jars hold no classes. Each jar's manifest names all of Spark's jars, including Hadoop's, so any
one jar is enough for `javac -cp`.
"""

import zipfile
from pathlib import Path

from sparkmr.spark.launch.installation import hadoop_version, spark_home

_JARS = (
    "client/hadoop-client-api",
    "common/hadoop-common",
    "common/lib/hadoop-annotations",
    "hdfs/hadoop-hdfs",
    "hdfs/hadoop-hdfs-client",
    "mapreduce/hadoop-mapreduce-client-common",
    "mapreduce/hadoop-mapreduce-client-core",
    "mapreduce/hadoop-mapreduce-client-jobclient",
    "tools/lib/hadoop-streaming",
    "yarn/hadoop-yarn-api",
)
_MARK = b"A stand-in for Hadoop"
"""How the zip comment of each of these jars starts. A jar without that comment is the user's."""

_MANIFEST_WIDTH = 70  # A line of a manifest may have 72 bytes, and the next goes on after a blank.


def write_share_jars(share: Path) -> None:
    """Write the jars in place of any earlier version's, since scripts expect one of each."""
    manifest = _manifest()
    for name in _JARS:
        for earlier in share.glob(f"{name}-*.jar"):
            if _is_stand_in(earlier):
                earlier.unlink()
        jar = share / f"{name}-{hadoop_version()}.jar"
        if not jar.exists():
            jar.parent.mkdir(parents=True, exist_ok=True)
            with zipfile.ZipFile(jar, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr("META-INF/MANIFEST.MF", manifest)
                archive.comment = _MARK + b"'s jar of this name, made by `sparkmr sandbox`."


def _manifest() -> str:
    jars = sorted((spark_home() / "jars").absolute().glob("*.jar"))
    entry = "Class-Path: " + " ".join(jar.as_uri() for jar in jars)
    lines = [entry[at : at + _MANIFEST_WIDTH] for at in range(0, len(entry), _MANIFEST_WIDTH)]
    return "Manifest-Version: 1.0\n" + "\n ".join(lines) + "\n"


def _is_stand_in(jar: Path) -> bool:
    try:
        with zipfile.ZipFile(jar) as archive:
            return archive.comment.startswith(_MARK)
    except (OSError, zipfile.BadZipFile):
        return False
