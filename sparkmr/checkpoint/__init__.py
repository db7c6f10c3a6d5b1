"""-checkpoint and -fromStep: keep each step's records, so that a later run can start from them.

planning.py reads the flags, and checkpointed_steps.py is the part that a plan holds.
step_by_step.py runs the steps, on_spark.py keeps each step in its folder, and stored.py has the
format. changes.py tells whether a kept step is out of date.

Stored pickles name `sparkmr.checkpoint.job_class`, so that function must stay in this file.
"""

JOB_CLASSES: dict[str, type] = {}
"""The running job's classes that cannot be imported, by their names."""


def job_class(name: str) -> type:
    """Return a class that no module has, such as a notebook's. Stored pickles call this function.

    If a pickle held a copy of the class, `isinstance` and `==` would treat the copy as a different
    class in a later run.
    """
    if name not in JOB_CLASSES:
        raise ImportError(f"the job has no class {name}")
    return JOB_CLASSES[name]
