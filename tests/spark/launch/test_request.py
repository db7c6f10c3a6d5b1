import os
import subprocess
import sys

from sparkmr.shipping.gather import gather
from sparkmr.spark.launch.request import Request
from tests.conftest import plan_of


def test_one_file_carries_the_plan_the_bundle_and_sparkmr(here, tmp_path):
    here(text="a\n", side="shipped")
    plan = plan_of("-input", "text", "-map", "yield '$HOME `id`', 1", "-files", "side")
    bundle = gather(plan.manifest, str(tmp_path))
    sent = Request(plan=plan, job_reference=None, bundle=bundle, stdout_file="")
    file = sent.write(str(tmp_path))

    received = Request.read(file, str(tmp_path / "elsewhere"))

    assert received.plan == plan
    assert (tmp_path / "elsewhere/bundle" / received.bundle.files["side"]).read_text() == "shipped"
    program = f"import sys; sys.path.insert(0, {file!r}); import sparkmr; print(sparkmr.__file__)"
    assert subprocess.check_output([sys.executable, "-ISc", program], text=True).startswith(file)

    # YARN names the zip by a relative path, and a task then enters its own folder.
    program = f"import os, sys; sys.path.insert(0, {os.path.relpath(file)!r}); import sparkmr\n"
    program += "os.chdir('/dev'); import sparkmr.shuffle.input_order, sparkmr.checkpoint.stored"
    subprocess.run([sys.executable, "-ISc", program], check=True)


def test_a_message_is_found_after_an_unfinished_line_and_only_by_its_own_run():
    ours, other = (
        Request(plan=None, job_reference=None, bundle=None, stdout_file="") for _ in range(2)
    )
    lines = ("half a line" + ours.message_line({"progress": []})).splitlines()
    assert list(map(ours.parse_message, lines)) == [None, {"progress": []}]
    assert list(map(other.parse_message, lines)) == [None, None]
