"""Mechanical rewrites of ordinary Python that Numba lacks. None changes what a function does.

`any`, `all`, `sum` and `next` of a generator become loops. A constant dict becomes a tuple of keys
and one of values. The members of an Enum of integers become those integers.
"""

import ast
from collections.abc import Collection
from contextlib import suppress
from enum import EnumType
from types import CodeType, FunctionType, ModuleType
from typing import Any

from sparring.native.digest import names_in
from sparring.rules.compiling.constants import frozen, is_numbered, member_value
from sparring.rules.compiling.sources import Scope, names_bound_in, syntax_of
from sparring.rules.reach import bindings_of

type Line = tuple[str, int]  # a file, and a number in it

# Each is the body of a function. LOOP stands for the generator's loops around the indented lines.
_LOOPS = {
    any: "for _ in LOOP:\n if ITEM: return True\nreturn False",
    all: "for _ in LOOP:\n if not ITEM: return False\nreturn True",
    sum: "_total = OTHER\nfor _ in LOOP:\n _total = _total + ITEM\nreturn _total",
    next: "for _ in LOOP:\n return ITEM\nreturn OTHER",
}
_CONSUMERS: tuple[Any, ...] = (*_LOOPS, min, max, sorted, list)  # of generators that are rewritten


def _look_up(keys: Any, values: Any, key: Any) -> Any:
    return values[keys.index(key)]


def _get(keys: Any, values: Any, key: Any, default: Any = None) -> Any:
    return values[keys.index(key)] if key in keys else default


def _exhausted() -> int:
    return (0,).index(1)  # which raises, as `next` would


def rewritten(function: FunctionType, without: Collection[Line] = ()) -> FunctionType:
    """The function itself, if there is nothing to rewrite.

    It is `without` the statements on those lines, so that Numba can say what else is wrong.
    """
    lines = {line for file, line in without if file == function.__code__.co_filename}
    if not (lines or _may_need_it(function)) or not (tree := syntax_of(function)):
        return function
    rewriter, before = _Rewriter(Scope(function, tree), lines), ast.dump(tree)
    if ast.dump(rewriter.visit(tree)) == before:
        return function
    namespace = rewriter.scope.outer | {"__name__": function.__module__}
    module = ast.fix_missing_locations(ast.Module([*rewriter.loops, tree]))
    with suppress(SyntaxError):  # as of `nonlocal`, which does not compile anyway
        compiled = compile(module, function.__code__.co_filename, "exec", dont_inherit=True)
        *loops, code = (each for each in compiled.co_consts if isinstance(each, CodeType))
        namespace |= {loop.co_name: FunctionType(loop, namespace) for loop in loops}
        return FunctionType(code, namespace, None, function.__defaults__)
    return function


