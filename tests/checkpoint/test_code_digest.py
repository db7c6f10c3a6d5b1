"""An edit changes a step's digest if, and only if, the step's own code reaches it."""

import subprocess
import sys

import pytest

JOB = '''
import collections, dataclasses, enum, functools, html.parser, logging, random, re, threading
from random import randint
import helpers, package.inner

LIMIT = 3
LATER = 1
WORDS = {"a", "b", "c", "d", "e"}
WEIGHTS = {word: 1 for word in WORDS}
RULES = {"error": "high", "warn": "low"}
PATTERN = re.compile("[a-z]+")
LOCK = threading.Lock()
log = logging.getLogger("job")
Pair = collections.namedtuple("Pair", "left right")
Side = enum.Enum("Side", "LEFT RIGHT")


@dataclasses.dataclass(frozen=True)
class Order:
    size: int = 10

    def cost(self):
        return self.size * self.rate

    @property
    def rate(self):
        return 11

    def label(self):
        return "for the later step"


class Links(html.parser.HTMLParser):
    def handle_data(self, data):
        self.last = data[:12]


@functools.cache
def cached(n):
    return 13 if n == 0 else cached(n - 1)


def scaled(factor):
    return lambda n: n * factor


double = scaled(2)
rounded = functools.partial(round, ndigits=14)


class First:
    """The first step's map."""

    USED = 17
    FOR_LATER = 18

    def __call__(self, key, line, default=15):
        import lazy
        from package import other

        log.info(line)
        with LOCK:
            for word in PATTERN.findall(line):
                if word in WORDS and len(word) < LIMIT:
                    yield Pair(Side.LEFT, WEIGHTS[word]), Order().cost()
        Links().feed(line)
        yield cached(1), double(rounded(randint(0, 1)))
        yield helpers.first(), (package.inner.X, lazy.first(), other.Y)

    def close(self):
        yield "end", (16, self.USED, RULES)


def second(key, order):
    yield order.label(), helpers.second() + LATER
'''
FILES = {
    "job.py": JOB,
    "helpers.py": "def first(): return deep()\ndef deep(): return 21\ndef second(): return 22",
    "lazy.py": "def first(): return 23\ndef second(): return 24",
    "package/__init__.py": "",
    "package/inner.py": "X = 25",
    "package/other.py": "Y = 26",
}
PRINT_DIGEST = """
import job
from sparkmr.checkpoint.code_digest import CodeDigest
print(CodeDigest([job.First], on_text=len).of([job.First]))
"""


def digest_after(folder, old="", new=""):
    """Each digest is from a process of its own, which has its own hash seed and addresses."""
    assert any(old in text for text in FILES.values())
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text.replace(old, new))
    return subprocess.check_output([sys.executable, "-B", "-c", PRINT_DIGEST], cwd=folder)


@pytest.fixture(scope="module")
def unedited(tmp_path_factory):
    return digest_after(tmp_path_factory.mktemp("job"))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *[(f"{number}", "99") for number in (10, 11, 12, 13, 14, 15, 16, 17, 21, 23, 25, 26)],
        ("LIMIT = 3", "LIMIT = 4"),
        ('"error": "high", "warn": "low"', '"warn": "low", "error": "high"'),
        ("< LIMIT", "<= LIMIT"),
        ('"e"', '"f"'),
        ("[a-z]", "[a-y]"),
        ("left right", "right left"),
        ("LEFT RIGHT", "RIGHT LEFT"),
        ("scaled(2)", "scaled(3)"),
        ("        Links().feed", "            Links().feed"),
    ],
)
def test_what_the_step_reaches(tmp_path, unedited, old, new):
    assert digest_after(tmp_path, old, new) != unedited


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("LATER = 1", "LATER = 2"),
        ("FOR_LATER = 18", "FOR_LATER = 19"),
        ("for the later step", "mended"),
        ("return 22", "return 99"),
        ("return 24", "return 99"),
        ("+ LATER", "- LATER"),
        ("The first step's map.", "A new docstring."),
        ("def scaled(factor):\n", 'def scaled(factor):\n    """Multiply."""\n'),
        ("def cost(self):\n", 'def cost(self):\n        """A new docstring."""\n'),
        ("\nLIMIT", "\n\n# A remark, which moves every line.\nLIMIT"),
        ("Pair(Side.LEFT, WEIGHTS[word])", "Pair(\nSide.LEFT,\nWEIGHTS[word],\n)"),
    ],
)
def test_what_it_does_not_reach(tmp_path, unedited, old, new):
    assert digest_after(tmp_path, old, new) == unedited
