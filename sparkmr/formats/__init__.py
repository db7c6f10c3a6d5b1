"""The formats. Each format has one file or folder here, with its reading and its writing.

planner/input_formats.py and planner/output_formats.py give them their names. Formats that are read
as text build on lines/, and formats that write rows build on tables/. No format imports another.
"""
