"""Find a module or a class from a dotted name, such as `my.fancy.Shout`."""

import difflib
import importlib
import sys
import sysconfig
from types import ModuleType
from typing import Any

from sparkmr.errors import UsageError
from sparkmr.hadoop.writables import WRITABLES, short_class_name


def import_dotted(name: str) -> ModuleType | None:
    """Import as much of `a.b.C` as names modules. Return module `a`, or None if there is none."""
    parts = name.split(".")
    parent: ModuleType | None = None
    for depth, part in enumerate(parts, 1):
        path = ".".join(parts[:depth])
        if parent and hasattr(parent, part) and path not in sys.modules:
            break  # The name is an attribute, such as a class or a function.
        try:
            module = importlib.import_module(path)
        except ModuleNotFoundError as error:
            if error.name != path:
                raise  # The module exists, and something that it imports does not.
            break
        if parent and _means_its_class(module, part, following=parts[depth : depth + 1]):
            setattr(parent, part, getattr(module, part))
            break
        parent = module
    return sys.modules.get(parts[0])


def _means_its_class(module: ModuleType, name: str, following: list[str]) -> bool:
    """Tell whether a.b.C means class C of a/b/C.py, as in a user's library laid out as in Java.

    The answer is no in an installed package, where xml.etree.ElementTree and PIL.Image are modules.
    """
    if is_installed(getattr(module, "__file__", None) or "") or not name[0].isupper():
        return False
    if following and hasattr(module, following[0]):
        return False
    return isinstance(getattr(module, name, None), type)


def is_installed(file: str) -> bool:
    """Tell whether a module's file belongs to the standard library or to an installed package."""
    return "-packages" in file or file.startswith(sysconfig.get_path("stdlib"))


def find_class(name: str) -> type[Any]:
    """Return the class that a flag such as -outputKeyClass names, or raise UsageError."""
    short_name = short_class_name(name)
    if short_name in WRITABLES:
        return WRITABLES[short_name]
    parts = name.split(".")
    found: Any = None
    if all(part.isidentifier() for part in parts):
        found = import_dotted(name)
    for part in parts[1:]:
        found = getattr(found, part, None)
    if isinstance(found, type):
        return found
    hint = "a custom Writable is a Python class, named in full and shipped with -libjars"
    if similar := difflib.get_close_matches(short_name, WRITABLES, 1):
        hint = f"did you mean {similar[0]}?"
    raise UsageError(f"there is no class {name}", hint=hint)
