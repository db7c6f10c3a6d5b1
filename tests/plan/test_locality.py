from itertools import chain
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkmr.hadoop.splits import Split
from sparkmr.plan.locality import best_hosts, keep_with_hosts
from sparkmr.plan.packing import SplitRules, pack
from tests.conftest import MB


def packed(count, size, hosts, replicas, cores):
    """Return the tasks for files that each lie on some of the hosts, at random."""
    random = Random(1)
    names = [f"host{n}" for n in range(hosts)]
    splits = [
        Split(f"{n:06}", 0, size, n, tuple(random.sample(names, replicas))) for n in range(count)
    ]
    return pack(SplitRules(max_task_size=512 * MB), splits, cores)


def local_share(tasks):
    local = [split for task in tasks for split in task if best_hosts(task)[0] in split.hosts]
    return len(local) / sum(map(len, tasks))


@pytest.mark.parametrize(
    ("count", "size", "hosts", "replicas", "cores"),
    [
        (60, MB, 3, 1, 3),
        (8000, 128 * MB, 100, 3, 400),
        (4000, 64 * MB, 20, 1, 80),
    ],
)
def test_nearly_all_is_read_locally(count, size, hosts, replicas, cores):
    before = packed(count, size, hosts, replicas, cores)
    after = keep_with_hosts(before)
    assert local_share(before) < 0.6 and local_share(after) >= 0.95


def test_the_tasks_for_very_many_small_files_are_bounded():
    tasks = keep_with_hosts(packed(20_000, MB, 10, 1, 8))
    assert len(tasks) <= 1000 + 40


def test_large_blocks_get_tasks_of_their_own_and_tiny_files_stay_packed():
    assert local_share(keep_with_hosts(packed(40, 128 * MB, 5, 1, 4))) == 1
    assert len(keep_with_hosts(packed(200, 4096, 5, 1, 4))) <= 4


def test_tasks_that_are_local_already_are_left_alone():
    tasks = packed(50, MB, hosts=3, replicas=3, cores=4)
    assert keep_with_hosts(tasks) == tasks


SPLITS = st.tuples(st.integers(0, 3 * MB), st.sets(st.sampled_from("abc")))


@given(st.lists(SPLITS, max_size=30), st.integers(1, 8))
def test_every_split_is_read_once_and_in_the_inputs_order(drawn, cores):
    splits = [Split(f"{n:02}", 0, size, n, tuple(sorted(on))) for n, (size, on) in enumerate(drawn)]
    tasks = keep_with_hosts(pack(SplitRules(max_task_size=6 * MB), splits, cores))
    assert [split.number for split in chain(*tasks)] == list(range(len(splits)))
    assert all(sum(split.length for split in task) <= 6 * MB for task in tasks)
