"""Many searches in step, so that the network sees their leaves as one batch."""

import numpy as np

from sparring.data import Batch
from sparring.errors import SparringError
from sparring.native import Array
from sparring.native.jit import kernel
from sparring.native.requests import CompiledNetwork, new_request
from sparring.rules.calls import Handle, copy_row
from sparring.rules.compiled import Rules, rules_of
from sparring.rules.game import Game
from sparring.rules.hiding import require_open
from sparring.rules.results import WIN_OR_LOSE, ResultRange
from sparring.rules.survey import cut_short_result, survey
from sparring.search import leaves
from sparring.search.protocols import Evaluator
from sparring.search.root import read_policy
from sparring.search.rounds import Scratch, run_round
from sparring.search.tree import (
    DEAL_SAMPLES,
    EDGE,
    HEAD,
    MAX_CANDIDATES,
    NODE,
    NONE,
    ROOT,
    Tree,
    Tuning,
    plant,
    tree_at,
)

MAX_SIMULATIONS = 10_000_000
_AMPLE_VISITS = 30
_FINEST_POINTS = 0.001
_AFTERSTATE_SHARPNESS = 0.4
_CACHE_BYTES = 8 << 20
# `search` takes as many positions at a time as fit: to fill batches, or else the processor's cache.
_BATCHING_BYTES, _DIRECT_BYTES = 64 << 20, 1 << 20


