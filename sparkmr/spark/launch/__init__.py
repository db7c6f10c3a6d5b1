"""Starting Spark's JVM, which is always done by the program spark-submit.

command_line.py builds its options and environment. gateway.py runs it to get a JVM that this
process drives, and submit.py runs it with the whole job, for a driver in another process.
kept/ has the JVM that local runs share, and workers.py starts their Python workers.
"""