def _may_need_it(function: FunctionType) -> bool:
    """Parsing a file is slow, and most functions have no need."""
    names = names_in(function.__code__)
    values = [binding.value for binding in bindings_of(function)]
    modules = [vars(value) for value in values if isinstance(value, ModuleType)]
    values += [module[name] for module in modules for name in names & module.keys()]
    mentioned = names & {"value", *(consumer.__name__ for consumer in _CONSUMERS)}
    return bool(mentioned) or any(isinstance(value, dict | EnumType) for value in values)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, scope: Scope, skipped: set[int]) -> None:
        self.scope, self._skipped = scope, skipped
        self.loops: list[ast.FunctionDef] = []

    def visit(self, node: Any) -> Any:
        if _is_skippable(node) and any(node.lineno <= n <= node.end_lineno for n in self._skipped):
            return ast.copy_location(ast.Pass(), node)
        new = self._of_constants(node) or self.generic_visit(node)
        if isinstance(new, ast.Call) and new is node:
            new = self._of_generator(node) or node
        return ast.copy_location(new, node)

    def _of_constants(self, node: ast.AST) -> ast.expr | None:
        """What a use of a constant dict or of an Enum becomes."""
        meaning = self.scope.value_of
        match node:
            case ast.Subscript(owner, key, ast.Load()) if table := self._table(owner):
                return self._call(_look_up, *table, self.visit(key))
            case ast.Call(ast.Attribute(owner, "get"), given, []) if table := self._table(owner):
                return self._call(_get, *table, *map(self.visit, given))
            case ast.Call(ast.Attribute(owner, method), [], []) if table := self._table(owner):
                views = {"keys": table[0], "values": table[1], "items": self._call(zip, *table)}
                return views.get(method)
            case ast.Call(kind, [number], []) if is_numbered(meaning(kind)):
                members = self._constant(tuple(meaning(kind)))
                return self._call(_look_up, members, members, self.visit(number))
            case ast.Attribute(kind, name, ast.Load()) if is_numbered(meaning(kind)):
                return self._constant(getattr(meaning(kind), name, None))
            case ast.Attribute(thing, "value", ast.Load()) if not self._is_outer(thing):
                return self._call(member_value, self.visit(thing))
            case ast.Name() | ast.Attribute() if is_numbered(kind := meaning(node)):
                return self._constant(tuple(kind))
            case ast.Name() | ast.Attribute() if table := self._table(node):
                return table[0]
        return None

    def _is_outer(self, node: ast.expr) -> bool:
        return isinstance(self.scope.value_of(node), ModuleType)

    def _table(self, node: ast.AST) -> tuple[ast.expr, ast.expr] | None:
        """A constant dict's keys and values."""
        if type(table := self.scope.value_of(node)) is not dict or not table:
            return None
        return self._constant(tuple(table)), self._constant(list(table.values()))

    def _of_generator(self, call: ast.Call) -> ast.expr | None:
        consumer = self.scope.value_of(call.func)
        if call.keywords or not call.args or not is_consumer(consumer):
            return None
        generator, *others = call.args
        if consumer in (any, all) and not isinstance(generator, ast.GeneratorExp):
            loop = ast.comprehension(ast.Name("_item", ast.Store()), generator, [], 0)
            generator = ast.GeneratorExp(ast.Name("_item"), [loop])
        if not isinstance(generator, ast.GeneratorExp) or len(others) > 1:
            return None
        if consumer not in _LOOPS:  # which takes all the items anyway
            return ast.Call(call.func, [ast.ListComp(generator.elt, generator.generators), *others])
        usual = self._call(_exhausted) if consumer is next else ast.Constant(0)
        return self._hoisted(call, _LOOPS[consumer], generator, (others or [usual])[0])

    def _hoisted(
        self, call: ast.Call, template: str, generator: ast.GeneratorExp, other: ast.expr
    ) -> ast.expr | None:
        """A call of a new function, which is given the variables that the generator reads."""
        if any(isinstance(node, ast.NamedExpr) for node in ast.walk(generator)):
            return None
        read = _names_in(generator) - names_bound_in(generator)
        read |= _names_in(generator.generators[0].iter) | _names_in(other)
        given, name = sorted(read & self.scope.variables), f"_loop_{len(self.loops)}"
        body = ast.parse(template)
        for node in ast.walk(body):
            ast.copy_location(node, call)
        statements = _Filler(generator, other).visit(body).body
        parameters = ast.arguments(args=list(map(ast.arg, given)))
        self.loops.append(ast.copy_location(ast.FunctionDef(name, parameters, statements), call))
        return ast.Call(ast.Name(name), list(map(ast.Name, given)))

    def _call(self, function: Any, *arguments: ast.expr) -> ast.expr:
        return ast.Call(self._constant(function), list(arguments))

    def _constant(self, value: Any) -> ast.expr:
        if type(value := frozen(value)) is int:
            return ast.Constant(value)
        self.scope.outer[name := f"_constant_{len(self.scope.outer)}"] = value
        return ast.Name(name)


class _Filler(ast.NodeTransformer):
    """Fills in a template of `_LOOPS`."""

    def __init__(self, generator: ast.GeneratorExp, other: ast.expr) -> None:
        self._loops, self._parts = generator.generators, {"ITEM": generator.elt, "OTHER": other}

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._parts.get(node.id, node)

    def visit_For(self, node: ast.For) -> ast.stmt:
        [inner] = map(self.visit, node.body)
        for loop in reversed(self._loops):
            for condition in reversed(loop.ifs):
                inner = ast.If(condition, [inner])
            inner = ast.For(loop.target, loop.iter, [inner])
        return ast.copy_location(inner, node)


def is_consumer(value: Any) -> bool:
    return any(value is each for each in _CONSUMERS)


def _is_skippable(node: Any) -> bool:
    """Whether it is a statement that no later one needs in order to compile."""
    if isinstance(node, ast.Assign):
        return not any(map(names_bound_in, node.targets))
    return isinstance(node, ast.Expr | ast.AugAssign)


def _names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


# What the cache's names must follow, since a digest does not look inside these classes.
REWRITES = [f for kind in (_Rewriter, _Filler) for n, f in vars(kind).items() if n[:2] != "__"]
