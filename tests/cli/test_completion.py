import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sparkmr.cli.completion import choices

FILES = ["<file>"]


@pytest.mark.parametrize(
    ("words", "typed", "expected"),
    [
        ([], "s", ["sandbox", "stop"]),
        ([], "-over", ["-overwrite", "-overwritePartitions"]),
        (["run", "wordcount"], "--numr", ["--numReduceTasks"]),
        (["-quiet"], "-inputf", ["-inputformat"]),
        (["-inputformat"], "p", ["parquet"]),
        (["--outputformat"], "", ["text", "csv", "jsonl", "parquet", "orc"]),
        (["-compress"], "z", ["zstd"]),
        (["-combine"], "m", ["min", "max"]),
        (["-reduce"], "me", ["mean", "median"]),
        (["-reduce"], "count, su", ["count, sum"]),
        (["-reduce"], "yield key", []),
        (["run"], "w", ["wordcount", "words.py"]),
        (["run"], "folder", FILES),
        (["-input"], "s", FILES),
        (["-input", "a"], "s", FILES),
        (["fs"], "-", FILES),
    ],
)
def test_choices(here, words, typed, expected):
    here({"words.py": "", "words.txt": ""})
    assert [each.value or f"<{each.type}>" for each in choices(words, typed)] == expected


def test_commands_and_flags_have_the_words_of_the_help():
    assert choices([], "ver")[0].help == "Hadoop's version, and sparkmr's"
    assert choices([], "-compress")[0].help == "gzip, bzip2, zstd, snappy or lz4"


@pytest.mark.parametrize(
    ("shell", "script"),
    [
        (
            "bash",
            'eval "$(_SPARKMR_COMPLETE=bash_source sparkmr)"\n'
            "COMP_WORDS=(sparkmr -reduce count,med) COMP_CWORD=2\n"
            '_sparkmr_completion sparkmr; echo "${COMPREPLY[@]}"',
        ),
        (
            "fish",
            "_SPARKMR_COMPLETE=fish_source sparkmr | source\n"
            "complete -C 'sparkmr -reduce count,med'",
        ),
    ],
)
def test_a_real_shell(shell, script):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    output = subprocess.check_output([shell, "-c", script], env=env, text=True)
    assert output == "count,median\n"


def test_an_unknown_shell(offline, monkeypatch):
    monkeypatch.setenv("_SPARKMR_COMPLETE", "csh_source")
    result = offline()
    assert result.code == 2
    assert "bash_source, zsh_source or fish_source" in result.err
