"""Parquet and ORC, which Spark SQL reads and writes. No other job starts it, or imports this."""
