"""Find out which properties the user's code reads while a task runs."""

from collections.abc import Iterator, Mapping

EVERY_PROPERTY = "*"
"""The name that is noted if the code iterated over all of the properties."""

NAMES_READ: set[str] = set()
"""The properties that the user's code has read. Each task of a checkpointed job empties the set.

The set belongs to the process and not to a task, because a job's functions may hold the `conf` that
`job(conf)` got.
"""


class WatchedProperties(Mapping[str, str]):
    """The job's properties as the user's code gets them. Each lookup is noted in NAMES_READ."""

    def __init__(self, properties: Mapping[str, str]) -> None:
        self._properties = properties

    def __getitem__(self, name: str) -> str:
        NAMES_READ.add(name)  # Finding that a property is not set is a reading too.
        return self._properties[name]

    def __iter__(self) -> Iterator[str]:
        NAMES_READ.add(EVERY_PROPERTY)
        return iter(self._properties)

    def __len__(self) -> int:
        return len(self._properties)
