"""Wordcount in plain Python on all cores, with no Spark: the limit for any tool in Python."""

import os
from collections import Counter
from multiprocessing import Pool
from pathlib import Path


def count_words(files: list[Path]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for file in files:
        with file.open() as text:
            while lines := text.readlines(16_000):  # So few words stay in the processor's cache.
                counts.update("".join(lines).split())
    return counts


if __name__ == "__main__":
    files = sorted(Path("input").iterdir())
    cores = os.cpu_count() or 1
    with Pool(cores) as pool:
        total, *others = pool.map(count_words, [files[n::cores] for n in range(cores)])
    for counts in others:
        total.update(counts)
    os.mkdir("output")
    with open("output/part-00000", "w") as output:
        output.writelines(f"{word}\t{count}\n" for word, count in sorted(total.items()))
