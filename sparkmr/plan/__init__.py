"""The Plan that the planner makes, and the little that is added once the input has been listed.

Spark, `simulate` and -preview only execute what the plan says. Start at job_plan.py.
"""
