"""Give the user's objects and classes a state that no earlier record has touched."""

import contextlib
import copy
from collections.abc import Iterator, MutableMapping, MutableSequence, MutableSet
from typing import Any

from sparkmr.snapshot import parts_of_object


def copy_of(code: Any) -> Any:
    """Return a deep copy of an object that the user gave as code, or of a class's attribute."""
    # Spark's broadcast variables and accumulators are meant to be shared, and cannot be copied.
    shared = {id(part): part for part in parts_of_object(code) if _is_sparks_own(part)}
    return copy.deepcopy(code, memo=shared)


@contextlib.contextmanager
def class_attributes_put_back(code: Any) -> Iterator[None]:
    """Undo what the block does to the attributes of a class, or of an object's class.

    For example, after `seen = set()` in a class's body, `self.seen.add(line)` would outlast the
    instance. This matters under `simulate`, and for a class of an installed package, because the
    class is then not loaded again for each split.
    """
    kind = code if isinstance(code, type) else type(getattr(code, "__self__", code))
    before = {base: _own_attributes(base) for base in kind.__mro__}
    for base, attributes in before.items():
        for name, value in attributes.items():
            if isinstance(value, MutableMapping | MutableSequence | MutableSet):
                with contextlib.suppress(TypeError):  # A table of modules or locks stays shared.
                    setattr(base, name, copy_of(value))
    try:
        yield
    finally:
        for base, attributes in before.items():
            _put_back(base, attributes)


def _put_back(kind: type, attributes: dict[str, Any]) -> None:
    now = _own_attributes(kind)
    for name in now.keys() - attributes.keys():
        delattr(kind, name)
    for name, value in attributes.items():
        if name not in now or now[name] is not value:
            setattr(kind, name, value)


def _own_attributes(kind: type) -> dict[str, Any]:
    """Return what a class's body has set, without Python's own names such as `__annotations__`."""
    return {name: value for name, value in vars(kind).items() if not name.startswith("__")}


def _is_sparks_own(value: Any) -> bool:
    kind = type(value)
    return kind.__module__.startswith("pyspark.") and kind.__name__ in ("Broadcast", "Accumulator")
