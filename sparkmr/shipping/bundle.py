"""A job's shipped files, once they are copied into one folder."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

MODULE_FOLDER = "lib"
JAR_FOLDER = "jars"


@dataclass(frozen=True)
class Bundle:
    """The files, modules and environment variables that a task can use.

    Each path in a Bundle is absolute, or relative to `root`.
    """

    root: str = ""
    files: Mapping[str, str] = field(default_factory=dict)
    """What a working folder holds, by name."""
    unshipped: frozenset[str] = frozenset()
    """The names among `files` that no flag shipped: they lay in the launch folder."""
    not_executable: frozenset[str] = frozenset()
    """The names among `unshipped` whose originals have no run bit."""
    scripts: Mapping[str, str] = field(default_factory=dict)
    """Where to find a script that a command names by a path outside the working folder."""
    module_paths: tuple[str, ...] = ()
    package_archive: str | None = None
    """In a driver that spark-submit started, the submitter's copies of the job's packages."""

    # These are set only where tasks run on the user's own machine.
    launch_folder: str | None = None
    """The folder in which Python code runs if nothing is shipped, in place of a working folder."""
    environment: Mapping[str, str] | None = None

    def path(self, path: str) -> str:
        """Return one of the bundle's paths as an absolute one."""
        return os.path.join(self.root, path)

    def jars(self) -> list[str]:
        folder = self.path(JAR_FOLDER)
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]

    @contextlib.contextmanager
    def importable(self) -> Iterator[Callable[[], None]]:
        """Put the job's modules on `sys.path` for the block.

        Afterwards the modules are removed from `sys.modules`, since a worker's next job may have
        other modules of the same names. The block gets a function that removes the modules sooner,
        so that they are imported afresh.
        """
        added = [path for path in map(self.path, self.module_paths) if path not in sys.path]
        sys.path[:0] = added
        loaded_before = set(sys.modules)
        folders = tuple(os.path.join(path, "") for path in added)

        def forget_modules() -> None:
            loaded = set(sys.modules) - loaded_before
            for name in [name for name in loaded if _comes_from(name, folders)]:
                del sys.modules[name]

        try:
            yield forget_modules
        finally:
            forget_modules()
            for path in added:
                sys.path.remove(path)
                sys.path_importer_cache.pop(path, None)


def _comes_from(module_name: str, folders: tuple[str, ...]) -> bool:
    """Tell whether a module was loaded from one of the folders.

    An installed package never counts, since native code cannot be imported twice.
    """
    attributes = getattr(sys.modules[module_name], "__dict__", {})
    locations = [attributes.get("__file__") or "", *attributes.get("__path__", ())]
    return any(place.startswith(folders) and "-packages" not in place for place in locations)
