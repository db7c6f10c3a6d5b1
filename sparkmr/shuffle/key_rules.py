"""Which reducer gets a key, and in which order a reducer gets its keys."""

from dataclasses import dataclass

from sparkmr.hadoop.key_fields import KeyFields


@dataclass(frozen=True, kw_only=True)
class KeyRules:
    reducers: int = 1
    partitioner: KeyFields | None = None
    uses_hadoop_hash: bool = False
    """Whether Python's keys, too, are given to reducers by Hadoop's hash of their text."""
    comparator: KeyFields | None = None
    sort_values: bool = False
    """Whether a shuffle of objects sorts each key's values. A stock reducer has no use for that."""
