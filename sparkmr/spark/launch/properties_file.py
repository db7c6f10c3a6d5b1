"""Give spark-submit a job's Spark properties in a private file, and not on its command line.

Any user of a machine can read a command line, and any property may hold a secret.

spark-submit reads the file that --properties-file names in place of the site's spark-defaults.conf.
So our file starts with a copy of the site's. The job's properties follow, and therefore win.
"""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from sparkmr.errors import UsageError
from sparkmr.spark.launch.command_line import OPTIONS

# A site's own spark-submit may be a script that looks for these, and neither can be a secret.
_ON_COMMAND_LINE = ("spark.master", "spark.submit.deployMode")
_FILE_OPTIONS = ("--properties-file", "--extra-properties-file")
_FILE_IN_LOG = re.compile(r"Using properties file: (.+)")


class SparkSubmit(NamedTuple):
    """A spark-submit program, and the whole environment that it is run in."""

    program: str
    environment: Mapping[str, str]
    may_be_wrapper: bool = False
    """Whether it may be a site's own script, which can keep its configuration anywhere."""

    def defaults_file(self) -> str | None:
        """Return the spark-defaults.conf that the program reads, if there is one."""
        if self.may_be_wrapper and (file := self._ask_for_defaults_file()):
            return file
        home = Path(self.program).resolve().parent.parent
        usual = Path(self.environment.get("SPARK_CONF_DIR") or home / "conf", "spark-defaults.conf")
        return str(usual) if usual.is_file() else None

    def _ask_for_defaults_file(self) -> str | None:
        done = subprocess.run(
            [self.program, "--verbose", "--version"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=self.environment,
            errors="surrogateescape",
        )
        return next(filter(os.path.isfile, _FILE_IN_LOG.findall(done.stdout)), None)


def options_with(
    properties: Mapping[str, str],
    user_options: Sequence[str],
    spark_submit: SparkSubmit,
    scratch: str,
) -> list[str]:
    """Return spark-submit's options, such that `properties` beat the user's own and the site's."""
    in_file = {name: value for name, value in properties.items() if name not in _ON_COMMAND_LINE}
    words, user_files = _without_overridden(user_options, in_file)
    for name in _ON_COMMAND_LINE:
        if name in properties:
            words += [OPTIONS[name], properties[name]]

    # Spark reads only the last --properties-file, and then each extra one.
    main_files = user_files["--properties-file"] or [spark_submit.defaults_file() or ""]
    files = [main_files[-1], *user_files["--extra-properties-file"]]
    parts = [_read(file) for file in files if file]
    parts += [f"{_escaped(name)}={_escaped(value)}".encode() for name, value in in_file.items()]
    path = Path(scratch, "spark.properties")
    path.touch(0o600)
    path.write_bytes(b"\n\n".join(parts))  # The blank line ends a line that a backslash continues.
    return [*words, "--properties-file", str(path)]


def _without_overridden(
    options: Sequence[str], properties: Mapping[str, str]
) -> tuple[list[str], dict[str, list[str]]]:
    """Return the options that set none of `properties`, and the files that each file option names.

    An option beats any file, so an option that is meant to lose is removed.
    """
    overridden = [option for name, option in OPTIONS.items() if name in properties]
    kept = []
    files: dict[str, list[str]] = {option: [] for option in _FILE_OPTIONS}
    words = iter(options)
    for word in words:
        option, equals, value = word.partition("=")
        if option not in (*overridden, "--conf", "-c", *_FILE_OPTIONS):
            kept.append(word)
            continue
        if not equals:
            value = next(words, "")
        if option in _FILE_OPTIONS:
            files[option].append(value)
        elif option not in overridden and value.partition("=")[0] not in properties:
            kept += [option, value]
    return kept, files


def _read(file: str) -> bytes:
    try:
        return Path(file).read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read the properties in {file}: {error.strerror}") from None


def _escaped(text: str) -> str:
    r"""Return a name or a value as Java's properties format spells it.

    >>> print(_escaped("a b=é"))
    a\u0020b\u003d\u00e9
    """

    def escape(character: re.Match[str]) -> str:
        units = character[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
        return "".join(f"\\u{unit}" for unit in units)

    return re.sub(r"[^A-Za-z0-9./_-]", escape, text)
