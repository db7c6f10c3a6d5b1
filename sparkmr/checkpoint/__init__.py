"""-checkpoint and -fromStep: keep each step's records, so that a later run can start from them.

planning.py reads the flags, and checkpointed_steps.py is the part that a plan holds.
step_by_step.py runs the steps, on_spark.py keeps each step in its folder, and stored.py has the
format. changes.py tells whether a kept step is out of date.

Stored pickles name `sparkmr.checkpoint.job_class`, so that function must stay in this file.
"""

JOB_CLASSES: dict[str, type] = {}
"""The running job's classes that cannot be imported, by their names."""


def job_class(name: str) -> type:
    """Return a class that no module has, such as a notebook's. Kept records call this to find it.

    If they held a copy, it would be another class to `isinstance` and to `==` in a later run.
    """
    if name not in JOB_CLASSES:
        raise ImportError(f"the job has no class {name}")
    return JOB_CLASSES[name]
