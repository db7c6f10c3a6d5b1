"""Parquet and ORC, which pyarrow reads and writes.

The planner chooses from columnar_format.py, which imports pyarrow only when a file is read or
written. reading.py turns a split into rows, and writing.py turns the job's rows into files.
"""
