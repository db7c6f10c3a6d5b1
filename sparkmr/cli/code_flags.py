"""Make the one-step Job that flags such as -map and -mapper describe."""

import os
import re
import zipfile
from itertools import chain

from sparkmr.errors import UsageError
from sparkmr.job import Job
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.settings.setting import Setting
from sparkmr.snippets import analysis
from sparkmr.snippets.compiler import compile_snippet
from sparkmr.step import Code, Command, JavaClass, Snippet, Step
from sparkmr.stock.parser import is_meant_as_list

_SNIPPET_FLAGS = (table.MAP, table.COMBINE, table.REDUCE, table.SETUP, table.CLEANUP)
_COMMAND_FLAGS = (table.MAPPER, table.COMBINER, table.REDUCER)
_STREAMING_FLAGS = (*_COMMAND_FLAGS, table.IO, table.INPUT_READER)

_AGGREGATE = JavaClass("org.apache.hadoop.mapred.lib.aggregate.ValueAggregatorReducer")
_SCRIPT = re.compile(r"(?:python[\d.]* |sh |bash )?([\w./-]+\.(?:py|sh))")
_JAVA_CLASS_NAME = re.compile(r"([a-z_]\w*\.)+[A-Z][\w$]{2,}")


def job_from_flags(settings: Settings) -> Job:
    """Return the job. With no code at all, the job is Streaming's identity job, which sorts."""
    has_snippet = any(map(settings.is_given, _SNIPPET_FLAGS))
    setup = _snippet(settings, table.SETUP)
    step = Step(
        map=_code(settings, table.MAP, table.MAPPER),
        combine=_stock_names_or(_code(settings, table.COMBINE, table.COMBINER), setup),
        reduce=_stock_names_or(_code(settings, table.REDUCE, table.REDUCER), setup),
        reducers=0 if settings.get(table.REDUCER) == "NONE" else None,
        sort_values=settings[table.SORT_VALUES],
        setup=setup,
        cleanup=_snippet(settings, table.CLEANUP),
        streaming=not has_snippet or any(map(settings.is_given, _STREAMING_FLAGS)),
    )
    return Job(step)


def refuse_code_flags(settings: Settings) -> None:
    """Raise UsageError if a flag gives code, for a job that has its own."""
    for setting in (*_SNIPPET_FLAGS, *_COMMAND_FLAGS, table.SORT_VALUES):
        if settings.is_given(setting):
            raise UsageError(f"-{setting.flag} cannot be added to a job that `run` names")


def _code(
    settings: Settings, snippet_flag: Setting[str], command_flag: Setting[str]
) -> Code | None:
    """Return one phase's code, which either of two flags can give."""
    snippet = _snippet(settings, snippet_flag)
    text = settings.get(command_flag)
    if snippet and (script := _SCRIPT.fullmatch(snippet.text)) and os.path.isfile(script[1]):
        raise UsageError(
            f"{snippet.flag} takes Python statements, and {script[1]} is a script",
            hint=f"give the script to -{command_flag.flag}",
        )
    if text is None or (command_flag is table.REDUCER and text == "NONE"):
        return snippet
    if snippet:
        raise UsageError(f"-{snippet_flag.flag} and -{command_flag.flag} cannot both be given")
    if command_flag is table.REDUCER and text.lower() == "aggregate":
        return _AGGREGATE
    if _is_java_class(text, settings):
        return JavaClass(text)
    return _command(text, settings)


def _snippet(settings: Settings, flag: Setting[str]) -> Snippet | None:
    text = settings.get(flag)
    return None if text is None else Snippet(text, phase=str(flag.flag))


def _stock_names_or(code: Code | None, setup: Snippet | None) -> Code | str | None:
    """Return a list of stock reducers as text, if such a list is all that a snippet holds."""
    if not isinstance(code, Snippet):
        return code
    names_from_setup = None
    if setup:
        compile_snippet(setup, setup)  # This gives the error for a -setup that is not valid.
        names_from_setup = analysis.names_defined(setup)
    return code.text.strip() if is_meant_as_list(code.text, names_from_setup) else code


def _command(text: str, settings: Settings) -> Command:
    """Return a command. As in Hadoop, a program that -file ships goes by its base name."""
    program, blank, arguments = text.partition(" ")
    shipped = map(os.path.normpath, chain.from_iterable(settings.all(table.FILE)))
    if os.path.normpath(program) in shipped:
        program = os.path.basename(program)
    return Command(program + blank + arguments)


def _is_java_class(text: str, settings: Settings) -> bool:
    """Tell whether -mapper or a sibling names a Java class, and not a program."""
    rows = (table.FILES, table.FILE, table.CACHE_FILE)
    shipped = [entry for row in rows for entries in settings.all(row) for entry in entries]
    if os.path.exists(text) or any(entry.endswith(f"#{text}") for entry in shipped):
        return False
    for library in chain.from_iterable(settings.all(table.LIBJARS)):
        if library.endswith(".jar") and zipfile.is_zipfile(library):
            with zipfile.ZipFile(library) as jar:
                if text.replace(".", "/") + ".class" in jar.namelist():
                    return True
    return _JAVA_CLASS_NAME.fullmatch(text) is not None
