"""The Smart Game Format's trees, nodes and properties, whatever they mean."""

import re
from collections.abc import Iterator

type SgfNode = dict[str, list[str]]  # each property's values, with their escapes left in

_VALUE = r"\[((?:[^\\\]]|\\.)*+)\]"
_TOKEN = re.compile(rf"\s*(?:(?P<mark>[();])|(?P<name>[A-Za-z]+)(?:\s*{_VALUE})+)", re.DOTALL)
_TREE = re.compile(r"\(\s*;")


def main_line(text: str) -> list[SgfNode]:
    """The nodes of the text's one game, taking the first variation at each branch."""
    opening = _TREE.search(text)
    if not opening:
        raise ValueError("Give an SGF record, which starts with '(;', or moves such as D4 pass.")
    nodes: list[SgfNode] = []
    for token in list(_tokens(text, opening.start())):
        if token["mark"] == ")":
            break
        if token["mark"] == ";":
            nodes.append({})
        elif token["name"]:
            name = re.sub("[a-z]", "", token["name"]) or token["name"]  # AddBlack is an old AB
            nodes[-1].setdefault(name, []).extend(re.findall(_VALUE, token[0], re.DOTALL))
    return nodes


def escape(text: str) -> str:
    return re.sub(r"([\\\]])", r"\\\1", text)


def _tokens(text: str, at: int) -> Iterator[re.Match[str]]:
    """Of the tree that opens at this place."""
    depth = 0
    while token := _TOKEN.match(text, at):
        yield token
        at = token.end()
        depth += {"(": 1, ")": -1}.get(token["mark"], 0)
        if not depth:
            if _TREE.search(text, at):
                raise ValueError("The SGF holds several games. Give one.")
            return
    if rest := text[at:].strip():
        raise ValueError(f"The SGF cannot be read from {rest[:20]!r} on.")
    raise ValueError("The SGF ends before its last ')'.")


def only_value(node: SgfNode, name: str) -> str:
    """The value of a property that takes just one."""
    if len(node[name]) > 1:
        raise ValueError(f"{name} takes one value in a node, not {len(node[name])}.")
    return node[name][0].strip()
