"""The adapter from MapReduce to Spark's stages. It imports no feature, and no pyspark.

A task is a function from an iterator to an iterator. Read the files in this order:

    step_plan.py                                a step, as its parts
    format.py, parts.py, map_run.py, output.py  what each part must do
    stages.py, step_stages.py, in_process.py    a step's list of stages, and running such a list
    map_task.py, reduce_task.py, task.py        the tasks, which call the parts
    blocks.py, sink.py, writer.py, spool.py     how records enter a task, and how they leave it
    python_map.py, code/, pairs.py              the plainest parts: Python code, and Python pairs
"""
