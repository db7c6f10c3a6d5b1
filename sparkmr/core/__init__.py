"""The adapter from MapReduce to Spark's stages. The core imports no feature, and no pyspark.

A task is a function from an iterator to an iterator. Read the files in this order:

    step_plan.py                                a step, as its parts
    map_task.py, reduce_task.py, task.py        the tasks, which call the parts
    blocks.py, sink.py, writer.py               how records enter a task, and how they leave it
    format.py, parts.py, map_run.py, output.py  what each part must do
    stages.py, step_stages.py, in_process.py    a step's list of stages, and running such a list
    output_task.py, results.py                  a stage that only writes, and what tasks report
    python_map.py, code/, pairs.py              the plainest parts: Python code, and Python pairs

docs/architecture.md lists the features, and the methods here that each feature needs.
"""
