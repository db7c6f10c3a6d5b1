"""-maxBadRecords: skip a record if the record is at fault, and no other record is lost with it.

mapper.py has the part that the planner chooses for a job's first step.
"""
