"""Four file formats, each read as a stream of records. docs/dialogue.md describes them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from sparring.apps.dialogue.deals import END, SELECTION, THEM, YOU, Deal, Valuation

_FLAGS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False, "": False}
_ESCAPES = {"\\t": "\t", "\\n": "\n", "__PIPE__": "|"}
_DEAL_TAGS = ("input", "dialogue", "output", "partner_input")
_LABELS = {"labels", "eval_labels"}
# A field's name, found from its colon because that is quick. Those that also occur in prose count
# only where a field's value follows, or a gap comes before.
_FIELD_END = r"(?: \W{0,99}$ | \W{1,99}\w{1,99}: )"
_FIELD_NAME = re.compile(
    rf""": (?:
        (?<=(episode_done):) (?= [ ]? \w{{0,9}} {_FIELD_END} )
      | (?<=[ ](reward):) (?= -?[\d.]{{1,99}} {_FIELD_END} )
      | (?<=[ ][ ](id):)
      | (?<=\W(text):) | (?<=\W(labels):) | (?<=(eval_labels):)
      | (?<=(label_candidates):) | (?<=(text_candidates):)
    )""",
    re.VERBOSE | re.IGNORECASE,
)
RAW_DEAL = re.compile(rf"\s*(\d+\s+){{6}}({YOU}|{THEM})")


@dataclass(frozen=True)
class Example:
    text: str
    labels: tuple[str, ...] = ()  # the right replies; none for a last word that got no reply
    candidates: tuple[str, ...] = ()
    reward: float = 0.0
    extra: Mapping[str, str] = field(default_factory=dict)  # any other fields


class Entry(NamedTuple):
    """The examples of one or more lines, which can be read again by themselves."""

    examples: list[Example]
    opens: bool = False  # whether an episode starts with it, whatever came before
    closes: bool = False  # whether the episode ends with it
    deal: Deal | None = None
    ahead: int = 0  # lines that have been read beyond it


# Lines that are not blank, without their endings, to records. A fault is a ValueError.
Reader = Callable[[Iterable[str]], Iterator[Entry]]


def read_parlai(lines: Iterable[str]) -> Iterator[Entry]:
    for line in lines:
        fields: dict[str, str] = {}
        for entry in filter(str.strip, line.split("\t")):
            name, colon, value = entry.partition(":")
            if not colon or (name := name.strip().lower()) in fields:
                fault = "comes twice" if colon else "is not NAME:VALUE"
                raise ValueError(f"The field {entry[:40]!r} {fault}.")
            fields[name] = value
        _require_tabs(line, fields)
        labels = fields.pop("labels", None) or fields.pop("eval_labels", None)
        if "text" not in fields or labels is None:
            raise ValueError(f"The field {'labels' if 'text' in fields else 'text'} is missing.")
        if (done := fields.pop("episode_done", "").strip().lower()) not in _FLAGS:
            raise ValueError(f"episode_done must be True or False, not {done[:40]!r}.")
        example = Example(
            _unescape(fields.pop("text")),
            tuple(map(_unescape, labels.split("|"))),
            tuple(map(_unescape, _listed(fields.pop("label_candidates", "")))),
            _reward(fields.pop("reward", "")),
            {name: _unescape(value) for name, value in fields.items()},
        )
        yield Entry([example], closes=_FLAGS[done])


def read_fbdialog(lines: Iterable[str]) -> Iterator[Entry]:
    context, reward, last, opens = list[str](), 0.0, -1, True
    for line in lines:
        if not (found := re.fullmatch(r"\s*(\d{1,9})(?: (.*))?", line)):
            raise ValueError("A line must start with its number and a space.")
        parts = [
            part.strip().replace("\\n", "\n") for part in (found[2] or "").rstrip().split("\t")
        ]
        if len(parts) > 4:
            raise ValueError("A line has at most text, labels, reward and candidates.")
        text, labels, gain, candidates = parts + [""] * (4 - len(parts))
        if int(found[1]) <= last:
            if context:
                yield Entry([Example("\n".join(context), reward=reward)], opens, ahead=1)
            context, reward, opens = [], 0.0, True
        context.append(text)
        reward, last = reward + _reward(gain), int(found[1])
        if labels:
            example = Example("\n".join(context), _listed(labels), _listed(candidates), reward)
            yield Entry([example], opens)
            context, reward, opens = [], 0.0, False
    if context:
        yield Entry([Example("\n".join(context), reward=reward)], opens)


def read_conversations(lines: Iterable[str]) -> Iterator[Entry]:
    for line in lines:
        _require_object(line)
        try:
            turns = [turn for turns in json.loads(line)["dialog"] for turn in turns]
            texts = [turn["text"] for turn in turns if turn.get("id") != "context"]
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(f"It is not JSON: {getattr(error, 'msg', 'too deep')}.") from None
        except AttributeError, KeyError, TypeError:
            raise ValueError("It needs `dialog`: a list of lists of turns with `text`.") from None
        if not all(isinstance(text, str) for text in texts):
            raise ValueError("A turn's `text` must be a string.")
        yield Entry(_paired(texts), opens=True, closes=True)


def read_deals(lines: Iterable[str]) -> Iterator[Entry]:
    for line in lines:
        own, words, output, partner = _raw_parts(line) if RAW_DEAL.match(line) else _parts(line)
        starts = [at for at, word in enumerate(words) if word in (YOU, THEM)]
        if starts[:1] != [0] or words[-1] != SELECTION:
            raise ValueError(f"A dialogue starts with {YOU} or {THEM} and ends with {SELECTION}.")
        turns = [words[start + 1 : end] for start, end in pairwise([*starts, len(words)])]
        texts = [""] * (words[0] == YOU) + [
            " ".join(turn).removesuffix("<eos>").strip() for turn in turns
        ]
        deal = Deal.read(Valuation.read(own), Valuation.read(partner), " ".join(words), output)
        yield Entry(_paired(texts), opens=True, closes=True, deal=deal)


READERS: dict[str, Reader] = {
    "parlai": read_parlai,
    "fbdialog": read_fbdialog,
    "conversations": read_conversations,
    "dealornodeal": read_deals,
}


def _paired(texts: list[str]) -> list[Example]:
    return [Example(texts[at], tuple(texts[at + 1 : at + 2])) for at in range(0, len(texts), 2)]


def _listed(text: str) -> tuple[str, ...]:
    return tuple(text.split("|")) if text else ()


def _unescape(text: str) -> str:
    for escape, character in _ESCAPES.items():
        text = text.replace(escape, character)
    return text


def _reward(text: str) -> float:
    try:
        return float(text.strip() or 0)
    except ValueError:
        raise ValueError(f"The reward {text[:40]!r} is not a number.") from None


def _tagged(line: str, tag: str) -> list[str]:
    inside, closed, _ = line.partition(f"<{tag}>")[2].partition(f"</{tag}>")
    if not closed:
        raise ValueError(f"<{tag}> ... </{tag}> is missing.")
    return inside.split()


def _parts(line: str) -> list[list[str]]:
    return [_tagged(line, tag) for tag in _DEAL_TAGS]


def _raw_parts(line: str) -> list[list[str]]:
    """The same parts of a line of the corpus as it was before it was split, which has no tags."""
    talk, selection, rest = line.rpartition(SELECTION)
    choice, _, ending = (part.split() for part in rest.partition(END))
    words, verdict, partner = (talk + selection).split(), ending[-7:-6], ending[-6:]
    if not selection or verdict not in (["agree"], ["disagree"]):
        wanted = f"{SELECTION}, a choice, {END}, a reward, agree or disagree, and a context"
        raise ValueError(f"A line without tags ends with {wanted}.")
    if verdict == ["disagree"]:
        choice = verdict
    if choice in (["disagree"], ["disconnect"], ["no", "agreement"]):
        choice = [f"<{'_'.join(choice)}>"]
    return [words[:6], words[6:], choice, partner]


def _require_tabs(line: str, fields: Mapping[str, str]) -> None:
    """A field that has lost its tab would pass for the end of the field before it."""
    if line.count(":") == len(fields):
        return
    for found in _FIELD_NAME.finditer(line):
        name = found[found.lastindex or 0].lower()
        if name not in fields and not (name in _LABELS and fields.keys() & _LABELS):
            raise ValueError(f"Fields are separated by tabs, but there is none before {name}.")


def _require_object(line: str) -> None:
    """JSON is read a line at a time, so that a corpus need not fit in memory."""
    wanted = "Put each conversation on one line, as JSON Lines"
    if line.lstrip().startswith("["):
        raise ValueError(f"It is a JSON array. {wanted}: jq -c '.[]' does that.")
    if line.strip() == "{":
        raise ValueError(f"Its JSON is spread over lines. {wanted}: jq -c . does that.")