class Searcher:
    """A forest of `trees` searches for one thread. Without an evaluator it plays random games."""

    def __init__(
        self,
        rules: Rules,
        evaluator: Evaluator | None,
        tuning: Tuning,
        streams: Array,
        simulations: int,
    ) -> None:
        game, trees = rules.game, len(streams)
        require_searchable(game, simulations)
        self.evaluator = evaluator
        nodes, edges = _first_size(game, simulations)
        self.forest = Tree(
            head=np.zeros((trees, 1), HEAD),
            stream=np.array(streams, np.uint64),
            ranks=np.empty((trees, MAX_CANDIDATES), np.float32),
            nodes=np.empty((trees, nodes), NODE),
            edges=np.empty((trees, edges), EDGE),
            states=np.empty((trees, nodes, game.words), np.uint64),
            sums=np.empty((trees, nodes, game.seats)),
            values=np.empty((trees, nodes, game.seats), np.float32),
            estimates=np.empty((trees, nodes, game.seats), np.float32),
        )
        self.forest.head["lowest"], self.forest.head["highest"], _ = tuning.results
        width = game.seats + survey(rules).widest if evaluator else 0
        wanted = min(_CACHE_BYTES // (4 * width), 16 * trees * nodes) if evaluator else 0
        slots = 1 << wanted.bit_length()
        compiled = evaluator if isinstance(evaluator, CompiledNetwork) else None
        if compiled and compiled.sizes != (game.observation_size, game.mask_size, game.seats):
            raise SparringError(f"The network does not fit {game.name}.")
        afterstates = bool(compiled and compiled.judges_afterstates)
        self.tuning = tuning._replace(afterstates=afterstates, scale=tuning.results.scale)
        request, self._network_scratch = new_request(compiled.scratch_bytes if compiled else 0)
        self._scratch = Scratch(
            playouts=evaluator is None,
            compiled=compiled.addresses if compiled else (0, 0),
            request=request,
            actions=np.empty(game.mask_size, np.int32),
            values=np.empty(game.seats, np.float32),
            wide_answer=np.empty(game.seats + game.mask_size, np.float32),
            evaluations=np.zeros(1, np.int64),
            cache=leaves.Cache(np.zeros(slots, np.uint64), np.empty((slots, width), np.float32)),
            observations=np.empty((trees, game.observation_size), np.float32),
            spare_states=np.empty((2, game.words), np.uint64),
            spare_weights=np.empty(game.mask_size),
        )
        self._logits = np.empty((0, game.mask_size), np.float32)
        self._values = np.empty((0, game.seats), np.float32)

    @property
    def evaluations(self) -> int:
        return int(self._scratch.evaluations[0])

    @property
    def results(self) -> ResultRange:
        """The network's range, widened by the results that the searches have met."""
        head = self.forest.head
        return ResultRange(float(head["lowest"].min()), float(head["highest"].max()))

    def advance(self, handle: Handle) -> int:
        """One round of simulations and one call of the network. Returns how many trees are DONE."""
        try:
            rows, done, cramped = run_round(
                self.forest, handle, self.tuning, self._scratch, self._logits, self._values
            )
        except FloatingPointError:
            raise SparringError("The network's output is NaN.") from None
        if cramped:
            self._enlarge()
        if rows and self.evaluator:
            logits, values = self.evaluator(self._scratch.observations[:rows])
            expected = (rows, len(handle.legal)), (rows, len(handle.scores))
            if (logits.shape, values.shape) != expected:
                raise ValueError(f"The evaluator's logits and values need the shapes {expected}.")
            self._logits = np.ascontiguousarray(logits, np.float32)
            self._values = np.ascontiguousarray(values, np.float32)
            self._scratch.evaluations[0] += rows
        return done

    def _enlarge(self) -> None:
        """Double the nodes if a tree has used them all, and otherwise the edges."""
        forest = self.forest
        crowded = forest.head["nodes"].max() == forest.nodes.shape[1]
        names = ("nodes", "states", "sums", "values", "estimates") if crowded else ("edges",)
        doubled = {name: np.concatenate([getattr(forest, name)] * 2, axis=1) for name in names}
        self.forest = forest._replace(**doubled)


def tuning_for(
    rules: Rules,
    simulations: int = 0,
    results: ResultRange = WIN_OR_LOSE,
    afterstates: bool = False,
) -> Tuning:
    """For a search of so many simulations, with a network of that range which may judge those."""
    typical = survey(rules)
    # Looking ahead costs a step for every move, and pays in short, narrow, compiled games.
    tuning = Tuning(lookahead=typical.length * typical.branching < 250 and not rules.is_slow)
    results = results if results.is_points else typical.results
    tuning = tuning._replace(results=results, cut_short=cut_short_result(rules, results))
    if results.is_points:
        tuning = tuning._replace(finest=_FINEST_POINTS)
    # With simulations to spare for every move, it pays to doubt the network's priors.
    if simulations >= _AMPLE_VISITS * typical.branching:
        tuning = tuning._replace(first_play_urgency=0.0, sharpness=0.7)
    # Such a network judges positions far better than it picks moves.
    return tuning._replace(sharpness=_AFTERSTATE_SHARPNESS) if afterstates else tuning


def require_simulations(simulations: int) -> None:
    if not 0 <= simulations <= MAX_SIMULATIONS:
        raise SparringError(f"Simulations run from 0 to {MAX_SIMULATIONS:,}, not {simulations:,}.")


def require_searchable(game: Game, simulations: int = 0) -> None:
    require_simulations(simulations)
    if reason := obstacle(game):
        raise SparringError(f"AlphaZero's search cannot play {game.name}: {reason}.")
    if simulations:
        require_open(rules_of(game))


def obstacle(game: Game) -> str | None:
    """Why search cannot play this game, if it cannot. Give it a game's `sequenced` form."""
    if game.hidden:
        return "it has hidden information"
    return "its moves' parts have too many choices" if len(game.parts) > 1 else None


def tree_bytes(game: Game, simulations: int) -> int:
    """The memory that one tree starts with."""
    nodes, edges = _first_size(game, simulations)
    return nodes * (NODE.itemsize + 8 * game.words + 16 * game.seats) + edges * EDGE.itemsize


def _first_size(game: Game, simulations: int) -> tuple[int, int]:
    """Enough nodes unless chance adds some, and enough edges unless the game is wide."""
    nodes = simulations + simulations // 2 + 8  # a win found by looking ahead takes a second node
    return nodes, nodes * min(game.mask_size, 16) + max(game.mask_size, game.outcomes, DEAL_SAMPLES)


@kernel
def _plant_all(
    forest: Tree, rules: Handle, tuning: Tuning, states: Array, plies: Array, budget: int
) -> None:
    for index in range(len(states)):
        plant(tree_at(forest, index), rules, tuning, states[index], plies[index], budget)


@kernel
def _read_all(forest: Tree, actions: Array, policies: Array, values: Array) -> None:
    for index in range(len(actions)):
        tree = tree_at(forest, index)
        actions[index] = read_policy(tree, policies[index])
        copy_row(tree.values[ROOT], values[index])


def search(
    rules: Rules,
    evaluator: Evaluator | None,
    roots: Batch,
    simulations: int,
    tuning: Tuning,
) -> Batch:
    """Search each of `roots`, which has `state`, `ply` and `stream`, with a seat to move.

    Returns `action`, `policy` [rows, actions], `value` [rows, seats] by seat, `proven`, and the
    `simulations` run: fewer than asked once the value is proven.
    """
    game = rules.game
    if (rules.inspect(roots.state, roots.ply).mover < 0).any():
        raise SparringError("Search needs a position in which a seat is to move.")
    batching = evaluator is not None and not isinstance(evaluator, CompiledNetwork)
    room = _BATCHING_BYTES if batching else _DIRECT_BYTES
    size = int(np.clip(room // tree_bytes(game, max(simulations, 0)), 1, 512))
    results = []
    for some in roots.split(size):
        searcher = Searcher(rules, evaluator, tuning, some.stream, simulations)
        action = np.empty(len(some), np.int64)
        policy = np.zeros((len(some), game.mask_size), np.float32)
        value = np.empty((len(some), game.seats), np.float32)
        with rules.handle(tuning.cut_short) as handle:
            states, plies = np.ascontiguousarray(some.state), some.ply.astype(np.int64)
            _plant_all(searcher.forest, handle, searcher.tuning, states, plies, simulations)
            while searcher.advance(handle) < len(some):
                pass
        forest = searcher.forest
        _read_all(forest, action, policy, value)
        proven, run = forest.nodes["proof"][:, ROOT] != NONE, forest.head["simulations"][:, 0]
        results.append(
            Batch(action=action, policy=policy, value=value, proven=proven, simulations=run)
        )
    return Batch.cat(results)
