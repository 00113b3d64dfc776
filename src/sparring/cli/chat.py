"""A negotiation between a person at the terminal and a model."""

import re
from contextlib import suppress

import numpy as np

from sparring.apps.dialogue.deals import ITEMS, SELECTION, Split, Valuation, random_hands, scores
from sparring.apps.dialogue.negotiator import Negotiator, Speaker

_MOST_WORDS = 200  # in a turn


def chat_with(speaker: Speaker, rollouts: bool, seed: int | None) -> None:
    random = np.random.default_rng(seed)
    mine, theirs = random_hands(random)
    agent = Negotiator(speaker, theirs, rollouts, int(random.integers(2**31)))
    print(f"There are {_items(mine.counts)}. To you, {_values(mine)}.")
    print("Agree on who gets what. Type done when you have, or quit.")
    with suppress(EOFError, KeyboardInterrupt):
        if _talk(agent):
            splits = _ask_split(mine), agent.choose()
            print(f"It takes {_items(splits[1])}. To it, {_values(theirs)}.")
            points = scores((mine, theirs), splits)
            verdict = "A deal" if points else "Your choices do not fit, so there is no deal"
            print("{}. You score {}, and it scores {}.".format(verdict, *points or (0, 0)))


def _talk(agent: Negotiator) -> bool:
    """False if the person leaves."""
    while True:
        # As the corpus has them: in lower case, with punctuation apart.
        words = re.findall(r"[\w']+|[^\w\s]", input("You: ").lower().replace("\u2019", "'"))
        if words in (["quit"], ["exit"]):
            return False
        if words == ["done"]:
            agent.hear(SELECTION)
            return True
        if not 0 < len(words) <= _MOST_WORDS:
            print(f"Say something, in up to {_MOST_WORDS} words; or done, or quit.")
            continue
        agent.hear(" ".join(words))
        if (reply := agent.speak()) == SELECTION:
            print("It is ready to choose.")
            return True
        print(f"It: {re.sub(r' ([.,!?])', lambda found: found[1], reply)}")


def _ask_split(hand: Valuation) -> Split:
    while True:
        typed = input(f"How many {', '.join(f'{item}s' for item in ITEMS)} do you take? ")
        split = tuple(map(int, re.findall(r"-?\d{1,9}", typed)))
        if len(split) == len(ITEMS) and min(*split, *hand.rest(split)) >= 0:
            return split
        print(f"Give three numbers, at most {' '.join(map(str, hand.counts))}.")


def _items(split: Split) -> str:
    return ", ".join(f"{n} {item}{'s' * (n != 1)}" for n, item in zip(split, ITEMS, strict=True))


def _values(hand: Valuation) -> str:
    worths = zip(ITEMS, hand.values, strict=True)
    return ", ".join(f"a {item} is worth {value}" for item, value in worths)
