"""The input formats. Each has one file or folder here, and one line in planner/input_formats.py.

Those that are made from text build on lines/. No format imports another.
"""
