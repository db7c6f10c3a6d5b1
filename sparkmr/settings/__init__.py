"""What can be set, and which of several values for one setting counts.

table.py has a row for each setting, and precedence.py picks its value. Only the entry points and
the planner use this package. All later code gets its choices from the plan.
"""
