"""Copy what a Manifest lists into one folder, which makes it a Bundle."""

import contextlib
import os
import shutil
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from sparkmr.errors import UsageError
from sparkmr.shipping import modules
from sparkmr.shipping.bundle import JAR_FOLDER, MODULE_FOLDER, Bundle
from sparkmr.shipping.launch_folder import launch_folder_files
from sparkmr.shipping.manifest import Manifest, ShippedFile
from sparkmr.shipping.tars import extract


@contextlib.contextmanager
def scratch_folder() -> Iterator[str]:
    """Make a folder for one run's temporary files, and delete it at the end of the block."""
    with tempfile.TemporaryDirectory(prefix="sparkmr-", ignore_cleanup_errors=True) as folder:
        yield folder


@contextlib.contextmanager
def importable_libraries(files: Iterable[ShippedFile]) -> Iterator[None]:
    """Let the block import from the local -libjars among `files`, ahead of any run."""
    libraries = [file for file in files if file.kind == "libjars"]
    with scratch_folder() as scratch, _gather_local(libraries, scratch).importable():
        yield


def gather(manifest: Manifest, scratch: str) -> Bundle:
    """Gather all that is on local disk, in a new folder under `scratch`."""
    bundle = _gather_local(manifest.files, scratch)
    shipped_names = {file.name for file in manifest.files if file.kind != "libjars"}
    named = {word: path for word, path in manifest.scripts.items() if word not in shipped_names}
    # A script that is named by a relative path gets that same place in the working folder.
    outside = {word: path for word, path in named.items() if _leaves_folder(word)}
    unshipped = {
        os.path.normpath(word): path for word, path in named.items() if word not in outside
    }

    if manifest.tasks_are_local:
        if shipped_names or manifest.has_commands:
            unshipped = launch_folder_files(manifest.inputs) | unshipped
        bundle = replace(
            bundle,
            scripts=outside,
            module_paths=(*bundle.module_paths, *map(os.path.abspath, sys.path)),
            launch_folder=None if shipped_names else os.getcwd(),
            environment={**os.environ, **manifest.environment},
        )
    else:
        modules.copy_modules(modules.loaded_user_modules(), bundle.path(MODULE_FOLDER))
        copies = {word: _copy(path, bundle.root) for word, path in outside.items()}
        bundle = replace(bundle, scripts=copies)
    return _add_unshipped(bundle, unshipped, shipped_names)


def gather_remote(
    manifest: Manifest, bundle: Bundle, download: Callable[[str, str], None]
) -> Bundle:
    """Add what is on other file systems. `download` copies a URI to a local path."""
    for file in manifest.files:
        if not file.is_local:
            with tempfile.TemporaryDirectory(dir=bundle.root) as folder:
                path = os.path.join(folder, os.path.basename(file.source.rstrip("/")))
                download(file.source, path)
                bundle = _add(bundle, replace(file, source=path))
    return bundle


def _gather_local(files: Iterable[ShippedFile], scratch: str) -> Bundle:
    bundle = Bundle(tempfile.mkdtemp(prefix="bundle-", dir=scratch), module_paths=(MODULE_FOLDER,))
    os.mkdir(bundle.path(MODULE_FOLDER))
    os.mkdir(bundle.path(JAR_FOLDER))
    for file in files:
        if file.is_local:
            bundle = _add(bundle, file)
    return bundle


def _leaves_folder(path: str) -> bool:
    return os.path.isabs(path) or ".." in path.split("/")


def _add_unshipped(bundle: Bundle, paths: dict[str, str], shipped_names: set[str]) -> Bundle:
    """Copy files of the launch folder, except those whose name or folder a shipped file has."""
    paths = {
        name: path
        for name, path in paths.items()
        if not any(f"{name}/".startswith(f"{shipped}/") for shipped in shipped_names)
    }
    copies = {}
    for name, path in paths.items():
        with suppress(FileNotFoundError):  # Another program may have deleted it since the listing.
            copies[name] = _copy(path, bundle.root)
    return replace(
        bundle,
        files={**bundle.files, **copies},
        unshipped=frozenset(copies),
        not_executable=frozenset(name for name in copies if not os.access(paths[name], os.X_OK)),
    )


def _add(bundle: Bundle, file: ShippedFile) -> Bundle:
    """Copy or unpack one local file into the bundle."""
    if file.kind == "libjars":
        _add_library(bundle, file.source)
        return bundle
    if file.kind == "files":
        path = _copy(file.source, bundle.root)
    else:
        folder = tempfile.mkdtemp(dir=bundle.root)
        _unpack(file.source, folder)
        path = os.path.relpath(folder, bundle.root)
    return replace(bundle, files={**bundle.files, file.name: path})


def _add_library(bundle: Bundle, path: str) -> None:
    if path.endswith(".jar"):
        shutil.copyfile(path, os.path.join(bundle.path(JAR_FOLDER), os.path.basename(path)))
    elif path.endswith(".py"):
        shutil.copyfile(path, os.path.join(bundle.path(MODULE_FOLDER), os.path.basename(path)))
    else:
        _unpack(path, bundle.path(MODULE_FOLDER))


def _copy(path: str, root: str) -> str:
    """Copy a file or a folder under `root`, and return the copy's path relative to it."""
    target = os.path.join(tempfile.mkdtemp(dir=root), os.path.basename(path))
    if os.path.isdir(path):
        shutil.copytree(path, target, copy_function=_copy_as_executable)
    else:
        _copy_as_executable(path, target)
    return os.path.relpath(target, root)


def _copy_as_executable(source: str, target: str) -> None:
    shutil.copyfile(source, target)
    os.chmod(target, 0o555)  # As on Hadoop, tasks may run a shipped file, but not change it.


def _unpack(path: str, folder: str) -> None:
    try:
        if tarfile.is_tarfile(path):
            with tarfile.open(path) as tar:
                extract(tar, folder)
        else:
            with zipfile.ZipFile(path) as archive:
                for member in archive.infolist():
                    os.chmod(archive.extract(member, folder), 0o755)
    except (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile) as error:
        raise UsageError(f"cannot unpack {path} as a zip or tar archive: {error}") from None
