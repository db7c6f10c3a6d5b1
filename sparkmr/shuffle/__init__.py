"""The shuffles. Spark carries blocks of bytes, or merges buckets of partial results.

    the part                 a map task fills    which sends      and the next task reads
    ObjectRuns               object_buffer.py    object_runs.py   merge.py, object_reader.py
    BucketShuffle            object_buffer.py    buckets.py       buckets.py, after partials.py
    LineRuns, in streaming/  line_buffer.py      runs.py          merge.py, line_reader.py

keys.py says how objects are sorted and partitioned. Plain records wait in plain_batch.py, travel as
columns.py packs them, and are worked on by in_bulk.py.
"""
