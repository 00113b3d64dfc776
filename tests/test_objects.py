"""States that are objects: what they may hold, and that the engine plays them like any other."""

import copy
import pickle
import pickletools
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np
import pytest
from drafts import Bet, Card, Heap, Kuhn, heap, kuhn, take
from hypothesis import given
from hypothesis import strategies as st

from sparring import Agent, Position, Secrets, SparringError, check, solve
from sparring.rules.objects.encoding import Codec, unpack
from sparring.rules.packing import pack_game
from sparring.rules.perft import perft

Pair = namedtuple("Pair", "left right")


@dataclass(slots=True)
class Slotted:
    part: object


class Deck(list):
    pass


class Plain:
    pass


CONSTANTS = [Plain, Pair, Slotted, Deck, Card, Bet, *Bet]
atoms = st.none() | st.booleans() | st.integers() | st.text(max_size=3) | st.binary(max_size=3)
atoms |= st.floats(allow_nan=False) | st.sampled_from(
    [*Bet, Fraction(1, 3), range(2, 9), np.int8(3)]
)
keys = st.recursive(atoms, lambda inner: st.builds(Pair, inner, inner) | st.builds(Card, inner))
values = st.recursive(
    keys | st.sets(keys, max_size=3) | st.frozensets(keys, max_size=3),
    lambda inner: st.one_of(
        *(st.lists(inner, max_size=3).map(kind) for kind in (list, tuple, deque, Deck)),
        *(st.dictionaries(keys, inner, max_size=3).map(kind) for kind in (dict, OrderedDict)),
        st.lists(keys, max_size=3).map(Counter),
        st.builds(Slotted, inner),
    ),
    max_leaves=12,
)


def encoded(value):
    codec = Codec(CONSTANTS)
    codec.begin(None)
    return codec.pack(codec.flatten(value))


def decoded(data):
    codec = Codec(CONSTANTS)
    codec.begin(None)
    return codec.build(unpack(data))


@given(values)
def test_a_value_comes_back_equal_and_of_its_type_and_encodes_alike(value):
    again = decoded(encoded(value))
    assert (again, type(again)) == (value, type(value))
    assert encoded(again) == encoded(copy.deepcopy(value)) == encoded(value)


def test_what_is_shared_stays_shared_even_in_a_cycle():
    hand, owner = [np.arange(6).reshape(2, 3)], Slotted(None)
    owner.part = [hand, hand, owner, [hand[0]], defaultdict(lambda: [7]), deque([1], maxlen=1)]
    again = decoded(encoded(owner))
    first, second, itself, other, defaults, queue = again.part
    assert (first is second, itself is again, other[0] is first[0]) == (True, True, True)
    assert (first[0].tolist(), defaults["new"], queue.maxlen) == ([[0, 1, 2], [3, 4, 5]], [7], 1)


def test_a_set_of_instances_encodes_alike_wherever_they_lie_in_memory():
    def cards(order):
        made = {rank: Plain() for rank in order}
        for rank, card in made.items():
            card.rank, card.hand = rank, None
        hand = set(made.values())
        made[0].hand = hand
        return hand

    assert encoded(cards(range(20))) == encoded(cards(range(19, -1, -1)))


def test_a_class_with_its_own_luck_is_solved_to_the_known_value(tmp_path):
    solved = solve(kuhn(), tmp_path, quiet=True)
    assert solved.evaluation["value"] == pytest.approx(-1 / 18, abs=1e-3)
    position = Position.read(solved.game, "1 pass")
    assert isinstance(position.plain(), Kuhn)
    assert str(position) == f"bets=[{Bet.PASS!r}], cards[1]={position.plain().cards[1]!r}"


def test_search_and_perft_take_objects():
    game = heap()
    assert [Agent(game, None, 2000).move(moves) for moves in ("", "two", "three")] == [
        "one",
        "three",
        "two",
    ]
    assert perft(Position.read(game), 3) == 27
    assert check(game, 200).uncompiled == ["legal", "mover", "observe", "play", "result"]


