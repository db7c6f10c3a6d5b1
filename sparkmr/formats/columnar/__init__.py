"""Parquet and ORC. The planner chooses from columnar_format.py, and Spark SQL does the work."""
