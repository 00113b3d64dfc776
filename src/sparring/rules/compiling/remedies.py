"""What to write in place of each thing that does not compile."""

import ast
import re
from collections.abc import Sequence
from textwrap import shorten

SYNTAX: dict[type, str] = {
    ast.GeneratorExp: "this generator does not compile. Write a list comprehension, or a loop.",
    ast.SetComp: "a set comprehension does not compile. Write `set([...])`, or mark an array.",
    ast.With: "`with` does not compile. Move it out of the rules.",
    ast.Import: "an import in a rule does not compile. Move it to the top of the file.",
    ast.ImportFrom: "an import in a rule does not compile. Move it to the top of the file.",
    ast.Global: "compiled rules cannot change a global. Keep it in the state.",
    ast.YieldFrom: "`yield from` does not compile. Return a list.",
    ast.MatchSequence: "this pattern does not compile. Write `if` and `elif`.",
    ast.MatchMapping: "this pattern does not compile. Write `if` and `elif`.",
    ast.MatchClass: "this pattern does not compile. Write `if` and `elif`.",
}
FLAT = "`.flat` has indices that cannot be checked. Use `.ravel()`."
STARRED = "unpacking with `*` does not compile. Use an index and a slice."
EXCEPT = "compiled rules cannot catch one kind of error. Test for the case beforehand."
RECURSION = "`{name}` calls itself. Use a loop; for a board's groups, `connected_group`."
NO_FUNCTION = "`{name}` is a method or an object. Make it a function."
NAMED_ACTIONS = (
    "compiled, `{name}` gets only an action's number. Declare the actions as an Enum whose values "
    "are 0, 1, 2 and so on, and compare with its members."
)
CHANGED_GLOBAL = "compiled rules cannot change the global `{name}`. Keep it in the state."
LIST_FIELD = (
    "`{name}.{method}` changes a container's size. In a record, make it a `pile(capacity)` from "
    "sparring.rules, with `push`, `pop`, `remove` and `contents`."
)
KEY = "`{name}` with `key` or `default` does not compile. Keep the best so far in a loop."
DRAW = (
    "`{name}` does not compile. Build it from `random`, `randint`, `randrange`, `uniform`, "
    "`choice`, `sample` or `shuffle`, which do."
)
INSTANCE = "`{name}` is a class. Use numbers, or make it a NamedTuple of them."
ENUM = "the members of `{name}` need integers for their values."
GLOBAL = "`{name}` holds more than numbers or text of one kind. Make it a NumPy array or a tuple."

_UNSUPPORTED = "Write it as a loop over numbers, or with NumPy functions that Numba supports."
_SYMBOLS = {"add": "+", "iadd": "+=", "sub": "-", "mul": "*", "eq": "==", "contains": "in"}
_ACCESSES = {"getitem": "indexing", "setitem": "assigning by index", "static_getitem": "indexing"}


def for_objects(fields: Sequence[str]) -> str:
    listed = shorten(", ".join(fields), 120)
    return (
        "the state is a Python object. Make it a record, a dict that gives each field a NumPy type "
        f'and a shape, as in {{"cards": (np.int8, 52), "seat": np.int8}}. Its fields are {listed}.'
    )


def for_call(name: str, is_cached: bool) -> str:
    if is_cached:
        return f"`{name}` has a cache, which does not compile. Remove its decorator."
    return f"`{name}` does not compile. {_UNSUPPORTED}"


def for_report(report: str) -> str:
    """In place of a page of Numba's."""
    report = report[max(report.rfind("Failed in nopython"), 0) :]
    if found := re.search(
        r"Function\(<[\w -]*?(\w+)(?: at \w+)?>\) found.*?>>> \w+\((.*?)\)\n", report, re.S
    ):
        name, given = found[1], _type_names(found[2])
        what = _ACCESSES.get(name) or f"`{_SYMBOLS.get(name, name)}`"
        return f"{what} does not compile for {given}. Work element by element, in a loop."
    if found := re.search(r"Cannot unify (.*) and (.*?) for '(\w+)", report):
        kinds = f"{_type_names(found[1])} and also {_type_names(found[2])}"
        return f"`{found[3]}` is {kinds}. Give it one type, or use two names."
    if found := re.search(r"Unknown attribute '(\w+)' of type (.*)", report):
        return f"compiled, {_type_names(found[2])} has no `{found[1]}`. {_UNSUPPORTED}"
    if "unify return type" in report:
        return "this function returns things of different types. Have every `return` give one."
    if "list(undefined)" in report:
        return "the type of an empty list is not known. Use an array and a count."
    lines = (line.strip() for line in report.splitlines())
    cause = next((line for line in lines if line and not line.startswith("Failed in")), "")
    cause = shorten(cause, 160).rstrip(".") or "no reason given"
    return f"this does not compile ({cause}). {_UNSUPPORTED}"


def _type_names(text: str) -> str:
    """Numba's, in words."""
    text = re.sub(
        r"<iv=.*?>|reflected |readonly |unaligned |Literal\[(\w+)\]\(.*?\)",
        lambda m: m[1] or "",
        text,
    )
    text = re.sub(r"array\(list\((\w+)\), \dd, \w\)", r"an array made from lists of \1", text)
    text = re.sub(r"Record\(.*(True|False)\)", "the state", text)
    text = re.sub(
        r"nestedarray\((\w+), \(.*?\)\)|array\((\w+), \dd, \w\)", r"an array of \1\2", text
    )
    return shorten(
        re.sub(r"list\((\w+)\)", r"a list of \1", text).replace("unicode_type", "text"), 140
    )
