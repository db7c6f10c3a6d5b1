from collections import Counter
from itertools import groupby
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from sparkmr.shuffle.key_sizes import KEYS_REPORTED, LARGEST_KEYS, KeySizes


@given(st.lists(st.integers(0, 20), min_size=1, max_size=80).map(sorted), st.integers(1, 30))
def test_the_largest_keys_do_not_depend_on_the_batches(keys, batch_size):
    task = SimpleNamespace(findings={})
    sizes = KeySizes(task)
    for start in range(0, len(keys), batch_size):
        groups = {key: len(list(same)) for key, same in groupby(keys[start : start + batch_size])}
        sizes.add(list(groups), list(groups.values()))
    sizes.report()
    expected = [(size, str(key)) for key, size in Counter(keys).most_common(KEYS_REPORTED)]
    assert task.findings[LARGEST_KEYS] == expected
