"""Streaming wordcount's reducer."""

import sys
from itertools import groupby
from operator import itemgetter

pairs = (line.split("\t") for line in sys.stdin)
for word, group in groupby(pairs, itemgetter(0)):
    sys.stdout.write(f"{word}\t{sum(int(count) for _, count in group)}\n")
