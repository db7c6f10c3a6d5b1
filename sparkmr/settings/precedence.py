"""The one order of precedence. From the strongest layer to the weakest:

1. flags
2. -D, where -jobconf beats -D, and -D beats -conf
3. spark-submit's options, or the properties of a Spark that is running already
4. the site's defaults
5. ours: the table's defaults, and the files in conf/

Within one layer, a Spark property beats the Hadoop property that would become it.
"""

from collections.abc import Mapping
from typing import Any, TypeVar

from sparkmr import masters
from sparkmr.hadoop.properties import Properties, property_text, read_xml
from sparkmr.redaction import Secrets, name_lists
from sparkmr.settings import table
from sparkmr.settings.defaults import our_defaults
from sparkmr.settings.setting import Setting

T = TypeVar("T")
Flags = Mapping[Setting[Any], Any]
"""The value of each flag that was given. A flag that repeats has a tuple of values."""

# The site's defaults describe its cluster. They must not send a job to the cluster unasked, or open
# a local run's ports to other machines.
_NEVER_FROM_SITE = ("spark.master",)
_ABOVE_SITE_ON_THIS_MACHINE = (
    "spark.driver.host",
    "spark.driver.bindAddress",
    "spark.authenticate",
)


class Settings:
    """Everything about a run but its code, in layers. The Python API passes flags too."""

    def __init__(
        self,
        flags: Flags,
        *,
        spark_submit: Mapping[str, str] | None = None,
        site: Mapping[str, str] | None = None,
    ) -> None:
        """`spark_submit` and `site` are layers 3 and 4, and hold Spark properties."""
        self.flags = flags
        self._from_flags = _flags_as_properties(flags)
        self._spark_submit = spark_submit or {}
        self._site = {
            name: text for name, text in (site or {}).items() if name not in _NEVER_FROM_SITE
        }

        layers = [read_xml(file) for file in self.all(table.CONF_FILE)]
        layers += [dict(self.all(table.DEFINE)), dict(self.all(table.JOBCONF))]
        secret_names = [name_lists(self._spark_submit), name_lists(self._site)]
        properties = Properties(table.NEW_NAMES, secret_names=secret_names)
        self.name_clashes: list[tuple[str, str]] = []
        """The old and new names to which one layer gives different values. The new name wins."""
        for layer in layers:
            properties = properties.updated(layer)
            self.name_clashes += _name_clashes(layer)
        self.properties = properties.updated(self._from_flags)
        """The job's own properties, which are the first two layers."""

        self.secrets = Secrets(self.properties, self._spark_submit, self._site)
        """The secrets in every layer, for filtering what is shown on this machine."""

        self._for_spark = _to_spark(self.properties) | _to_spark(self._from_flags)

    def get(self, setting: Setting[T]) -> T | None:
        """Return a setting's value from the strongest layer that has it, or None if none has."""
        if found := self.source(setting):
            given_as, text = found
            return setting.parse(text, given_as)
        if setting in self.flags:
            value: T = self.flags[setting]
            return value
        if setting.default is not None:
            return setting.parse(setting.default, "the default")
        return None

    def __getitem__(self, setting: Setting[T]) -> T:
        """Return the value of a setting that has a default."""
        value = self.get(setting)
        assert value is not None, f"{setting.name or setting.flag} has no default"
        return value

    def all(self, setting: Setting[T]) -> tuple[T, ...]:
        """Return every value of a flag that repeats, or else the one value of its property."""
        if setting in self.flags:
            return tuple(self.flags[setting])
        if setting.name and (value := self.get(setting)) is not None:
            return (value,)
        return ()

    def is_given(self, setting: Setting[Any]) -> bool:
        """Tell whether any layer but sparkmr's own defaults has the setting."""
        return setting in self.flags or self.source(setting) is not None

    def source(self, setting: Setting[Any]) -> tuple[str, str] | None:
        """Return the name and the text of the strongest property for a setting, if there is one."""
        if setting.name is None:
            return None
        # Spark hands Hadoop any property that has this prefix.
        names = [f"spark.hadoop.{name}" for name in (setting.name, *setting.old_names)]
        names.append(setting.name)
        if setting.spark and not setting.to_spark:
            names.insert(0, setting.spark.format(name=setting.name))
        # A property of Spark's own may have been set through the Hadoop one that becomes it.
        from_user = self._for_spark if setting.name.startswith("spark.") else self.properties
        for layer in (self._from_flags, from_user, self._spark_submit, self._site):
            for name in names:
                if name in layer:
                    return name, layer[name]
        return None

    def spark_value(self, name: str) -> str | None:
        """Return the value that a Spark property has in the first four layers."""
        for layer in (self._for_spark, self._spark_submit, self._site):
            if name in layer:
                return layer[name]
        return None

    def is_from_user(self, name: str) -> bool:
        """Tell whether one of the first three layers sets a Spark property."""
        return name in self._for_spark or name in self._spark_submit

    def for_spark(self, master: str) -> tuple[dict[str, str], dict[str, str]]:
        """Return the Spark properties that beat layers 3 and 4, and the ones that lose to them.

        Spark reads those two layers by itself.
        """
        below = our_defaults(master) | _to_spark(table.TRANSLATED_DEFAULTS)
        above = {}
        if masters.on_this_machine(master):
            for name in _ABOVE_SITE_ON_THIS_MACHINE:
                if name in below and name not in self._spark_submit:
                    above[name] = below[name]
        return above | self._for_spark, below


def _name_clashes(layer: Mapping[str, object]) -> list[tuple[str, str]]:
    clashes = []
    for name, value in layer.items():
        new_name = table.NEW_NAMES.get(name, name)
        if new_name in layer and property_text(layer[new_name]) != property_text(value):
            clashes.append((name, new_name))
    return clashes


def _flags_as_properties(flags: Flags) -> dict[str, str]:
    """Return the properties that the flags stand for. A property's own flag beats `implies`."""
    implied: dict[str, str] = {}
    named: dict[str, str] = {}
    for setting, value in flags.items():
        if setting.implies:
            implied |= setting.implies(value)
        if setting.name and setting.takes in ("nothing", "one"):
            named[setting.name] = property_text(value)
    return implied | named


def _to_spark(properties: Mapping[str, str]) -> dict[str, str]:
    """Return the Spark properties among these, and those that the Hadoop ones become."""
    translated: dict[str, Any] = {}
    for name, text in properties.items():
        row = table.find(name)
        if row and row.spark:
            value = row.parse(text, name)
            if row.to_spark:
                value = row.to_spark(value)
            spark_name = row.spark.format(name=name)
            translated[spark_name] = max(value, translated.get(spark_name, value))
    result = {name: property_text(value) for name, value in translated.items()}
    return result | {name: text for name, text in properties.items() if name.startswith("spark.")}
