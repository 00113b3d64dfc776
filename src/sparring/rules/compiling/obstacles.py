"""All that stands between a game's rules and compiling, with what to write instead."""

import ast
import inspect
import linecache
import re
from collections.abc import Iterator
from enum import EnumType
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, TypeGuard

import numpy as np
from numba.core.registry import cpu_target

from sparring.native.digest import is_library
from sparring.rules.authored import leaves_of
from sparring.rules.compiled import Rules
from sparring.rules.compiling import remedies
from sparring.rules.compiling.constants import frozen, is_numbered
from sparring.rules.compiling.jitting import compiled_form, find_unsafe
from sparring.rules.compiling.rewriting import Line, is_consumer
from sparring.rules.compiling.sources import UNKNOWN, Scope, syntax_of
from sparring.rules.compiling.trials import flag_arrays, refusal_of
from sparring.rules.game import Game
from sparring.rules.luck.stand_ins import Draw
from sparring.rules.objects.boxing import Values
from sparring.rules.reach import Reach

_MOST_TRIALS = 8  # of one rule
_CHANGES = {"append", "extend", "insert", "pop", "remove", "add", "discard", "clear", "update"}


class Obstacle(NamedTuple):
    file: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.text}"


def find_obstacles(rules: Rules) -> list[Obstacle]:
    """By file and line. What is known to fail is found by reading, and the rest by trying."""
    game = rules.game
    leaves = {name: rule for name, rule in leaves_of(game).items() if name in rules.python}
    found = list(_of_state(game)) if leaves else []
    for function in Reach(map(inspect.unwrap, leaves.values())).functions:
        found += _of_function(function, bool(game.layout))
    for name, rule in leaves.items():
        found += _of_rule(game, name, rule, {(each.file, each.line) for each in found})
    return sorted(set(found))


def _at(thing: Any, text: str, likely_file: str = "the rules") -> Obstacle:
    """At the line that defines a function or a class."""
    if code := getattr(thing, "__code__", None):
        return Obstacle(code.co_filename, code.co_firstlineno, text)
    functions = Reach([thing]).functions
    files = (f.__code__.co_filename for f in functions if f.__code__.co_filename[0] != "<")
    return Obstacle(next(files, likely_file), getattr(thing, "__firstlineno__", 1), text)


def _of_state(game: Game) -> Iterator[Obstacle]:
    file = _at(game.declared_rule("play"), "").file
    if layout := game.layout:
        text = remedies.for_objects([field.name for field in layout.fields])
        if layout.kind is Values:
            yield Obstacle(file, _line_with(file, r"\bstate\s*="), text)
        else:
            yield _at(layout.kind, text, file)
    for name in flag_arrays(game):
        line = _line_with(file, rf"""["']{re.escape(name)}["']""")
        yield Obstacle(file, line, f"the field {name!r} is an array of bool. Make it np.int8.")


def _line_with(file: str, pattern: str) -> int:
    lines = enumerate(linecache.getlines(file), 1)
    return next((number for number, line in lines if re.search(pattern, line)), 1)


def _of_rule(game: Game, name: str, rule: Any, known: set[Line]) -> Iterator[Obstacle]:
    """What only the whole rule shows. After each refusal, that statement is left out."""
    written = inspect.unwrap(rule)
    for function, cause in find_unsafe(written):
        if cause == "recursion":
            yield _at(function, remedies.RECURSION.format(name=function.__name__))
    if game.layout:
        return
    if not isinstance(written, FunctionType) and not hasattr(written, "py_func"):
        yield _at(written, remedies.NO_FUNCTION.format(name=name))
    elif getattr(rule, "compiled_form", rule) is None:
        yield _at(written, remedies.NAMED_ACTIONS.format(name=name))
    elif not flag_arrays(game):
        skipped = set(known)
        for _ in range(_MOST_TRIALS):
            refusal = refusal_of(game, name, frozenset(skipped))
            if not refusal or refusal.line in skipped:
                break
            text = remedies.for_report(refusal.report)
            yield Obstacle(*refusal.line, text) if refusal.line else _at(written, text)
            if not refusal.line:
                break
            skipped.add(refusal.line)


def _of_function(function: FunctionType, has_objects: bool) -> Iterator[Obstacle]:
    if not (tree := syntax_of(function)):
        return
    scope = Scope(function, tree)
    consumed = [node.args[0] for node in ast.walk(tree) if _consumes_a_generator(node, scope)]
    for node in ast.walk(tree):
        if node not in consumed and (text := _fault(node, scope, has_objects)):
            yield Obstacle(function.__code__.co_filename, getattr(node, "lineno", 1), text)


def _consumes_a_generator(node: ast.AST, scope: Scope) -> TypeGuard[ast.Call]:
    """In a way that is rewritten."""
    match node:
        case ast.Call(callee, [ast.GeneratorExp(), *_], []):
            return is_consumer(scope.value_of(callee))
    return False


def _fault(node: ast.AST, scope: Scope, has_objects: bool) -> str | None:
    match node:
        case ast.Attribute(_, "flat"):
            return remedies.FLAT
        case ast.Starred(_, ast.Store()):
            return remedies.STARRED
        case ast.ExceptHandler(kind) if kind and scope.value_of(kind) is not Exception:
            return remedies.EXCEPT
        case ast.Subscript(owner, _, ast.Store()) if _is_container(scope.value_of(owner)):
            return remedies.CHANGED_GLOBAL.format(name=ast.unparse(owner))
        case ast.Call(ast.Attribute(owner, method)) if method in _CHANGES:
            if _is_container(scope.value_of(owner)):
                return remedies.CHANGED_GLOBAL.format(name=ast.unparse(owner))
            if has_objects and isinstance(owner, ast.Attribute | ast.Subscript):
                return remedies.LIST_FIELD.format(name=ast.unparse(owner), method=method)
        case ast.Call(callee, _, keywords):
            return _of_call(scope.value_of(callee), ast.unparse(callee), bool(keywords))
        case ast.Name(name, ast.Load()):
            return _of_global(scope.value_of(node), name)
    return remedies.SYNTAX.get(type(node))


def _is_container(value: Any) -> bool:
    return isinstance(value, list | dict | set | np.ndarray)


def _of_call(callee: Any, name: str, has_keywords: bool) -> str | None:
    if callee is min or callee is max:
        return remedies.KEY.format(name=name) if has_keywords else None
    if callee is UNKNOWN or isinstance(callee, EnumType) or is_consumer(callee):
        return None
    if isinstance(callee, Draw):
        return None if callee.compiled_form else remedies.DRAW.format(name=name)
    callee = compiled_form(callee)
    if isinstance(callee, FunctionType) and not is_library(callee):
        return None
    if isinstance(callee, type) and not is_library(callee):
        return None if issubclass(callee, tuple) else remedies.INSTANCE.format(name=name)
    return None if _has_a_type(callee) else remedies.for_call(name, hasattr(callee, "cache_info"))


def _of_global(value: Any, name: str) -> str | None:
    if isinstance(value, EnumType):
        return None if is_numbered(value) else remedies.ENUM.format(name=name)
    if value is UNKNOWN or callable(value) or isinstance(compiled_form(value), ModuleType):
        return None
    if type(value) is dict and value:
        value = tuple(value), list(value.values())
    return None if _has_a_type(frozen(value)) else remedies.GLOBAL.format(name=name)


def _has_a_type(value: Any) -> bool:
    """Whether Numba knows it at all."""
    cpu_target.target_context.refresh()
    try:
        cpu_target.typing_context.resolve_value_type(value)
    except Exception:
        return False
    return not isinstance(value, list | set | dict)
