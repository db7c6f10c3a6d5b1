import zipfile

import pytest

from sparkmr import UsageError
from sparkmr.shipping.manifest import ShippedFile
from tests.conftest import plan_of


def manifest_of(*words):
    return plan_of(*words, source="lines").manifest


def test_names_globs_uris_and_properties(here):
    folder = here({"a.txt": "", "b.txt": "", "c d": "", "e#f": ""})
    zipfile.ZipFile("z.zip", "w").close()
    words = ["-files", "*.txt,c%20d#spaced,hdfs:///big/table/", "-file", "e#f"]
    assert manifest_of(*words, "-D", "mapred.cache.archives=z.zip#z").files == (
        ShippedFile("files", f"{folder}/a.txt", "a.txt", True),
        ShippedFile("files", f"{folder}/b.txt", "b.txt", True),
        ShippedFile("files", f"{folder}/c d", "spaced", True),
        ShippedFile("files", "hdfs:///big/table/", "table", False),
        ShippedFile("files", f"{folder}/e#f", "e#f", True),
        ShippedFile("archives", f"{folder}/z.zip", "z", True),
    )


def test_the_scripts_that_commands_name_but_not_installed_programs(here):
    folder = here({"m.py": "", "bin/r.sh": "", "other": ""})
    manifest = manifest_of("-mapper", "/usr/bin/env m.py", "-reducer", "sh -c 'sort|bin/r.sh'")
    assert manifest.scripts == {"m.py": f"{folder}/m.py", "bin/r.sh": f"{folder}/bin/r.sh"}


def test_one_name_may_be_shipped_twice_with_the_same_content(here):
    here({"a/x": "same", "b/x": "same"})
    assert len(manifest_of("-files", "a/x,b/x,a/x").files) == 3


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["-files", "a/x,b/x"], "two shipped files are named x"),
        (["-files", "a/x#../x"], "must lie in the task's folder"),
        (["-files", "absent"], "absent, which does not exist"),
        (["-archives", "a"], "not a zip or tar archive"),
        (["-libjars", "a/x"], r"takes \.py"),
        (["-libjars", "n-1-cp311-cp311-linux_x86_64.whl"], "holds native code"),
    ],
)
def test_refusals(here, words, said):
    here({"a/x": "one", "b/x": "two", "n-1-cp311-cp311-linux_x86_64.whl": ""})
    with pytest.raises(UsageError, match=said):
        manifest_of(*words)


@pytest.mark.parametrize("flag", ["-cacheFile", "-cacheArchive"])
def test_a_cache_file_with_no_scheme_is_on_the_default_file_system(here, flag):
    here(table="local")
    (file,) = plan_of(flag, "table#t", "-fs", "hdfs://host", source="lines").manifest.files
    assert (file.source, file.name, file.is_local) == ("table", "t", False)
    (file,) = plan_of("-files", "table", "-fs", "hdfs://host", source="lines").manifest.files
    assert file.is_local
