"""Run random Streaming jobs on real Hadoop and on sparkmr, and print those that differ."""

import sys
from argparse import ArgumentParser
from collections import Counter
from contextlib import suppress
from functools import partial

from benchmarks.against_hadoop import generate
from benchmarks.against_hadoop.compare import HadoopFails, difference
from benchmarks.against_hadoop.job import Job
from benchmarks.against_hadoop.runners import Hadoop, real_hadoop, shared_spark
from benchmarks.against_hadoop.shrink import shrink
from benchmarks.hadoop import missing_tools
from benchmarks.process import scratch


def differs(hadoop: Hadoop, job: Job) -> bool:
    with suppress(HadoopFails):
        return difference(job, hadoop) is not None
    return False


def verdict(seed: int, hadoop: Hadoop, shrinking: bool) -> str:
    job = generate.job(seed)
    try:
        found = difference(job, hadoop)
    except HadoopFails:
        return "fail on Hadoop"
    if found is None:
        return "agree"
    if shrinking:
        job = shrink(job, partial(differs, hadoop))
        found = difference(job, hadoop)
    print(f"--seed {seed} --jobs 1\n{job}\n{found}\n", flush=True)
    return "differ"


def main() -> int:
    parser = ArgumentParser("python -m benchmarks.against_hadoop", description=__doc__)
    parser.add_argument("--jobs", type=int, default=100, help="how many (default: 100)")
    parser.add_argument("--seed", type=int, default=0, help="the first job's; the rest count up")
    parser.add_argument("--shrink", action="store_true", help="cut down each job that differs")
    options = parser.parse_args()
    if missing := missing_tools():
        parser.error(f"running Hadoop needs {' and '.join(missing)}")

    seeds = range(options.seed, options.seed + options.jobs)
    with scratch() as folder, real_hadoop(folder) as hadoop, shared_spark():
        tally = Counter(verdict(seed, hadoop, options.shrink) for seed in seeds)
    print(", ".join(f"{count} {outcome}" for outcome, count in sorted(tally.items())))
    return 0 if tally["agree"] and not tally["differ"] else 1


if __name__ == "__main__":
    sys.exit(main())
