"""Telling which format a corpus is in."""

import re
from collections.abc import Iterable, Iterator

from sparring.apps.dialogue.formats import RAW_DEAL, READERS

# How a first line starts, or what it holds. The first that fits decides.
_SIGNS = [
    ("conversations", re.compile(r'\s*(\{|\[\s*($|[{\["\]]))')),
    ("dealornodeal", re.compile(r"\s*<input>")),
    ("dealornodeal", RAW_DEAL),
    ("fbdialog", re.compile(r"\s*\d+ ")),
    ("parlai", re.compile(r"(.*\W)?(text|labels) *:", re.IGNORECASE)),
]
_TAB_AS_SPACES = "    "
_IF_SO = "If the file is fbdialog as it stands, give that as its format."


def format_of(first_line: str) -> str:
    for name, sign in _SIGNS:
        if sign.match(first_line):
            return name
    start = first_line[:40]
    raise ValueError(f"{start!r} is in none of the formats that are read: {', '.join(READERS)}.")


def confirming_fbdialog(lines: Iterable[str]) -> Iterator[str]:
    """The same lines. Any that start with numbers would pass for fbdialog, so more is asked."""
    labelled, last, in_order, out_of_order = False, 0, 0, 0
    for line in lines:
        yield line  # first, so that the reader refuses a line with no number
        head, tab, _ = line.strip().partition("\t")
        if not tab and _TAB_AS_SPACES in head:
            raise ValueError(f"It has a run of spaces where a tab may belong. {_IF_SO}")
        number = int(head.split(maxsplit=1)[0])
        follows = number in (0, 1, last + 1) or not last
        in_order, out_of_order = in_order + follows, out_of_order + (not follows)
        labelled, last = labelled or bool(tab), number
    if not labelled:
        raise ValueError(f"No line up to this, the last, has a tab and labels. {_IF_SO}")
    if out_of_order >= in_order:
        raise ValueError(f"The numbers up to this line, the last, do not count turns. {_IF_SO}")
