"""Python objects as keys: which ones are allowed, how they sort, and how they are hashed."""

import contextlib
import copy
import math
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from itertools import chain, repeat
from numbers import Number
from operator import mod
from types import FunctionType, NoneType
from typing import Any
from zlib import crc32

from sparkmr.errors import JobError
from sparkmr.hadoop.key_fields import hadoop_hash
from sparkmr.hadoop.record_text import encode, to_text
from sparkmr.shuffle.key_rules import KeyRules
from sparkmr.snapshot import IMMUTABLE_TYPES


def check_key(key: Any) -> None:
    """Raise JobError unless the key can be grouped and put in order."""
    if isinstance(key, tuple):
        for item in key:
            if type(item) is not str and type(item) is not int:
                check_key(item)
        return
    name = type(key).__name__
    if isinstance(key, list | set | frozenset | dict | bytearray):
        raise JobError(f"a {name} cannot be a key: {key!r:.80}", hint="use a tuple")
    if key != key:
        raise JobError("NaN cannot be a key, since it equals nothing", hint="use None")
    if type(key) not in IMMUTABLE_TYPES and not _compares_by_value(key):
        raise JobError(
            f"a {name} cannot be a key: it cannot be grouped and ordered",
            hint="give its class __eq__, __hash__ and __lt__, or use a tuple",
        )


def _compares_by_value(key: Any) -> bool:
    try:
        return key in {copy.deepcopy(key)} and not key < key
    except TypeError:
        return False


def sort_key(key: Any) -> Any:
    """Return what a key is sorted by: None first, text by its UTF-8 bytes, tuples item by item."""
    if isinstance(key, str):
        return 1, encode(key).decode("latin-1")
    if isinstance(key, tuple | list):
        return 1, tuple(map(sort_key, key))
    if key != key:
        raise JobError("NaN cannot be put in order", hint="use None")
    return (0,) if key is None else (1, key)


def choose_sort_key(rules: KeyRules, needed: bool) -> Callable[[Any], Any] | None:
    """Return the `key` argument for sorting keys or, under sort_values, (key, value) pairs."""
    comparator = rules.comparator
    if comparator is None:
        return sort_key if needed else None

    def by_comparator(item: Any) -> Any:
        key = item[0] if rules.sort_values else item
        # Keys that the comparator calls equal must still not be mingled.
        return comparator.sort_key(key_text(key)), sort_key(item)

    return by_comparator


def key_text(key: Any) -> bytes:
    """Return the text that Hadoop's partitioners and comparator see. Equal keys give the same."""
    if isinstance(key, tuple):
        return b"\t".join(map(key_text, key))
    if isinstance(key, Number):  # 1, 1.0 and True are one key.
        number: Any = key
        is_whole = math.isfinite(number) and number == int(number)
        return encode(str(int(number) if is_whole else float(number)))
    if type(key) not in IMMUTABLE_TYPES and not isinstance(key, str):
        raise JobError(
            f"a {type(key).__name__} cannot be a key under Hadoop's partitioners or comparator",
            hint="those classes work on text, so use text, numbers or tuples of them",
        )
    return encode(to_text(key))


def holds_only(allowed: set[Any], items: Collection[Any]) -> bool:
    """Tell whether every item has one of these types, or is a tuple of such items."""
    types = set(map(type, items))
    if not types <= allowed | {tuple}:
        return False
    return tuple not in types or holds_only(allowed, list(chain(*_instances(tuple, items, types))))


def needs_sort_key(keys: Collection[Any]) -> bool:
    """Tell whether these keys need `sort_key`, or sort the same by Python's much faster `<`."""
    types = set(map(type, keys))
    if NoneType in types:
        return True
    try:
        "".join(_instances(str, keys, types)).encode()
    except UnicodeEncodeError:  # Some text holds bytes that were not UTF-8.
        return True
    if any(number != number for number in _instances(float, keys, types)):
        return True
    items = list(chain.from_iterable(_instances(tuple | list, keys, types)))
    return bool(items) and needs_sort_key(items)


