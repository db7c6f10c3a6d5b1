"""Questions about the names in a snippet, answered from its syntax tree without running it."""

import ast
import builtins
import re
import symtable
from collections.abc import Iterable, Iterator

from sparkmr.hadoop.writables import WRITABLES
from sparkmr.snippets.parser import parse
from sparkmr.snippets.rewrite import rewrite
from sparkmr.step import Snippet

_STATELESS_NAMES = {*dir(builtins), *WRITABLES, "context", "logger"}
# These builtins and modules compute a value, and have no other effect.
_PURE_NAMES = {
    *("abs", "all", "any", "bool", "dict", "divmod", "enumerate", "filter", "float", "frozenset"),
    *("int", "iter", "len", "list", "map", "max", "min", "next", "pow", "range", "repr"),
    *("reversed", "round", "set", "sorted", "str", "sum", "tuple", "zip"),
    *("collections", "functools", "heapq", "itertools", "math", "operator", "statistics"),
}
_METHODS_OF_CONTAINERS = {*dir(list), *dir(dict), *dir(set), *dir(str)}
_MUTATING_METHODS = ("append", "appendleft", "extend", "insert", "add", "update", "setdefault")
_MUTATING_FUNCTIONS = ("heappush", "heappushpop", "heapreplace", "insort", "next")
_CONSTRUCTORS = ("list", "dict", "set", "tuple", "float", "int", "Counter", "defaultdict", "deque")


class _AsGenerators(ast.NodeTransformer):
    """Makes each comprehension a generator, which has a scope of its own in Python 3.12 too."""

    def generic_visit(self, node: ast.AST) -> ast.AST:
        match super().generic_visit(node):
            case ast.ListComp(item, loops) | ast.SetComp(item, loops):
                return ast.GeneratorExp(item, loops)
            case ast.DictComp(key, value, loops):
                return ast.GeneratorExp(ast.Tuple([key, value], ast.Load()), loops)
        return node


def names_used(snippet: Snippet) -> set[str]:
    """Return every name that the snippet reads or assigns."""
    return _names_in(parse(snippet))


def names_defined(snippet: Snippet) -> set[str]:
    """Return the names that the snippet assigns or imports at its top level."""
    source = ast.unparse(_AsGenerators().visit(rewrite(parse(snippet))))
    symbols = symtable.symtable(source, snippet.flag, "exec").get_symbols()
    names = {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}
    # The table misses a `:=` inside a comprehension, although it assigns outside that.
    nodes = _outside_functions(parse(snippet).body)
    return names | {node.target.id for node in nodes if isinstance(node, ast.NamedExpr)}


def variables_defined(snippet: Snippet) -> set[str]:
    """Return the names that the snippet defines, without those that it imports."""
    imports = [node for node in ast.walk(parse(snippet)) if isinstance(node, ast.alias)]
    imported = {(node.asname or node.name).partition(".")[0] for node in imports}
    return names_defined(snippet) - imported


def uses_names_of(snippet: Snippet, setup: Snippet) -> bool:
    """Tell whether the snippet uses any name that -setup defines, imports or works on.

    After `random.seed(1)`, the name `random` is one of them. `len` and `context` never are.
    """
    nodes = ast.walk(parse(setup))
    if any(isinstance(node, ast.alias) and node.name == "*" for node in nodes):
        return True  # Only running the import would tell which names it brings.
    from_setup = names_defined(setup) | (_outer_names(parse(setup)) - _STATELESS_NAMES)
    return bool(from_setup & names_used(snippet) - {"key", "value"})


def names_changed(snippet: Snippet, setup: Snippet) -> set[str]:
    """Return the variables of -setup that the snippet assigns, or plainly changes in place."""
    changed = variables_defined(snippet) - {"key", "value", "values"}
    for tree in [parse(snippet), *_helpers_used(snippet, setup)]:
        changed |= _changed_in_place(tree)
        for node in ast.walk(tree):
            if isinstance(node, ast.Global):
                changed.update(node.names)
    return changed & variables_defined(setup)


def names_read(snippet: Snippet, setup: Snippet) -> set[str]:
    """Return the outer names that the snippet uses, also through -setup's functions."""
    names: set[str] = set()
    for tree in [parse(snippet), *_helpers_used(snippet, setup)]:
        names |= _outer_names(tree)
    return names


def blank_variables(setup: Snippet) -> set[str]:
    """Return the variables that -setup only gives a starting value, such as 0 or an empty dict."""
    blank: set[str] = set()
    touched_again: set[str] = set()
    for statement in parse(setup).body:
        if isinstance(statement, ast.Assign) and _loads_nothing(statement.value):
            for target in statement.targets:
                if isinstance(target, ast.Name | ast.Tuple):
                    blank |= _names_in(target)
                else:
                    touched_again |= _names_in(target)
        elif not isinstance(statement, ast.FunctionDef) and not _method_alias(statement):
            touched_again |= _names_in(statement)
    return blank - touched_again


def emits_at_once(setup: Snippet) -> bool:
    """Tell whether -setup emits while it runs, as opposed to defining a function that emits."""
    statements = parse(setup).body
    functions = {node.name: node for node in statements if isinstance(node, ast.FunctionDef)}
    for node in _outside_functions(statements):
        match node:
            case ast.Yield() | ast.YieldFrom():
                return True
            case ast.Call(ast.Name(name)) if name in functions:
                if any(map(_is_write, _outside_functions(functions[name].body))):
                    return True
        if _is_write(node):
            return True
    return False


def may_catch_errors(snippet: Snippet) -> bool:
    """Tell whether the snippet has a `try`, or a `with` that might suppress an exception."""
    return any(isinstance(n, ast.Try | ast.TryStar | ast.With) for n in ast.walk(parse(snippet)))


