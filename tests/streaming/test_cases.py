"""Each folder in cases/ is a job, with what Hadoop Streaming 3.4 wrote for it."""

import bz2
import gzip
import json
import shutil
import zlib
from pathlib import Path

import pytest

CASES = sorted((Path(__file__).parent / "cases").iterdir())
DECOMPRESS = {".gz": gzip.decompress, ".bz2": bz2.decompress, ".deflate": zlib.decompress}


def contents(folder):
    return {f.name: DECOMPRESS.get(f.suffix, bytes)(f.read_bytes()) for f in folder.iterdir()}


def snapshot(folder):
    return {f: (f.read_bytes(), f.stat().st_mode) for f in folder.rglob("*") if f.is_file()}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_gives_what_hadoop_gave(case, cli, tmp_path, monkeypatch):
    copy, out, counted = tmp_path / "case", tmp_path / "out", tmp_path / "counters.json"
    shutil.copytree(case, copy, ignore=shutil.ignore_patterns("expected*"))
    monkeypatch.chdir(copy)
    before = snapshot(copy)
    words = [
        word.replace("{out}", str(out)) for word in json.loads((case / "args.json").read_text())
    ]

    result = cli(*words, "-counters", counted)

    assert snapshot(copy) == before
    if (case / "expected-failure").exists():
        assert result.code in (1, 2)
        assert result.err.strip() and "\tat " not in result.err
        assert list(tmp_path.iterdir()) == [copy]
        return
    assert result.code == 0, result.err
    got, want = contents(out), contents(case / "expected")
    if (case / "unordered").exists():
        got, want = (sorted(b"".join(parts.values()).splitlines()) for parts in (got, want))
    assert got == want
    if (case / "counters.json").exists():
        assert (
            json.loads((case / "counters.json").read_text()).items()
            <= json.loads(counted.read_text()).items()
        )
