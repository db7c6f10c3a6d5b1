"""Executing a plan on Spark. Only this package and a feature's on_spark.py import pyspark.

Start at run.py.
"""
