"""Both ends of the shuffle. Spark carries blocks of bytes, or merges buckets of partial results.

                  a task fills        which sends       and the next task reads
Partial results   object_buffer.py    buckets.py        buckets.py, after partials.py has merged
Python objects    object_buffer.py    object_runs.py    merge.py, object_reader.py
Streaming lines   line_buffer.py      runs.py           merge.py, line_reader.py

keys.py says how objects are sorted and partitioned, and line_records.py how lines are.
"""
