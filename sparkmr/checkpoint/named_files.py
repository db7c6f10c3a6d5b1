"""The scripts and shipped files that a step's code names, which count as part of that code."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from sparkmr.shipping.bundle import Bundle
from sparkmr.step import Command

_WORD = re.compile(r"[\w./-]+")
_COMMENT_LINE = re.compile(r"^\s*#.*", re.MULTILINE)
_SCRIPT_SUFFIXES = (".py", ".sh", ".awk")
_LARGEST_SCRIPT = 1 << 20


class NamedFiles:
    """Collects the files of one step."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._shipped = bundle.files.keys() - bundle.unshipped
        self._paths: dict[str, str] = {}

    def add_text(self, text: str) -> None:
        """Add the shipped file that a string in the code names, if it names one."""
        if not self._shipped:
            return
        name = text.removeprefix("./")
        for candidate in (name, name.partition("/")[0]):
            if candidate in self._shipped:
                self._paths[candidate] = self._bundle.path(self._bundle.files[candidate])

    def add_command(self, command: Command) -> None:
        """Add the files that a command names, and the files that its scripts name or import."""
        for word in {*command.words, *_WORD.findall(command.text)}:
            self.add_text(word)
            if path := self._bundle.files.get(os.path.normpath(word)):
                self._add_script(os.path.normpath(word), path)
            elif path := self._bundle.scripts.get(word):
                self._add_script(word, path)

    def digests(self) -> dict[str, list[str]]:
        """Return the digests for each name: one for a file, and one for each file in a folder."""
        return {name: list(_digests(Path(path))) for name, path in sorted(self._paths.items())}

    def _add_script(self, name: str, path: str) -> None:
        path = self._paths[name] = self._bundle.path(path)
        if not os.path.isfile(path) or os.path.getsize(path) > _LARGEST_SCRIPT:
            return
        text = _COMMENT_LINE.sub("", Path(path).read_text(errors="replace"))
        for word in set(_WORD.findall(text)):
            for other, other_path in self._scripts_for(word, name, path):
                if other not in self._paths:
                    self._add_script(other, other_path)
            self.add_text(word)

    def _scripts_for(self, word: str, name: str, path: str) -> Iterator[tuple[str, str]]:
        """Yield the names and paths of what a word in a script may run or import."""
        folder = os.path.dirname(name)
        module = os.path.join(folder, word.partition(".")[0])
        for other, other_path in self._bundle.files.items():
            is_named = other in (os.path.normpath(word), f"{module}.py")
            if other.endswith(_SCRIPT_SUFFIXES) and (is_named or other.startswith(f"{module}/")):
                yield other, other_path
        beside = os.path.join(os.path.dirname(path), f"{word}.py")
        if word.isidentifier() and os.path.isfile(beside):
            yield f"{module}.py", beside


def _digests(path: Path) -> Iterator[str]:
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.is_file() and "__pycache__" not in file.parts:
            with file.open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
            yield f"{file.relative_to(path)} {digest}"
