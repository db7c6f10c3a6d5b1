#!/usr/bin/env python3
"""Stage one. A station's readings in, in any order; its mean for each month out."""

import sys
from collections import defaultdict
from decimal import ROUND_HALF_EVEN, Decimal
from itertools import groupby

print("StationID_StationName_Month\tAverage CO Concentration")
records = (line.rstrip("\n").split("\t") for line in sys.stdin)
for station, group in groupby(records, key=lambda record: record[0]):
    months = defaultdict(list)
    latest = ("", "")
    for _, year_month, name, reading in group:
        months[year_month].append(Decimal(reading))
        if name:
            latest = max(latest, (year_month, name))
    for year_month, readings in sorted(months.items()):
        year, month = year_month.split("-")
        mean = sum(readings, Decimal()) / len(readings)
        shown = mean.quantize(Decimal("0.01"), ROUND_HALF_EVEN)
        print(f"{int(station)}_{latest[1]}_{month}/{year}\t{shown:z}")
