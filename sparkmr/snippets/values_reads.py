"""Find a snippet that reads `values` to its end, and then reads the empty iterator again."""

import ast
from collections.abc import Iterable

from sparkmr.snippets.parser import parse
from sparkmr.step import Snippet

_READS_TO_THE_END = ("sum", "min", "max", "list", "tuple", "set", "frozenset", "dict", "sorted")
# These count under any owner, as in `", ".join(values)` and `statistics.mean(values)`.
_ALSO_BY_ATTRIBUTE = (
    "join",
    "extend",
    "update",
    "Counter",
    "fsum",
    "prod",
    "mean",
    "fmean",
    "median",
    "mode",
    "stdev",
    "pstdev",
    "variance",
    "pvariance",
)
_READS_SECOND_ARGUMENT = ("heapq.nlargest", "heapq.nsmallest", "functools.reduce")
_LAZY_WRAPPERS = ("map", "filter", "enumerate")


def line_of_second_read(snippet: Snippet) -> int | None:
    """Return the line that reads `values` again after all of it was read, if there is one."""
    finder = _SecondReadFinder()
    finder.visit(parse(snippet))
    return finder.second_line


class _SecondReadFinder(ast.NodeVisitor):
    """Follows the statements in the order that they run, and knows what has certainly happened."""

    def __init__(self) -> None:
        self.second_line: int | None = None
        self._was_read = False
        self._rebound = False  # After `values = list(values)`, any number of reads is fine.

    def visit_Name(self, node: ast.Name) -> None:
        if node.id == "values" and isinstance(node.ctx, ast.Store):
            self._rebound = True

    def visit_Assign(self, node: ast.Assign) -> None:
        for part in [node.value, *node.targets]:
            self.visit(part)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> None:
        self.visit(node.value)
        self.visit(node.target)

    def visit_Call(self, node: ast.Call) -> None:
        self.generic_visit(node)
        name = ast.unparse(node.func)
        reads_all = name in _READS_TO_THE_END or name.rpartition(".")[2] in _ALSO_BY_ATTRIBUTE
        if reads_all and node.args:
            self._read_whole(node.args[0])
        elif name in _READS_SECOND_ARGUMENT and len(node.args) > 1:
            self._read_whole(node.args[1])

    def visit_Starred(self, node: ast.Starred) -> None:
        self.generic_visit(node)
        self._read_whole(node.value)

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp | ast.DictComp) -> None:
        self.visit(node.generators[0].iter)
        self._read_whole(node.generators[0].iter)

    visit_SetComp = visit_ListComp
    visit_DictComp = visit_ListComp

    def visit_For(self, node: ast.For) -> None:
        self.visit(node.iter)
        self.visit(node.target)
        self._maybe_run(node.body)
        if not any(isinstance(inner, ast.Break) for inner in ast.walk(node)):
            self._read_whole(node.iter)

    def visit_If(self, node: ast.If | ast.While) -> None:
        self.visit(node.test)
        self._maybe_run(node.body)
        self._maybe_run(node.orelse)

    visit_While = visit_If

    def visit_IfExp(self, node: ast.IfExp) -> None:
        self.visit(node.test)
        self._maybe_run([node.body])
        self._maybe_run([node.orelse])

    def visit_BoolOp(self, node: ast.BoolOp) -> None:
        self.visit(node.values[0])
        self._maybe_run(node.values[1:])

    def visit_Try(self, node: ast.Try) -> None:
        self._maybe_run(node.body + node.orelse)
        for handler in node.handlers:
            self._maybe_run([handler])

    def visit_match_case(self, node: ast.match_case) -> None:
        self._maybe_run(node.body)

    def visit_FunctionDef(self, node: ast.AST) -> None:
        """Skip code that runs later, or never, and whose `values` may be another."""

    visit_Lambda = visit_FunctionDef
    visit_GeneratorExp = visit_FunctionDef

    def _maybe_run(self, nodes: Iterable[ast.AST]) -> None:
        """Follow a branch. A read in the branch does not count for the code after the branch."""
        was_read_before = self._was_read
        for node in nodes:
            self.visit(node)
        self._was_read = was_read_before

    def _read_whole(self, iterable: ast.expr) -> None:
        if self._rebound or not _draws_from_values(iterable):
            return
        if self._was_read:
            self.second_line = self.second_line or iterable.lineno
        self._was_read = True


def _draws_from_values(iterable: ast.expr) -> bool:
    """Tell whether reading all of an expression reads all of `values`."""
    match iterable:
        case ast.Name("values"):
            return True
        case ast.GeneratorExp(generators=[first, *_]):
            return _draws_from_values(first.iter)
        case ast.Call(ast.Name(function), [only] | [_, only]) if function in _LAZY_WRAPPERS:
            return _draws_from_values(only)
    return False
