"""Rewrite a snippet's syntax tree so that it runs quickly, and on plain values.

    yield key, value    becomes    _sparkmr_write(key, value)
    yield from pairs    becomes    _sparkmr_emit(pairs)
    value.toString()    becomes    _sparkmr_toString(value)

So no generator is resumed for each record, and no value needs a Writable around it.
namespace.py supplies the functions. A template spares `get` and `toString` even that call.
"""

import ast
from collections.abc import Callable
from typing import Any

from sparkmr.hadoop.record_text import encode, to_text

PREFIX = "_sparkmr_"

_RETURNED_AS_IS = {"get": "int", "toString": "str"}  # The type that each method leaves alone.
_METHOD_CALL = "{name} if _sparkmr_type({name}) is _sparkmr_{type} else _sparkmr_{method}({name})"

WRITABLE_METHODS: dict[str, Callable[[Any], Any]] = {
    "get": lambda value: value,
    "toString": to_text,
    "getBytes": lambda value: encode(value) if isinstance(value, str) else bytes(value),
    "getLength": lambda value: len(encode(value) if isinstance(value, str) else value),
}
"""What each of these methods gives when a snippet calls it on a plain value."""


def rewrite(module: ast.Module) -> ast.Module:
    """Rewrite the tree in place, and return it. Raises SyntaxError for `return something`."""
    _Rewriter().visit(module)
    return module


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        # Inside a function that the snippet defines, `yield` and `return` keep their meaning.
        self._function_depth = 0

    def visit_FunctionDef(self, node: ast.AST) -> ast.AST:
        self._function_depth += 1
        self.generic_visit(node)
        self._function_depth -= 1
        return node

    visit_AsyncFunctionDef = visit_FunctionDef
    visit_Lambda = visit_FunctionDef

    def visit_Yield(self, node: ast.Yield) -> ast.AST:
        self.generic_visit(node)
        if self._function_depth:
            return node
        match node.value:
            case ast.Tuple([key, value]) if ast.Starred not in (type(key), type(value)):
                return _call("write", [key, value], node)
        # Whether this is a pair is only known when it runs.
        yielded = node.value or ast.Constant(None)
        return _call("emit", [ast.List([yielded], ast.Load())], node)

    def visit_YieldFrom(self, node: ast.YieldFrom) -> ast.AST:
        self.generic_visit(node)
        if self._function_depth:
            return node
        return _call("emit", [node.value], node)

    def visit_Return(self, node: ast.Return) -> ast.AST:
        match node.value:
            case None | ast.Constant(None):
                pass
            case _ if not self._function_depth:
                reason = "a snippet emits with `yield key, value`, not with return"
                raise SyntaxError(reason, ("", node.lineno, node.col_offset + 1, ""))
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Attribute(ast.Name(name), method), [], []) if (
                method in _RETURNED_AS_IS
            ):
                source = _METHOD_CALL.format(name=name, method=method, type=_RETURNED_AS_IS[method])
                (statement,) = _parse_template(source, node)
                expression: ast.expr = statement.value
                return expression
            case ast.Call(ast.Attribute(receiver, method), [], []) if method in WRITABLE_METHODS:
                return _call(method, [receiver], node)
        return node


def _call(function: str, arguments: list[ast.expr], replaced: ast.AST) -> ast.AST:
    call = ast.Call(ast.Name(PREFIX + function, ast.Load()), arguments, [])
    return ast.copy_location(call, replaced)


def _parse_template(source: str, replaced: ast.AST) -> list[Any]:
    """Return the statements of `source`, placed where tracebacks will show the user's line."""
    module = ast.parse(source)
    for node in ast.walk(module):
        ast.copy_location(node, replaced)
    return module.body
