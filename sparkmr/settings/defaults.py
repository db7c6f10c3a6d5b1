"""The two weakest layers of settings: the site's defaults, and ours."""

from pathlib import Path

from sparkmr import masters
from sparkmr.conf_files import (
    conf_properties,
    hadoop_conf_dir,
    parse_properties,
    spark_defaults_file,
)
from sparkmr.errors import UsageError
from sparkmr.hadoop.properties import Properties, read_xml
from sparkmr.redaction import SENSITIVE_KEYS
from sparkmr.settings import table


def our_defaults(master: str) -> dict[str, str]:
    """Return the Spark properties in conf/ that suit this master."""
    if not masters.on_this_machine(master):
        return conf_properties("yarn.properties")
    defaults = conf_properties("local.properties")
    if not masters.is_local(master):
        del defaults["spark.authenticate"]  # Separate executors cannot learn a generated secret.
    return defaults


def site_defaults(properties_file: str | None = None) -> dict[str, str]:
    """Return the site's defaults as Spark properties: spark-defaults.conf, and its file system.

    `properties_file` is what spark-submit's option of that name puts in that file's place.
    """
    defaults = hadoop_site_defaults()
    if file := properties_file or spark_defaults_file():
        try:
            defaults |= parse_properties(Path(file).read_text(errors="replace"))
        except OSError as error:
            raise UsageError(f"cannot read the properties in {file}: {error.strerror}") from None
    return {name: value for name, value in defaults.items() if name.startswith("spark.")}


def hadoop_site_defaults() -> dict[str, str]:
    """Return core-site.xml's default file system and names of secrets, as Spark properties."""
    folder = hadoop_conf_dir()
    if not folder or not Path(folder, "core-site.xml").exists():
        return {}
    core_site = Properties(table.NEW_NAMES).updated(read_xml(f"{folder}/core-site.xml"))
    names = ("fs.defaultFS", SENSITIVE_KEYS)
    return {f"spark.hadoop.{name}": core_site[name] for name in names if name in core_site}
