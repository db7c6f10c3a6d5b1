"""Jobs for sparkmr's Python API."""

import sys
from collections.abc import Iterator

from records import STEPS

from sparkmr import Job, Step


def words(offset: int, line: str) -> Iterator[tuple[str, int]]:
    for word in line.split():
        yield word, 1


def rotate(word: str, count: int) -> Iterator[tuple[str, int]]:
    yield word[1:] + word[0], count


count = Step(map=words, reduce="sum")
JOBS = {
    "wordcount": Job(count),
    "ten-steps": Job(count, *[Step(map=rotate, reduce="sum")] * (STEPS - 1)),
}

if __name__ == "__main__":
    JOBS[sys.argv[1]].run("input", "output")
