import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkmr.hadoop.splits import Split, in_input_order
from sparkmr.plan.packing import SplitRules, auto_reducers, pack, split_size
from tests.conftest import MB

DEFAULT = SplitRules(max_task_size=512 * MB)
LIKE_HADOOP = SplitRules(max_task_size=512 * MB, hadoop_split_size=128 * MB, largest_first=True)


def files(sizes):
    return [Split(f"{number:04}", 0, size, number) for number, size in enumerate(sizes)]


@given(st.lists(st.integers(0, 4 * MB)), st.integers(1, 8 * MB), st.integers(1, 16))
def test_packing_keeps_every_split_in_order_and_within_the_maximum(sizes, maximum, cores):
    tasks = pack(SplitRules(max_task_size=maximum), files(sizes), cores)
    assert [split for task in tasks for split in task] == files(sizes)
    assert all(len(task) == 1 or sum(split.length for split in task) <= maximum for task in tasks)


@pytest.mark.parametrize(
    ("sizes", "cores", "splits_per_task"),
    [
        ([100] * 4, 8, [4]),
        ([5000] * 2000, 2, [1000, 1000]),
        ([10 * MB] * 8, 4, [2, 2, 2, 2]),
        ([256 * MB] * 8, 2, [2, 2, 2, 2]),
    ],
)
def test_tasks_are_even_and_fill_the_cores_unless_the_input_is_tiny(sizes, cores, splits_per_task):
    assert list(map(len, pack(DEFAULT, files(sizes), cores))) == splits_per_task


def test_hadoops_splits_do_not_depend_on_the_cores_and_go_from_the_largest_down():
    assert {split_size(LIKE_HADOOP, 1024 * MB, cores) for cores in (1, 64)} == {128 * MB}
    (task,) = pack(LIKE_HADOOP, files([1, 3, 2, 3]), cores=1)
    assert [split.number for split in task] == [1, 3, 2, 0]


def test_our_splits_are_an_eighth_of_a_task_unless_packing_is_off():
    assert split_size(DEFAULT, 256 * MB, cores=2) == 16 * MB
    assert split_size(SplitRules(max_task_size=0), 128 * MB, cores=2) == 64 * MB


@pytest.mark.parametrize(
    ("size", "reducers"), [(0, 1), (9 * MB, 3), (1024 * MB, 4), (1025 * MB, 8)]
)
def test_auto_reducers_on_four_cores(size, reducers):
    assert auto_reducers(size, cores=4) == reducers


def test_splits_follow_the_inputs_as_given_and_a_folders_files_by_name():
    listed = [("/d/b", 5), ("/d/b", 0), ("/d/a", 0), ("/z", 0), ("/d/a", 0)]
    splits = [Split(uri, start, 5, number) for number, (uri, start) in enumerate(listed)]
    ordered = in_input_order(splits, ["/z", "/d", "/d/a"])
    assert [split.number for split in ordered] == [3, 2, 1, 0, 4]
