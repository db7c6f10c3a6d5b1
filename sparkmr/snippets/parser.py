"""Parse a snippet's text, and report its syntax errors."""

import ast
import linecache
import re

from sparkmr.errors import UsageError
from sparkmr.hadoop.record_text import encode
from sparkmr.step import Snippet

_DEEPEST = 200  # Walking a deeper tree could pass Python's limit on recursion.

_GROOVY = re.compile(
    r"\.(each|collect|findAll)\w*\s*\{|\bnew [\w.]+\(|\bdef \w+\s*=|\bprintln\b|\)\s*\{|\+\+;"
    r"|^\s*(String|int|long|double) \w+\s*=",
    re.MULTILINE,
)
_GROOVY_HINT = (
    "this looks like Groovy or Java, but snippets are Python:\n"
    "-map 'for word in value.split(): yield word, 1'\n"
    "-reduce 'yield key, sum(values)'"
)


def parse(snippet: Snippet) -> ast.Module:
    """Return a snippet's syntax tree, or raise UsageError.

    In a shell the first line starts right after the quote, while the later lines may be indented
    to stand under it. So the first line is tried at each indentation that the text has, from the
    smallest up.
    """
    if "\0" in snippet.text:
        raise UsageError(f"{snippet.flag} holds a NUL byte")
    first, *rest = snippet.text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
    margins = {_margin(line) for line in [first, *rest] if line.strip()}
    failures = []
    for margin in sorted(margins | {""}, key=len):
        lines = [margin + first.lstrip(), *rest]
        try:
            module = _parse_lines(lines, snippet.flag, indented=bool(margin))
        except SyntaxError as error:
            failures.append((error, lines))
            continue
        except UnicodeError:
            raise UsageError(f"{snippet.flag} holds bytes that are not UTF-8") from None
        except (RecursionError, MemoryError):  # Python's parser gives up in these two ways.
            raise _too_deep(snippet) from None
        if _depth(module) > _DEEPEST:
            raise _too_deep(snippet)
        # Tracebacks look here for the text of a line.
        linecache.cache[snippet.flag] = (0, None, [f"{line}\n" for line in lines], "")
        return module
    likeliest, lines = max(failures, key=lambda failure: _likelihood(failure[0]))
    raise syntax_error(snippet, likeliest, lines)


def syntax_error(snippet: Snippet, error: SyntaxError, lines: list[str]) -> UsageError:
    """Return a UsageError that shows the line of a syntax error, with a caret under the place."""
    number = min(max(error.lineno or 1, 1), len(lines))
    line = lines[number - 1]
    column = max((error.offset or 1) - 1 - len(_margin(line)), 0)
    start = max(column - 50, 0)  # Of a long line, only the part around the caret is shown.
    excerpt = line.strip()[start : start + 68]
    caret = " " * (column - start) + "^"
    return UsageError(
        f"{snippet.flag} is not valid Python: {error.msg} (line {number})",
        code=f"{excerpt}\n{caret}",
        hint=_GROOVY_HINT if _GROOVY.search(snippet.text) else None,
    )


def _parse_lines(lines: list[str], file_name: str, *, indented: bool) -> ast.Module:
    """Parse lines that may all be indented. Line numbers in the result count from the first."""
    # Removing the indentation would change string literals, so the lines go under an `if`.
    header = "if 1:" if indented else ""
    try:
        module = ast.parse(encode("\n".join([header, *lines])), file_name)
    except SyntaxError as error:
        error.lineno = (error.lineno or 1) - 1
        error.msg = re.sub(r"line (\d+)", lambda match: f"line {int(match[1]) - 1}", error.msg)
        raise
    if indented and isinstance(wrapper := module.body[0], ast.If):
        if wrapper.orelse:  # An `else` at the margin has paired with our `if`, not the user's.
            line = wrapper.body[-1].end_lineno or 1
            raise SyntaxError(
                "an else or elif does not line up with its if", (file_name, line, 1, "")
            )
        module.body[:1] = wrapper.body
    return ast.increment_lineno(module, -1)


def _depth(tree: ast.AST) -> int:
    depth = 0
    level = [tree]
    while level := [child for node in level for child in ast.iter_child_nodes(node)]:
        depth += 1
    return depth


def _too_deep(snippet: Snippet) -> UsageError:
    return UsageError(
        f"{snippet.flag} nests more than {_DEEPEST} expressions or statements in one another",
        hint="put such code in a module, and ship that with -libjars",
    )


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _likelihood(error: SyntaxError) -> tuple[bool, int]:
    """Rank a failed attempt. An indentation error may only mean that the wrong margin was tried."""
    return not isinstance(error, IndentationError), error.lineno or 0
