"""A job's files on Spark: its input, its output and its checkpoint, on any Hadoop file system."""
