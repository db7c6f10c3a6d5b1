"""A job's files on Spark: its input and its output, on any Hadoop file system."""
