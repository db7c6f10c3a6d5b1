"""Hive's names for the folders of a partitioned table, such as year=2024/month=5."""

import re

NULL = "__HIVE_DEFAULT_PARTITION__"
"""What a folder's name has in place of a null, or of empty text."""

# The first part is Hive's list. Some readers take the word "null" for a null.
_TO_ESCAPE = re.compile(r"""[\x00-\x1f\x7f"#%'*/:=?\\{\[\]^]|\An(?=ull\Z)""", re.IGNORECASE)


def escape(text: str) -> str:
    """Return a column's name or a value as it stands in a folder's name.

    >>> escape("a/b=c 10:30 é"), escape("Null")
    ('a%2Fb%3Dc 10%3A30 é', '%4Eull')
    """
    return _TO_ESCAPE.sub(lambda char: f"%{ord(char[0]):02X}", text)


def is_partition(folder_name: str) -> bool:
    """Tell whether a folder's name is NAME=VALUE."""
    return "=" in folder_name[1:]
