"""sparkmr as a zip, for machines where it is not installed."""

import zipfile
from importlib import resources
from importlib.resources.abc import Traversable


def add_package(archive: zipfile.ZipFile) -> None:
    def add(item: Traversable, name: str) -> None:
        if item.is_file():
            archive.writestr(name, item.read_bytes())
        elif item.name != "__pycache__":
            for child in item.iterdir():
                add(child, f"{name}/{child.name}")

    add(resources.files("sparkmr"), "sparkmr")
