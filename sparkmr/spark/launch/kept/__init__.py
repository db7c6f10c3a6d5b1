"""The JVM that a local run leaves running, so that the next run need not start one.

    needs.py    what a JVM cannot change once it has started, and so whether a run can use it
    process.py  starting such a JVM, and ending it
    lending.py  lending the user's one JVM to one run at a time
    shell.py    running the sandbox's file shell in it

java/KeptJvm.java is the JVM's own side. Nothing here imports pyspark, which the shell does without.
"""
