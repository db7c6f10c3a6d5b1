import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from tests.conftest import ROOT, SUBMIT
from tests.hosts.cluster import OLDEST_SPARK

MODES = {"client": [SUBMIT], "cluster": [SUBMIT, "--deploy-mode", "cluster"]}
SAMPLES = ROOT / "jobs/samples"
WORDS = ["-map", "for word in value.split(): yield word, 1", "-reduce", "sum"]

# Each job's input folder, and its words.
JOBS = {
    "snippets": ("books", [*WORDS, "-numReduceTasks", "2", "-combinesplits", "300"]),
    "streaming": (
        "books",
        ["-files", "stop.txt#stop", "-archives", "tools.tgz#tools", "-mapper", "bin/map.sh"]
        + ["-reducer", "uniq -c"],
    ),
    "wordcount": ("books", ["run", "wordcount"]),
    "air-quality": ("air", ["run", "air-quality"]),
}


@pytest.fixture(scope="session", autouse=True)
def _prepared():
    is_installed = OLDEST_SPARK and all(map(shutil.which, ["mvn", "ip", "krb5kdc", "kinit"]))
    if os.geteuid() != 0 or not is_installed:
        pytest.exit("these tests need root and several programs: run `make test-hosts`", 1)


@pytest.fixture
def job_files(here):
    """The Streaming job's files. It needs the run bit and the links in its archive."""
    folder = here(
        {
            "bin/map.sh": "#!/bin/sh\ntools/bin/words | grep -vxFf stop\n",
            "stop.txt": "the\na\n",
            "tools/libexec/words": "#!/bin/sh\n[ -L $0 -a -L tools/lib ] && tr ' ' '\\n'\n",
        }
    )
    (folder / "tools/libexec/words").chmod(0o755)
    (folder / "tools/bin").mkdir()
    (folder / "tools/bin/words").symlink_to("../libexec/words")
    (folder / "tools/lib").symlink_to("libexec")
    with tarfile.open("tools.tgz", "w:gz") as archive:
        archive.add("tools", ".")
    shutil.rmtree("tools")


@pytest.fixture(scope="session")
def _local_outputs():
    return {}


@pytest.fixture
def same_as_here(hosts, job_files, _local_outputs, request):
    """Run one of JOBS on the hosts and on this machine alone, and compare the bytes."""

    def compare(job, launcher, *more, env=None):
        folder, words = JOBS[job]
        if job not in _local_outputs:
            command = [sys.executable, "-m", "sparkmr", *words, "-input", SAMPLES / folder]
            _local_outputs[job] = subprocess.check_output(command, text=True)
        out = output_for(request)
        result = hosts.run(
            *launcher, "--", *words, *more, "-input", folder, "-output", out, env=env
        )
        assert result.code == 0 and " records in" in result.err, result.err
        assert _local_outputs[job].count("\n") > 3
        assert hosts.fs("-cat", f"{out}/part-*", f"{out}/_SUCCESS").out == _local_outputs[job]
        return result

    return compare


def output_for(request):
    return request.node.name.replace("[", "-").replace("]", "")
