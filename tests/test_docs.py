"""The manual's examples, page by page, in a folder that looks like a checkout.

In a `console` block, `$` starts a command and what follows is its output. A `python` block is run,
unless its first line is a comment that names a file, which it is then saved as.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sparkmr.spark.launch import command_line
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", ROOT / "jobs/README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(console|python)\n(.*?)^```", re.M | re.S)
COMMAND = re.compile(r"^\$ ((?:[^'\\\n]|\\\n|\\.|'[^']*')*)\n((?:(?!\$ ).*\n)*)", re.M)


class Terminal:
    """Runs a page's commands. The current folder is also its home."""

    def __init__(self, cli):
        self.cli = cli
        self.sourced = ""

    def output_of(self, command):
        """A plain sparkmr command shares the tests' Spark. Anything else goes to a shell."""
        unquoted = re.sub(r"'[^']*'", "", command)
        needs_shell = self.sourced or re.search(r"[|<>$*;~]", unquoted)
        if command.startswith("sparkmr ") and not needs_shell:
            result = self.cli(*shlex.split(command.replace("\\\n", ""))[1:])
            return result.err.replace(f"{os.getcwd()}/", "/.../") if result.code else result.out

        env = {"XDG_CACHE_HOME": os.path.expanduser("~/.cache"), **os.environ, "HOME": os.getcwd()}
        env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
        # An example may start a Spark of its own, and the tests keep that to loopback too.
        env |= command_line.LOOPBACK
        script = self.sourced + command
        if command.startswith(". "):
            self.sourced += f"{command}\n"
        return subprocess.check_output(["bash", "-ec", script], env=env, text=True)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text())],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_examples(page, cli, spark, here, monkeypatch):
    if "$ javac " in page.read_text() and not shutil.which("javac"):
        pytest.skip("javac is not installed")
    for folder in ("jobs", "benchmarks"):
        os.symlink(ROOT / folder, folder)
    terminal = Terminal(cli)
    monkeypatch.syspath_prepend(here())
    names = {"__name__": "__main__", "spark": spark}
    for language, text in BLOCK.findall(page.read_text()):
        if language == "console":
            for command, expected in COMMAND.findall(text):
                output = terminal.output_of(command).replace("\r\n", "\n")
                assert output.rstrip() == expected.rstrip(), command
        elif file := re.match(r"# (\S+\.py)\n", text):
            here({file[1]: text})
        else:
            exec(text, names)


def test_links_lead_somewhere():
    pages = [*PAGES, ROOT / "CONTRIBUTING.md"]
    links = [
        (page, link)
        for page in pages
        for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    ]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_links_name_headings_that_exist():
    for page in [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]:
        for file, anchor in re.findall(r"\]\(([^)#:]*)#([^)]+)\)", page.read_text()):
            target = page.parent / file if file else page
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in anchors, f"{page.name} links to {file}#{anchor}"
