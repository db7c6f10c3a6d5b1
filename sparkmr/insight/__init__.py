"""Seeing into a run. Each file here has a Watcher, and what shows that watcher's findings.

report.py is -report, bottleneck.py is the line about what held a job back, and profile.py is
-profile.
"""
