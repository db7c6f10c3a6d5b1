"""Compile a snippet into the body of a function, or -setup into a module."""

import ast
import difflib
import linecache
from dataclasses import dataclass
from functools import cache
from types import CodeType

from sparkmr.errors import UsageError
from sparkmr.snippets import analysis
from sparkmr.snippets.parser import parse, syntax_error
from sparkmr.snippets.rewrite import PREFIX, rewrite
from sparkmr.step import Snippet
from sparkmr.stock.reducers import STOCK_REDUCERS

FUNCTION_NAME = PREFIX + "snippet"

_PARAMETERS = {"map": ["key", "value"], "combine": ["key", "values"], "reduce": ["key", "values"]}
_COMMAND_FLAGS = {"combine": "-combiner", "reduce": "-reducer"}


@dataclass(frozen=True)
class CompiledSnippet:
    code: CodeType
    """A module's code, which runs -setup's statements or else defines FUNCTION_NAME."""
    possible_modules: list[str]
    """Dotted names that may need an import before the code runs."""


@cache
def compile_snippet(snippet: Snippet, setup: Snippet | None) -> CompiledSnippet:
    """Compile a snippet so that it shares the names of `setup`, or raise UsageError."""
    module = parse(snippet)
    _refuse_bare_expression(snippet, module)
    try:
        module = rewrite(module)
        if snippet.phase != "setup":
            module = _as_function(module, _PARAMETERS.get(snippet.phase, []), setup)
        code = compile(ast.fix_missing_locations(module), snippet.flag, "exec")
    except SyntaxError as error:
        raise syntax_error(snippet, error, linecache.getlines(snippet.flag)) from None
    return CompiledSnippet(code, analysis.possible_modules(snippet))


def _as_function(module: ast.Module, parameters: list[str], setup: Snippet | None) -> ast.Module:
    """Return a module that defines a function with `module`'s statements as its body."""
    statements = list(module.body)
    # Leading imports stay outside the function, to run once and not for each record.
    imports = []
    while statements and isinstance(statements[0], ast.Import | ast.ImportFrom):
        imports.append(statements.pop(0))

    (function,) = ast.parse(f"def {FUNCTION_NAME}({', '.join(parameters)}): pass").body
    assert isinstance(function, ast.FunctionDef)
    shared = analysis.names_defined(setup) - set(parameters) if setup else set()
    if shared:
        function.body.append(ast.Global(sorted(shared)))
    function.body += statements
    return ast.Module([*imports, function], type_ignores=[])


def _refuse_bare_expression(snippet: Snippet, module: ast.Module) -> None:
    """Refuse a snippet such as `value, 1` or `mapper.py`, which is valid but does nothing."""
    match module.body:
        case [ast.Expr(ast.Name() | ast.Tuple() | ast.Attribute() | ast.Subscript())]:
            command_flag = _COMMAND_FLAGS.get(snippet.phase, "-mapper")
            hint = f"write `yield key, value`; a script goes in {command_flag}"
            similar = difflib.get_close_matches(snippet.text.strip().lower(), STOCK_REDUCERS, 1)
            if similar and snippet.phase == "reduce":
                hint = f"did you mean the stock reducer {similar[0]}?"
            elif snippet.text.strip().isidentifier() and snippet.phase == "reduce":
                hint = f"write `yield key, value`, or one of {', '.join(STOCK_REDUCERS)}"
            raise UsageError(f"{snippet.flag} {snippet.text!r} emits nothing", hint=hint)
