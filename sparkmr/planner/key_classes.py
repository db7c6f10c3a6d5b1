"""What stands in for the Java partitioner and comparator that a job names."""

from sparkmr.errors import UsageError
from sparkmr.hadoop.key_fields import KeyFields
from sparkmr.hadoop.mapred_lib import short_name
from sparkmr.hadoop.record_text import encode
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings


def choose_partitioner(settings: Settings) -> KeyFields | None:
    """Return the key fields to partition by, or None for the hash of the whole key."""
    name = settings.get(table.PARTITIONER)
    if name and short_name(name) == "TotalOrderPartitioner":
        raise UsageError(
            "TotalOrderPartitioner cannot run here",
            hint="give -totalOrder in its place, which needs no file of split points",
        )
    if name and settings[table.TOTAL_ORDER]:
        raise UsageError("-totalOrder and -partitioner cannot both choose each key's reducer")
    if not _is_key_field_class(name, "KeyFieldBasedPartitioner", default="HashPartitioner"):
        return None
    if (fields := settings[table.PARTITION_FIELDS]) > 0:
        return _key_fields(f"-k1,{fields}", settings)
    return _key_fields(settings.get(table.PARTITIONER_OPTIONS), settings)


def choose_comparator(settings: Settings) -> KeyFields | None:
    """Return the key fields to sort by, or None for the bytes of the whole key."""
    name = settings.get(table.COMPARATOR)
    default = "org.apache.hadoop.io.Text$Comparator"
    if not _is_key_field_class(name, "KeyFieldBasedComparator", default):
        return None
    return _key_fields(settings.get(table.COMPARATOR_OPTIONS), settings)


def _is_key_field_class(name: str | None, key_field_class: str, default: str) -> bool:
    """Tell whether `name` is the key-field class. Refuse any other class but the default."""
    if name is None or short_name(name) == default:
        return False
    if short_name(name) == key_field_class:
        return True
    raise UsageError(
        f"{name} cannot run here: no class or script of your own can partition or sort",
        hint=f"org.apache.hadoop.mapred.lib.{key_field_class} is built in",
    )


def _key_fields(options: str | None, settings: Settings) -> KeyFields:
    return KeyFields.parse(options or "", encode(settings[table.KEY_FIELD_SEPARATOR]))