def _instances(base: Any, keys: Collection[Any], types: set[type]) -> Collection[Any]:
    """Return the keys that are instances of `base`. Knowing their `types` mostly spares a loop."""
    wanted = {kind for kind in types if issubclass(kind, base)}
    if not wanted:
        return ()
    if wanted == types:
        return keys
    return [key for key in keys if type(key) in wanted]


@contextlib.contextmanager
def sorting(values_too: bool) -> Iterator[None]:
    """Turn the TypeError of a failed comparison inside the block into a JobError."""
    try:
        yield
    except TypeError as error:
        what = "keys or values" if values_too else "keys"
        raise JobError(
            f"the {what} cannot be put in order: {error}",
            hint=f"use one type, such as text or numbers, for all {what},\n"
            "and at each index of a tuple. A CSV cell is text, even if it holds a number",
            phase="shuffle",
        ) from None


def sample_for_first_reducer(rules: KeyRules, keys: list[Any]) -> list[Any]:
    """Return one key of each type for `check_kinds`, or none if the sort checks the kinds anyway.

    Text among numbers is an error, even if no single reducer gets both kinds.
    """
    if rules.reducers == 1 or rules.comparator:
        return []
    return list(dict(zip(map(type, keys), keys)).values())


def check_kinds(sample: list[Any]) -> None:
    """Raise JobError unless these keys can be put in one order."""
    with sorting(values_too=False):
        sorted(sample, key=sort_key)


def partitions(rules: KeyRules, keys: list[Any], count: int) -> Iterable[int]:
    """Return each key's reducer, or its bucket if `count` is a multiple of the reducers."""
    if not rules.uses_hadoop_hash:
        return spread(keys, count)
    return (hadoop_hash(rules.partitioner, key_text(key)) % count for key in keys)


def spread(keys: list[Any], count: int) -> Iterable[int]:
    """Return which of `count` even shares each key belongs to."""
    hashes: Iterable[int] = map(stable_hash, keys)
    kinds = set(map(type, keys))
    if kinds == {int}:
        hashes = map(_hash_of_number, keys)
    elif kinds == {str}:
        with contextlib.suppress(UnicodeEncodeError):  # The same hashes, but quicker.
            hashes = list(map(crc32, map(str.encode, keys)))
    return map(mod, hashes, repeat(count))


def stable_hash(key: Any) -> int:
    """Return a hash that is the same in every process, which `hash` is not for text or None."""
    kind: Any = type(key)
    # A class that defines both of these in Python keeps its hash, even if it subclasses `str`.
    if type(kind.__eq__) is type(kind.__hash__) is FunctionType and not isinstance(key, Number):
        return _stable_hash_method(kind)(key)
    if isinstance(key, str):
        return crc32(encode(key))
    if isinstance(key, tuple):
        code = 0
        for item in key:
            code = (code * 1000003 + stable_hash(item)) & 0xFFFFFFFF
        return code
    if isinstance(key, bytes):
        return crc32(key)
    if isinstance(key, frozenset):
        return sum(map(stable_hash, key))
    if key is None or isinstance(key, type):
        return 0
    if isinstance(key, Number):
        return _hash_of_number(key)
    return _stable_hash_method(kind)(key)


def _hash_of_number(number: Any) -> int:
    # The bits are mixed, so that keys in steps of ten do not all go to one of ten reducers.
    return ((hash(number) * 0x9E3779B1) >> 16) & 0xFFFFFFFF


@cache
def _stable_hash_method(custom_class: Any) -> Callable[[Any], int]:
    """Return the class's own __hash__, changed so that `hash` inside it means `stable_hash`.

    Workers share a hash seed, but before Python 3.12 hash(None) is an address, which differs
    between machines. A dataclass with an empty field would be split over several reducers.
    """
    method = custom_class.__hash__
    if not isinstance(method, FunctionType):
        return hash
    names = {**method.__globals__, "hash": stable_hash}
    changed = FunctionType(method.__code__, names, None, method.__defaults__, method.__closure__)
    changed.__kwdefaults__ = method.__kwdefaults__
    return changed
