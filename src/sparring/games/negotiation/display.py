"""A negotiation in the browser."""

from string import ascii_lowercase

from sparring.games.negotiation import rules
from sparring.games.negotiation.notation import letters_of
from sparring.native import Array
from sparring.rules import Control, Counters, Event, State, Thing, View

_CHANNELS = {  # by whether proposals are shown, and whether there are messages
    (True, True): "You see each other's proposals and messages.",
    (True, False): "You see each other's proposals.",
    (False, True): "You see each other's messages, but not the proposals.",
    (False, False): "You see nothing of each other's proposals.",
}
_REWARDS = ("Each scores only its own points.", "Shared: both score the points of both.")


def view(items: int, most: int, length: int, symbols: int, talking: bool) -> View:
    counts = [Control(range(most + 1), f"Item {n + 1}", "You keep") for n in range(items)]
    letters = ascii_lowercase[:symbols]
    message = [
        Control(letters, f"Symbol {n + 1}", "You say") if talking else None for n in range(length)
    ]
    form = [Control(["Propose", "Accept their offer"]), *counts, *message]
    return View(things, score=score, tell=tell, form=form)


def things(state: State, seat: int) -> list[Thing]:
    is_over, proposer = rules.is_over(state), (state.turn - state.accepted + 1) % 2
    shown: list[Thing] = [
        Counters("Channel", _CHANNELS[bool(state.shown), bool(state.talking)]),
        Counters("Reward", _REWARDS[int(state.prosocial)]),
        _by_item("Pool", state.pool),
        *(
            _by_item("Points for one", state.utilities[each], each)
            for each in range(2)
            if each == seat or is_over
        ),
    ]
    if state.turn > state.accepted and (state.shown or proposer == seat or is_over):
        got = "Gets" if rules.is_agreed(state) else "Would get"
        shown.append(_by_item(got, state.proposal, proposer))
        shown.append(_by_item(got, state.pool - state.proposal, 1 - proposer))
    return shown


def _by_item(label: str, counts: Array, seat: int | None = None) -> Thing:
    return Counters(label, {f"item {n}": count for n, count in enumerate(counts, 1)}, seat)


def score(state: State) -> list[int]:
    return [rules.gain(state, seat) if rules.is_agreed(state) else 0 for seat in range(2)]


def tell(event: Event) -> str:
    after = event.after
    if event.mover < 0:
        return ""
    if after.accepted:
        together = f"{rules.share(after, 0, joint=True):.0%}"
        return f"{event.who} accepted. Together that is {together} of the best."
    counts = ", ".join(map(str, after.proposal))
    offer = f"offered to keep {counts}" if after.shown or event.move else "made a sealed offer"
    said = f", and said “{letters_of(after.message)}”" if after.talking else ""
    ending = " Time is up, with no deal." if rules.is_over(after) else ""
    return f"{event.who} {offer}{said}.{ending}"
