"""The line about what held a job back. The tasks' figures are given, so nothing is timed."""

from collections import Counter

import pytest

from sparkmr.core.results import TaskResult
from sparkmr.counters import FRAMEWORK
from sparkmr.hadoop.splits import Split
from sparkmr.insight.bottleneck import ADVICE, Bottleneck
from sparkmr.job_warnings import Warnings
from sparkmr.plan.listing import Listing
from sparkmr.plan.watcher import FinishedTasks
from sparkmr.shuffle.key_sizes import LARGEST_KEYS
from tests.conftest import plan_of

EVEN = [(10, 500), (10, 500)]


def advice(maps, reduces, *, cores=2, files=("a", "b"), flags=(), scale=1):
    """Each task is its seconds, its records and, for a reducer, the records of its largest key."""
    results = {}
    for phase, tasks in (("map", maps), ("reduce", reduces)):
        for index, (seconds, records, *of_key) in enumerate(tasks):
            counts = Counter({(FRAMEWORK, f"{phase.capitalize()} input records"): records})
            findings = {LARGEST_KEYS: [(size, "hot") for size in of_key]}
            results[1, phase, index] = TaskResult(
                "", counts, Warnings(), findings, [], seconds * scale
            )
    plan = plan_of(
        *flags, "-reduce", "yield key, 1", "-numReduceTasks", str(len(reduces)), source="lines"
    )
    splits = [[Split(uri=f"file:/{file}", start=0, length=100)] for file in files]
    listing = Listing(input_uris=[], map_tasks=splits, cores=cores)
    seconds = scale * (max(maps)[0] + max(reduces)[0])
    return Bottleneck().findings(FinishedTasks(plan, listing, results, seconds)).get(ADVICE)


def test_a_large_key():
    line = advice(EVEN, [(3, 155, 1), (3, 155, 1), (3, 155, 1), (11, 535, 380)])
    assert line.startswith("the key 'hot' had 38% of the shuffle's records; use a -combine")


def test_a_large_key_of_a_lone_reducer_names_both_remedies():
    line = advice(EVEN, [(20, 1000, 380)])
    assert "38%" in line
    assert "-numReduceTasks auto" in line


def test_a_lone_reducer():
    assert advice(EVEN, [(20, 1000, 3)]).startswith("one reducer worked for 20 s")


@pytest.mark.parametrize(
    ("file", "flags", "remedy"),
    [
        ("a.gz", [], "decompress it"),
        ("a", [], "divide the input"),
        ("a", ["-setup", "seen = []", "-map", "seen.append(1)"], "-setupPerTask"),
    ],
)
def test_a_task_that_read_most_of_the_input(file, flags, remedy):
    line = advice([(18, 900), (2, 100)], [(1, 5), (1, 5)], files=(file, "b"), flags=flags)
    assert line.startswith(f"one task read 90% of the input, in /{file}; ")
    assert remedy in line


def test_only_the_greatest_loss_is_named():
    assert advice([(18, 900), (2, 100)], [(40, 1000, 3)]).startswith("one reducer")


@pytest.mark.parametrize(
    ("reduces", "options"),
    [
        pytest.param([(10, 500, 3), (10, 500, 3)], {}, id="even"),
        pytest.param([(20, 1000, 380)], {"scale": 0.1}, id="short job"),
        pytest.param([(20, 1000, 3)], {"cores": 1}, id="no idle core"),
        pytest.param([(1, 1000, 900)], {}, id="quick reducer"),
    ],
)
def test_nothing_is_said(reduces, options):
    assert advice(EVEN, reduces, **options) is None
