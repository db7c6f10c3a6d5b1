"""Count words: sparkmr run wordcount -input jobs/samples/books"""

from collections.abc import Iterator

from sparkmr import Job, Step


def words(offset: int, line: str) -> Iterator[tuple[str, int]]:
    for word in line.split():
        yield word, 1


job = Job(Step(map=words, reduce="sum"))
