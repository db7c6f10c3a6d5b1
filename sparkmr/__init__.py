"""MapReduce without the ceremony, on PySpark."""

__version__ = "0.1.0"
