#!/usr/bin/env python3
"""Word, tab, count in, sorted; one total a word out. It also serves as the combiner."""

import sys
from itertools import groupby

records = (line.split("\t") for line in sys.stdin)
for word, group in groupby(records, key=lambda record: record[0]):
    sys.stdout.write(f"{word}\t{sum(int(count) for _, count in group)}\n")
