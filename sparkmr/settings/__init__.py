"""What can be set, and which of several values for one setting counts.

table.py has a row for each setting, and precedence.py picks its value. Only the doors and what
plans a job use this package: everything later gets its choices from the plan.
"""
