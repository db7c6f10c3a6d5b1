"""Progress by bytes read."""

import gzip
import random
import subprocess
from pathlib import Path

import pytest

from tests.conftest import SPARKMR


@pytest.mark.spark
def test_one_long_task_shows_the_share_that_it_has_read(here):
    """The map waits, part of the way through its file, until the progress has been seen."""
    rows = random.Random(1).randbytes(20_000_000).hex("\n", 500)
    here({"in.gz": gzip.compress(rows.encode(), 1)})
    wait = "import time\nwhile key > 15_000_000 and not os.path.exists(seen): time.sleep(0.05)"
    setup = f"import os; seen = {str(Path('seen').absolute())!r}"
    command = [*SPARKMR, "-input", "in.gz", "-setup", setup, "-map", wait]
    with subprocess.Popen(["timeout", "120", *command], stderr=subprocess.PIPE, text=True) as run:
        line = next((line for line in run.stderr if "% read" in line), "")
        Path("seen").touch()
        run.stderr.read()
    assert line.startswith("sparkmr: map: 0 of 1 tasks done, ")
    assert run.returncode == 0