@pytest.mark.parametrize(
    "declared",
    [
        {"state": Heap, "initial": {"stones": 6}},
        {"state": Heap(6)},
        {"state": lambda: Heap(6)},
        {"state": lambda: {"stones": 6, "taken": {0: [], 1: []}, "seat": 0}},
        {"state": {"stones": 6, "taken": {0: [], 1: []}, "seat": 0}},
    ],
)
def test_a_state_may_be_declared_in_several_ways(declared):
    assert Agent(heap(**declared), None, 500).move("") == "two"


def test_a_changed_copy_of_a_game_takes_rules_for_the_object_too():
    game = replace(heap(), draw=lambda state: "o" * state.stones + str(state.taken[0]))
    assert str(Position.read(game, "three")) == "oooooo[3]"


def test_a_leak_and_an_undeclared_secret_are_found_in_an_object():
    def peek(state, seat, out):
        out[state.cards[1 - seat].rank] = 1

    with pytest.raises(
        SparringError, match=r"`observe` shows seat . something of the field 'cards'"
    ):
        check(kuhn(observe=peek), 200)
    with pytest.raises(SparringError, match="keeps part of the field 'cards'"):
        check(kuhn(hidden=None), 200)


@dataclass
class Diary:
    entries: list = field(default_factory=list)
    extra: list = field(default_factory=list)


def diary(state=Diary, entry=lambda day: day):
    """Random play hardly ever writes for long, so the room that it shows is far too little."""

    def play(state, action):
        state.entries.append(action)
        if action == 0 and len(state.entries) > 12:
            state.extra.append(entry(len(state.entries)))
            state.late = True

    return heap(
        state=state,
        seats=1,
        actions=3,
        max_length=500,
        mover=lambda state: 0,
        legal=lambda state, mask: mask.fill(True),
        play=play,
        result=lambda state, scores: any(state.entries),
        observe=lambda state, seat, out: out.fill(len(state.entries)),
    )


def test_a_state_may_outgrow_those_of_random_games():
    state = Position.read(diary()).after(*[0] * 150).plain()
    assert (state.entries, state.extra, state.late) == ([0] * 150, [*range(13, 151)], True)


def test_one_that_outgrows_all_room_says_how_to_give_it_more():
    def noise(day):
        return np.random.default_rng(day).bytes(200)

    with pytest.raises(SparringError, match=r"line \d+: after `play`, .* `max_bytes = \d+`"):
        Position.read(diary(entry=noise)).after(*[0] * 150)
    roomy = type("Roomy", (Diary,), {"max_bytes": 40_000})
    assert len(Position.read(diary(roomy, noise)).after(*[0] * 150).plain().extra) == 138


def test_what_a_state_cannot_hold_is_named():
    def play(state, action):
        state.stones = (stone for stone in range(3))

    with pytest.raises(SparringError, match="after `play`, the state cannot hold <generator"):
        heap(play=play)


def test_a_rule_that_only_reads_may_not_change_an_object():
    def result(state, scores):
        state.bets.append(Bet.PASS)
        return True

    with pytest.raises(SparringError, match="`result` changes the state"):
        check(kuhn(result=result), 50)


def test_a_private_attribute_needs_an_item_for_each_seat():
    with pytest.raises(SparringError, match="'bets' needs to be a list with an item for each"):
        kuhn(hidden=Secrets(private="bets"))


def test_another_process_reads_the_same_states_which_are_no_pickles():
    game = kuhn()
    position = Position.read(game, "5 bet")
    there = Position(pickle.loads(pack_game(game)), position.state)
    assert (there.game is not game, str(there)) == (True, str(position))
    with pytest.raises(ValueError, match=r"opcode|pickle"):
        list(pickletools.genops(position.state.tobytes()))


class Token:
    def __init__(self):
        self.owner, self.notes = None, []


TOKENS = [Token(), Token()]


def test_a_global_instance_is_copied_if_it_is_assigned_to_and_may_not_change_otherwise():
    def start(state):
        state.tokens = list(TOKENS)

    def claim(state, action):
        state.tokens[0].owner = state.seat
        take(state, action)

    def scribble(state, action):
        state.tokens[0].notes.append(1)
        take(state, action)

    assert Position.read(heap(start=start, play=claim), "one").plain().tokens[0].owner == 0
    assert TOKENS[0].owner is None
    with pytest.raises(SparringError, match="change a Token that a global holds"):
        heap(start=start, play=scribble)
