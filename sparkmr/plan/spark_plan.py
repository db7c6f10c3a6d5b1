"""The plan of Spark itself: its master, how it is started, and the properties that it is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sparkmr.redaction import Secrets


class Translation(NamedTuple):
    """A setting and the Spark property that it became, each as `name=value`. -explain shows it."""

    given: str
    in_spark: str


@dataclass(frozen=True, kw_only=True)
class SparkPlan:
    master: str
    master_is_default: bool
    """Whether the user named no master. Any active SparkContext is then used."""
    submit_options: tuple[str, ...] | None
    """The user's own options for spark-submit, or None if the driver is this very process."""
    properties: Mapping[str, str]
    """The Spark properties that beat spark-submit's options and the site's defaults."""
    secrets: Secrets = field(compare=False)
    """What to take out of Spark's log before it is shown."""
    default_properties: Mapping[str, str]
    """sparkmr's own defaults, which every other source overrides."""
    hadoop_properties: Mapping[str, str]
    """The properties for the job's input, output and file systems."""
    yarn_tags: str | None
    """The user's YARN tags. sparkmr adds one more tag, by which it finds the application again."""
    default_fs: str | None
    """The file system of a path with no scheme, if it is known to be set."""
    task_memory: int | None
    """The megabytes of executor overhead that the user asked for each core."""
    user_sets_executor_memory: bool
    """If the user does not, the memory is the site's, and a part of it may become overhead."""
    java_options: str
    """The user's own options for the driver's JVM, as far as Spark's properties give them."""
    needs_conf_folder: bool
    """Whether -jt is given and HADOOP_CONF_DIR is not. Spark then needs a folder, even if empty."""
    environment: Mapping[str, str]
    verbose: bool
    keeps_jvm: bool
    """Whether the job's settings let it use the JVM that is kept between local runs."""
    translations: tuple[Translation, ...]
