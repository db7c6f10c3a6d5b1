"""Find a command's program, and the interpreter of a script that the kernel would not start.

Scripts come with no run bit, with CRLF line ends, or with a shebang for another machine.
"""

import os
import re
import shutil
import sys
import tempfile
from codecs import BOM_UTF8

from sparkmr.errors import JobError
from sparkmr.shipping.bundle import Bundle
from sparkmr.shipping.working_folder import OUR_PREFIX

_PYTHON = re.compile(r"python[\d.]*")
_PYTHON_2 = re.compile(r"python ?2", re.IGNORECASE)
_SHEBANG = re.compile(rb"(?:\xef\xbb\xbf)?#![ \t]*(\S+)[ \t]*([^\r\n]*)")
_MISPLACED_PYTHON_SHEBANG = re.compile(rb"^\s*#\s*!.*python.*", re.MULTILINE)
_SCRIPTS_THAT_NEED_LF = (".sh", ".bash", ".awk", ".sed")


def command_line(words: list[str], folder: str, bundle: Bundle, path: str | None) -> list[str]:
    """Return the arguments that start a command in its working folder.

    `path` is the PATH to search. The user's files are never changed.
    """
    name, *arguments = [_locate_script(word, folder, bundle) for word in words]
    for index, argument in enumerate(arguments):
        if argument.endswith(_SCRIPTS_THAT_NEED_LF):
            arguments[index] = _with_unix_line_ends(argument, folder)

    program = os.path.join(folder, name)
    if not os.path.isfile(program):
        return [_find_installed(name, path), *arguments]
    with open(program, "rb") as file:
        start = file.read(8192)
    # A data file that happens to be called `sort` or `wc` is not that program.
    may_be_data = name in bundle.not_executable and "/" not in name
    if may_be_data and not _SHEBANG.match(start) and (installed := shutil.which(name, path=path)):
        return [installed, *arguments]
    if b"\0" in start:  # It is a binary program.
        return [program, *arguments]

    interpreter = _interpreter(start, name, path)
    if not any(_is_python(word) for word in interpreter):  # Python takes any line ends.
        program = _with_unix_line_ends(program, folder)
    return [*interpreter, program, *arguments]


def _locate_script(word: str, folder: str, bundle: Bundle) -> str:
    """Replace a word that names a script outside the working folder with that script's path."""
    if word in bundle.scripts and not os.path.exists(os.path.join(folder, word)):
        return bundle.path(bundle.scripts[word])
    return word


def _find_installed(name: str, path: str | None) -> str:
    """Return a program from the PATH. sparkmr's Python stands in for any missing Python 3."""
    if found := shutil.which(name, path=path):
        return found
    if _is_python(name):
        return _find_python(name, path)
    raise JobError(
        f"cannot find the program {name}",
        hint="check its name, and ship a script of your own with -files",
    )


def _find_python(wanted: str, path: str | None) -> str:
    """Return a Python in place of one that is named, but is not installed."""
    if not _PYTHON_2.search(wanted):
        return sys.executable
    if found := shutil.which("python2", path=path) or shutil.which("python2.7", path=path):
        return found
    raise JobError(
        "the command asks for Python 2, which is not installed",
        hint="Python 3 can give other results, as for 7 / 2. Install python2,\n"
        "or check the script and ask for python3",
    )


def _is_python(program: str) -> bool:
    return _PYTHON.fullmatch(os.path.basename(program)) is not None


def _interpreter(start: bytes, name: str, path: str | None) -> list[str]:
    """Return the words that run a script, from its first bytes and its name."""
    shebang = _SHEBANG.match(start)
    if not shebang:
        if misplaced := _MISPLACED_PYTHON_SHEBANG.search(start):
            return [_find_python(os.fsdecode(misplaced[0]), path)]
        return [sys.executable if name.endswith(".py") else "/bin/sh"]

    program = os.fsdecode(shebang[1])
    argument = os.fsdecode(shebang[2]).strip()
    if os.path.basename(program) == "env" and argument and not argument.startswith("-"):
        program, *options = argument.split()
        return [_find_installed(program, path), *options]
    if not os.path.exists(program):
        program = os.path.basename(program)
        is_python = "python" in program.lower() or name.endswith(".py")
        if is_python and not shutil.which(program, path=path):
            program = _find_python(os.fsdecode(shebang[0]), path)
        else:
            program = _find_installed(program, path)
    return [program, argument] if argument else [program]


def _with_unix_line_ends(script: str, folder: str) -> str:
    """Return the script's path or, if the script has CRLF or a BOM, the path of a clean copy."""
    path = os.path.join(folder, script)
    if not os.path.isfile(path):
        return script
    with open(path, "rb") as file:
        first_line = file.readline(8192)
        if not first_line.endswith(b"\r\n") and not first_line.startswith(BOM_UTF8):
            return script
        text = first_line + file.read()
    handle, copy = tempfile.mkstemp(suffix=os.path.basename(script), prefix=OUR_PREFIX, dir=folder)
    with open(handle, "wb") as file:
        file.write(text.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n"))
    return copy
