"""Which of a round's attacks are one ship's, and so share its command and its cards."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from sparring.apps.armada.upgrades import CONCENTRATE_FIRE
from sparring.errors import SparringError
from sparring.games.armada.ships import HUGE, SPECIAL

if TYPE_CHECKING:
    from sparring.apps.armada.scenario import Attack

_Activation = dict[int, "Attack"]  # by place in the round


def numbered(attacks: Sequence[Attack]) -> tuple[Attack, ...]:
    """The attacks, with the ships of a class told apart wherever that can change the odds."""
    numbers: dict[int, int | None] = {}
    for ship in dict.fromkeys(attack.ship for attack in attacks):
        of_class = {place: attack for place, attack in enumerate(attacks) if attack.ship == ship}
        numbers |= zip(of_class, _numbers(of_class), strict=True)
    return tuple(replace(attack, number=numbers[place]) for place, attack in enumerate(attacks))


def wants_command_later(attacks: Sequence[Attack], place: int) -> bool:
    """Whether this attack's ship may concentrate fire in a later one of the `numbered` attacks."""
    attacker = attacks[place].attacker
    return any(later.commands for later in attacks[place + 1 :] if later.attacker == attacker)


def _numbers(of_class: _Activation) -> Sequence[int | None]:
    """Without numbers, a class's attacks are one ship's if they can be."""
    attacks = list(of_class.values())
    if any(attack.number for attack in attacks) or not (fault := _fault(of_class)):
        return _checked_numbers(of_class)
    if _is_doubtful(attacks):
        raise _not_one_ship(of_class, fault)
    if any(attack.commands or attack.discards for attack in attacks):
        return range(1, len(attacks) + 1)
    return [None] * len(attacks)  # so that the solver shares the work of equal attacks


def _checked_numbers(of_class: _Activation) -> list[int]:
    numbers = {place: attack.number or 1 for place, attack in of_class.items()}
    for number in sorted(set(numbers.values())):
        activation = {place: of_class[place] for place in of_class if numbers[place] == number}
        if fault := _fault(activation):
            raise _not_one_ship(activation, fault)
        _check_command(activation)
    return list(numbers.values())


def _fault(activation: _Activation) -> str | None:
    """The rule that one ship would break by making all these attacks."""
    attacks = list(activation.values())
    arcs, most = [attack.arc for attack in attacks], 3 if attacks[0].ship.size == HUGE else 2
    if len(set(arcs)) < len(arcs):
        return "a ship attacks only once a round from each zone"
    if SPECIAL in arcs and "front" in arcs:
        return "an ignition attack is the front zone's one attack in the round"
    if SPECIAL in arcs[1:]:
        return "an ignition attack must be a ship's first"
    if len(arcs) > most:
        return f"it makes at most {most} attacks a round"
    if max(activation) - min(activation) >= len(activation):
        return "a ship makes its attacks one after the other"
    return None


def _is_doubtful(attacks: list[Attack]) -> bool:
    """Whether attacks that need several ships could be meant in ways that have different odds."""
    arcs = {attack.arc for attack in attacks}
    if len(arcs) == 1:  # each is another ship's
        return False
    commands = sum(bool(attack.commands) for attack in attacks)
    cards = Counter(card for attack in attacks for card in attack.discards)
    # A special arc is easily taken for one more arc that the same ship can fire.
    return SPECIAL in arcs or max([commands, *cards.values()]) > 1


def _check_command(activation: _Activation) -> None:
    offers = {place: attack.commands for place, attack in activation.items() if attack.commands}
    if len(set(offers.values())) > 1 and CONCENTRATE_FIRE not in offers.values():
        raise SparringError(
            f"{_named(activation)} are one ship's, and it concentrates fire once a round, so its "
            "dial and its token cannot go to different attacks. Put :dial:token on one, or on "
            "each for the better choice. For a second ship, add :ship=2."
        )


def _not_one_ship(activation: _Activation, fault: str) -> SparringError:
    return SparringError(
        f"{_named(activation)} cannot all be one ship's: {fault}. "
        "Say which ship makes each: add :ship=2 to a second ship's attacks, and so on."
    )


def _named(activation: _Activation) -> str:
    *others, last = (str(place + 1) for place in activation)
    ship = activation[min(activation)].ship
    return f"Attacks {', '.join(others)} and {last} ({ship.name})"
