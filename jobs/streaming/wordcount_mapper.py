#!/usr/bin/env python3
"""Lines of text in; word, tab, 1 out."""

import sys

for line in sys.stdin:
    for word in line.split():
        sys.stdout.write(f"{word}\t1\n")