def may_emit(snippet: Snippet, setup: Snippet | None) -> bool:
    """Tell whether the snippet yields, uses `context`, or uses something of -setup's that might."""
    if any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(parse(snippet))):
        return True
    ways_to_emit = {"context"}
    if setup:
        ways_to_emit |= variables_defined(setup)
    return bool(names_used(snippet) & ways_to_emit)


def does_nothing(snippet: Snippet, setup: Snippet | None) -> bool:
    """Tell whether the snippet is certain to emit nothing, and to have no other effect either.

    `total = sum(values)` is such a snippet. A call of anything that is not known is an effect.
    So is work that is only there to fail, as in `1 / 0` or `int(key)`.
    """
    tree = _without_unused_functions(parse(snippet))
    from_setup = names_defined(setup) if setup else set()
    own = (variables_defined(snippet) | {"key", "values"}) - from_setup
    reads_values = "values" in _names_in(tree)
    for node in ast.walk(tree):
        match node:
            case ast.Yield() | ast.YieldFrom():
                return False
            case ast.BinOp(_, ast.Div() | ast.FloorDiv() | ast.Mod(), ast.Constant(0)):
                return False
            case ast.Call() | ast.Subscript() if not reads_values:
                return False
            case ast.Raise() | ast.Assert() | ast.Import() | ast.ImportFrom():
                return False
            case ast.Attribute(ctx=ast.Store()):
                return False
            case ast.Call(ast.Attribute(ast.Name(owner), method)) if owner in own:
                if method not in _METHODS_OF_CONTAINERS:
                    return False
            case ast.Call(ast.Attribute(owner)):
                if not isinstance(owner, ast.Constant) and ast.unparse(owner) not in _PURE_NAMES:
                    return False
    return _outer_names(tree) <= (_PURE_NAMES - from_setup) | own


def possible_modules(snippet: Snippet) -> list[str]:
    """Return the dotted names, such as re.findall, whose first part the snippet never binds."""
    nodes = list(ast.walk(parse(snippet)))
    bound = {"key", "value", "values", *dir(builtins)}
    for node in nodes:
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.ClassDef(name):
                bound.add(name)
            case ast.ExceptHandler(name=str(name)):
                bound.add(name)
    # Of a.b.c, only the whole name counts, because c shows whether a.b means a module or a class.
    inner = {node.value for node in nodes if isinstance(node, ast.Attribute)}
    dotted_names = []
    for node in nodes:
        if isinstance(node, ast.Attribute) and node not in inner:
            parts = ast.unparse(node).split(".")
            if parts[0] not in bound and all(part.isidentifier() for part in parts):
                dotted_names.append(".".join(parts))
    return dotted_names


def _without_unused_functions(tree: ast.Module) -> ast.Module:
    """Return the tree without each top-level `def` that nothing names, and that so never runs."""
    used = _names_in(tree)

    def is_unused(node: ast.stmt) -> bool:
        if not isinstance(node, ast.FunctionDef):
            return False
        return node.name not in used and not node.decorator_list

    return ast.Module([statement for statement in tree.body if not is_unused(statement)], [])


def _names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _outer_names(tree: ast.AST) -> set[str]:
    """Return the names in a tree, but not a comprehension's own variables or a function's."""
    if isinstance(tree, ast.Name):
        return {tree.id}
    names = {name for child in ast.iter_child_nodes(tree) for name in _outer_names(child)}
    match tree:
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            names -= {name for loop in tree.generators for name in _names_in(loop.target)}
        case ast.Lambda() | ast.FunctionDef():
            names -= {node.arg for node in ast.walk(tree.args) if isinstance(node, ast.arg)}
    return names


def _helpers_used(snippet: Snippet, setup: Snippet) -> Iterator[ast.AST]:
    """Yield the functions of -setup that the snippet reaches, and aliases such as `add = s.add`."""
    helpers = [
        (each.name if isinstance(each, ast.FunctionDef) else _method_alias(each), each)
        for each in parse(setup).body
    ]
    used = names_used(snippet)
    while reached := [statement for name, statement in helpers if name in used]:
        yield from reached
        helpers = [(name, statement) for name, statement in helpers if name not in used]
        used = {name for statement in reached for name in _names_in(statement)}


def _method_alias(statement: ast.stmt) -> str | None:
    """Return the name that a statement gives to a method that changes its object, if it does."""
    match statement:
        case ast.Assign([ast.Name(alias)], ast.Attribute(_, method)) if method in _MUTATING_METHODS:
            return alias
    return None


def _changed_in_place(tree: ast.AST) -> set[str]:
    targets: list[ast.AST] = []
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(owner, method) if method in _MUTATING_METHODS:
                targets.append(owner)
            case ast.Call(function, [first, *_]) if _last_name(function) in _MUTATING_FUNCTIONS:
                targets.append(first)
            case ast.Subscript(owner, ctx=ast.Store()) | ast.Attribute(owner, ctx=ast.Store()):
                targets.append(owner)
    # Of a target such as `totals[key].items`, it is `totals` that changes.
    return {re.split(r"\W", ast.unparse(target))[0] for target in targets}


def _loads_nothing(expression: ast.expr) -> bool:
    """Tell whether an expression calls nothing but the constructors of plain containers."""
    calls = [node for node in ast.walk(expression) if isinstance(node, ast.Call)]
    return all(_last_name(call.func) in _CONSTRUCTORS for call in calls)


def _last_name(function: ast.expr) -> str:
    return ast.unparse(function).rpartition(".")[2]


def _is_write(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func) == "context.write"


def _outside_functions(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Yield the nodes and all below them, but not what is inside a `def` or a `lambda`."""
    for node in nodes:
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            yield node
            yield from _outside_functions(ast.iter_child_nodes(node))
