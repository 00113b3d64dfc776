"""The built-in card games as OpenSpiel has them, to check and to play against."""

import numpy as np

from sparring import Agent, Position

NAMES = {"leduc-poker": "leduc_poker", "liars-dice": "liars_dice"}  # whose actions are ours


def spiel_exploitability(agent: Agent) -> float:
    """OpenSpiel's own figure, of the policy that `analyze` shows."""
    import pyspiel

    name = NAMES.get(agent.game.name) or agent.game.name.removeprefix("openspiel:")
    game, examples = pyspiel.load_game(name), {}
    waiting = [game.new_initial_state()]
    while waiting:
        state = waiting.pop()
        if state.current_player() >= 0:
            examples.setdefault(state.information_state_string(), state.history())
        waiting += [state.child(action) for action in state.legal_actions()]
    start = Position.read(agent.game)
    positions = [start.after(*history) for history in examples.values()]
    table = {}
    for key, position, found in zip(examples, positions, agent.analyze_all(positions), strict=True):
        total = sum(found.policy.values())
        table[key] = [
            (position.moves[move][0], share / total) for move, share in found.policy.items()
        ]
    return pyspiel.exploitability(game, table)


def hearts_action(card: int) -> int:
    suit, rank = divmod(card, 13)
    return 4 * rank + suit


def hearts_card(action: int) -> int:
    rank, suit = divmod(action, 4)
    return 13 * suit + rank


def hearts_state(position: Position):
    """After the same deal, passes and play."""
    import pyspiel

    seed, *cards = position.history
    dealt = Position.read(position.game).after(seed).plain()
    hands = [np.flatnonzero(hand >> np.arange(52) & 1).tolist() for hand in dealt.hands]
    state = pyspiel.load_game("hearts").new_initial_state()
    state.apply_action(int(dealt.direction))
    for card in [*np.transpose(hands).ravel().tolist(), *cards]:
        state.apply_action(hearts_action(card))
    return state
