import os
import shutil
import sys
import tarfile
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from sparkmr import UsageError
from sparkmr.job_warnings import Warnings
from sparkmr.shipping.gather import gather, gather_remote
from sparkmr.shipping.working_folder import working_folder
from tests.conftest import plan_of


@pytest.fixture
def bundle_of(tmp_path):
    def build(*words, tasks_are_local=False):
        manifest = plan_of(*words, source="lines").manifest
        return gather(replace(manifest, tasks_are_local=tasks_are_local), str(tmp_path))

    return build


def working_files(bundle):
    """The text of each file that a task finds in its working folder."""
    with working_folder(bundle, None, Warnings()) as private:
        folder = private.path
        return {
            os.path.relpath(f"{parent}/{name}", folder): Path(parent, name).read_text()
            for parent, _, names in os.walk(folder, followlinks=True)
            for name in names
        }


def test_a_bundle_for_a_cluster_needs_nothing_outside_itself(here, bundle_of):
    folder = here({"bin/m.py": "m", "side.txt": "s", "tree/leaf": "l", "w": "w", "unnamed": "u"})
    with tarfile.open("t.tgz", "w:gz") as tar, zipfile.ZipFile("z.zip", "w") as archive:
        tar.add("w")
        archive.write("w")
    shipped = ["-files", "side.txt#side,tree", "-archives", "t.tgz#t,z.zip"]
    bundle = bundle_of("-mapper", "bin/m.py", *shipped)
    shutil.rmtree(folder)
    assert working_files(bundle) == {
        "bin/m.py": "m",
        "side": "s",
        "tree/leaf": "l",
        "t/w": "w",
        "z.zip/w": "w",
    }
    assert bundle.environment is None


def test_local_commands_also_get_the_launch_folder_and_shipped_files_win(here, bundle_of):
    here({"unnamed": "u", "side": "launch folder", "other/side": "shipped"})
    bundle = bundle_of("-mapper", "cat", "-files", "other/side", tasks_are_local=True)
    assert working_files(bundle) == {"unnamed": "u", "side": "shipped", "other/side": "shipped"}


def test_local_python_stays_in_the_launch_folder_unless_files_are_shipped(here, bundle_of):
    folder = here(side="")
    assert bundle_of(tasks_are_local=True).launch_folder == str(folder)
    assert bundle_of("-files", "side", tasks_are_local=True).launch_folder is None


def test_libraries_are_importable_only_for_a_while(here, bundle_of):
    here({"lib/shipped_module.py": "answer = 42", "own.jar": ""})
    bundle = bundle_of("-libjars", "lib/shipped_module.py,own.jar")
    with bundle.importable():
        assert __import__("shipped_module").answer == 42
    assert "shipped_module" not in sys.modules
    assert [Path(jar).name for jar in bundle.jars()] == ["own.jar"]


@pytest.mark.parametrize(("module", "function"), [(os.path, "getsize"), (shutil, "copyfile")])
def test_a_file_that_is_deleted_meanwhile_is_left_out(
    here, bundle_of, monkeypatch, module, function
):
    folder = here({"draft": "goes", "table": "stays"})
    real = getattr(module, function)

    def after_another_program(*arguments):
        (folder / "draft").unlink(missing_ok=True)
        return real(*arguments)

    monkeypatch.setattr(module, function, after_another_program)
    assert working_files(bundle_of("-mapper", "cat", tasks_are_local=True)) == {"table": "stays"}


def test_remote_files_are_added_once_they_are_downloaded(here, tmp_path):
    here()
    manifest = plan_of("-files", "hdfs:///big#table", source="lines").manifest
    bundle = gather_remote(
        manifest, gather(manifest, str(tmp_path)), lambda uri, path: Path(path).write_text(uri)
    )
    assert working_files(bundle) == {"table": "hdfs:///big"} and bundle.launch_folder is None


@pytest.mark.parametrize("name", ["../escaped", "link/escaped"])
def test_an_archive_cannot_write_outside_its_folder(here, tmp_path, name):
    here()
    link = tarfile.TarInfo("link")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
    with tarfile.open("t.tar", "w") as tar:
        tar.addfile(link)
        tar.addfile(tarfile.TarInfo(name))
    with pytest.raises(UsageError, match="lies outside"):
        gather(plan_of("-archives", "t.tar", source="lines").manifest, str(tmp_path))
    assert list(tmp_path.rglob("escaped")) == []
