"""The planner. It turns a job and its settings into a Plan, and raises every refusal.

This is the one place that names every part. Start at `make_plan` in make_plan.py.
"""
