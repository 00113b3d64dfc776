"""The syntax tree of a function that is already loaded."""

import ast
import builtins
import linecache
import warnings
from contextlib import suppress
from copy import deepcopy
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

from sparring.rules.reach import bindings_of

UNKNOWN = object()


def syntax_of(function: FunctionType) -> ast.FunctionDef | None:
    """Without decorators, defaults or annotations. None if its source is gone, or has changed."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    definitions, codes = _parsed("".join(linecache.getlines(code.co_filename)))
    if code not in codes:
        return None
    found = [node for node in definitions if _is_at(node, code)]
    found = [node for node in found if len(found) == 1 or _spans(node, code)]
    return _bare(deepcopy(found[-1])) if found else None


@lru_cache(maxsize=16)
def _parsed(source: str) -> tuple[list[ast.FunctionDef | ast.Lambda], set[CodeType]]:
    with suppress(SyntaxError), warnings.catch_warnings(action="ignore"):
        tree, codes = ast.parse(source), [compile(source, "", "exec", dont_inherit=True)]
        for code in codes:
            codes += [each for each in code.co_consts if isinstance(each, CodeType)]
        kinds = ast.FunctionDef | ast.Lambda
        return [node for node in ast.walk(tree) if isinstance(node, kinds)], set(codes)
    return [], set()


def _is_at(node: ast.FunctionDef | ast.Lambda, code: CodeType) -> bool:
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    return (first, getattr(node, "name", "<lambda>")) == (code.co_firstlineno, code.co_name)


def _spans(node: ast.expr | ast.stmt, code: CodeType) -> bool:
    """Tells apart lambdas on one line."""
    places = {(line, column) for line, _, column, _ in code.co_positions() if line and column}
    start, end = (node.lineno, node.col_offset), (node.end_lineno or 0, node.end_col_offset or 0)
    return all(start <= place <= end for place in places)


def _bare(node: ast.FunctionDef | ast.Lambda) -> ast.FunctionDef:
    body: list[ast.stmt] = [ast.Return(node.body)] if isinstance(node, ast.Lambda) else node.body
    for argument in ast.walk(node.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    node.args.defaults = []
    bare = ast.FunctionDef(getattr(node, "name", "rule"), node.args, body)
    return ast.fix_missing_locations(ast.copy_location(bare, node))


def names_bound_in(tree: ast.AST) -> set[str]:
    nodes = list(ast.walk(tree))
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load)}
    defined = {n.name for n in nodes if isinstance(n, ast.FunctionDef) and n is not tree}
    return stored | defined | {node.arg for node in nodes if isinstance(node, ast.arg)}


class Scope:
    """What the names in a function stand for, where they are not its own variables."""

    def __init__(self, function: FunctionType, tree: ast.AST) -> None:
        self.variables = names_bound_in(tree)
        self.outer = {binding.name: binding.value for binding in bindings_of(function)}

    def value_of(self, node: ast.AST) -> Any:
        """Of a name, or of a dotted one that leads through modules. Otherwise UNKNOWN."""
        if isinstance(node, ast.Name) and node.id not in self.variables:
            return self.outer.get(node.id, vars(builtins).get(node.id, UNKNOWN))
        if isinstance(node, ast.Attribute):
            owner = self.value_of(node.value)
            if isinstance(owner, ModuleType) or getattr(owner, "is_module", False) is True:
                return getattr(owner, node.attr, UNKNOWN)
        return UNKNOWN
