"""Python code for machines that lack it: the user's own modules, and sparkmr itself."""

import ast
import os
import shutil
import sys
import zipfile
from collections.abc import Iterable, Iterator
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import NamedTuple

from sparkmr.dotted_names import is_installed


class ModuleFile(NamedTuple):
    file: Path
    import_root: Path
    """The entry of `sys.path` under which the module is found."""


def loaded_user_modules() -> Iterator[ModuleFile]:
    """Yield the modules that this process has imported, except installed ones."""
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__") or ""
        is_engine = name.partition(".")[0] in ("sparkmr", "pyspark", "py4j")
        if is_installed(file) or is_engine or not file.endswith(".py") or not os.path.isfile(file):
            continue
        path = Path(file).absolute()
        depth = name.count(".")
        if path.name == "__init__.py":
            depth += 1
        if depth < len(path.parents):
            yield ModuleFile(path, path.parents[depth])


def copy_modules(modules: Iterable[ModuleFile], folder: str) -> None:
    """Copy modules into `folder`, with the sibling modules that any line of them imports."""
    waiting = list(modules)
    while waiting:
        file, root = waiting.pop()
        relative = file.relative_to(root)
        target = Path(folder, relative)
        if target.exists():
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)
        own_package = relative.parts[0]
        for name in {own_package, *_imported_packages(file)} - {"sparkmr"}:
            files = [*root.glob(f"{name}.py"), *(root / name).rglob("*.py")]
            waiting += [ModuleFile(path, root) for path in files]


def add_sparkmr(archive: zipfile.ZipFile) -> None:
    """Write the sparkmr package into a zip. The package may itself be running from a zip."""

    def add(item: Traversable, name: str) -> None:
        if item.is_file():
            archive.writestr(name, item.read_bytes())
        elif item.name != "__pycache__":
            for child in item.iterdir():
                add(child, f"{name}/{child.name}")

    add(resources.files("sparkmr"), "sparkmr")


def _imported_packages(file: Path) -> set[str]:
    """Return the first part of each name that a file imports."""
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError:  # If a task imports this file, it will report that.
        return set()
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}
