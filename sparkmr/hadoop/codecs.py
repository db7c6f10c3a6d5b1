"""The compression codecs that input files may use. As in Hadoop, a file's suffix picks one."""

import bz2
import gzip
import os
from collections.abc import Callable
from typing import Any

SUFFIXES = (".gz", ".bz2", ".deflate", ".snappy", ".lz4", ".zst")

_PYTHON_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open}


def codec_suffix(file: str) -> str:
    """Return the suffix that picks a file's codec, or "" if it has none."""
    return next((suffix for suffix in SUFFIXES if file.endswith(suffix)), "")


def without_codec_suffix(file: str) -> str:
    """Return a file's name as it would be if the file were not compressed."""
    return file.removesuffix(codec_suffix(file))


def needs_jvm(file: str) -> bool:
    """Tell whether a file has a codec that only Hadoop's Java can read."""
    return file.endswith(SUFFIXES) and not file.endswith(tuple(_PYTHON_OPENERS))


def open_decompressed(file: str) -> Any:
    """Open a local file that does not need the JVM, to read its decompressed bytes."""
    for suffix, opener in _PYTHON_OPENERS.items():
        if file.endswith(suffix):
            if os.path.isfile(file) and os.path.getsize(file) == 0:  # Python's gzip would allow it.
                raise EOFError("the file is empty")
            return opener(file, "rb")
    return open(file, "rb")
