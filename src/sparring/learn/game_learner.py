"""What the learners of games have in common: networks, their start, and their evaluation."""

import math
from contextlib import suppress
from typing import Any, ClassVar

from sparring.data import Batch
from sparring.learn.evaluation import Evaluation
from sparring.learn.imitation import imitate
from sparring.learn.learner import Context, Learner
from sparring.learn.sizing import GameSettings
from sparring.native import Array
from sparring.nets.model import Model
from sparring.nets.seats import SeatNetworks
from sparring.nets.weights import Weights, split_seats
from sparring.play.deadlines import Deadline
from sparring.play.examples import has_result
from sparring.play.exploitability import exploitation_of, policy_of
from sparring.play.player import Player
from sparring.play.sampling import as_played
from sparring.play.trained import Networks, bare_player, player_of
from sparring.rules.compiled import rules_of
from sparring.rules.game_tree import GameTree, TooLargeError, game_tree, is_walkable
from sparring.rules.results import WIN_OR_LOSE, ResultRange
from sparring.rules.sequencing import unsequenced
from sparring.rules.survey import survey
from sparring.runs.checkpoint import NETWORK, Stored, stored_weights
from sparring.runs.folder import PLAYTHROUGHS

_WALKED_POSITIONS = 2_000_000


class GameLearner[SomeSettings: GameSettings](Learner[SomeSettings]):
    """A subclass gives `settings_class` and `iterate`, and adds its own files to `state`."""

    settings_class: ClassVar[type[GameSettings]]

    def __init__(self, model: Model, settings: SomeSettings, context: Context, device: str) -> None:
        super().__init__(settings, context)
        self.model, self.device = model, device
        self.game, self.rules = model.game, rules_of(model.game)
        self.memory_needed = settings.memory_needed(model, context.workers.size)
        self.networks = self.new_networks()
        self.seen = survey(self.rules).seen
        moves = (settings.iterations or math.inf) * settings.moves
        whole = unsequenced(self.game)
        self.evaluation = Evaluation(whole, self.threads, self.run, self.progress, moves)
        self._tree: GameTree | None = None
        self.examples = Batch()  # of recorded games, to learn from before the first iteration

    @property
    def gradient_threads(self) -> int:
        return self.threads if self.device == "cpu" and self.model.shares_batches else 1

    @property
    def cut_short(self) -> float:
        """Every seat's result in a game that reaches `max_length`, by the games so far."""
        return self.seen.widened(self.networks.results).cut_short

    def note_results(self, finished: Array, searched: ResultRange = WIN_OR_LOSE) -> None:
        """Widen the networks' range by those, [games, seats], of games that were played out."""
        self.seen = self.seen.widened(self.networks.results).including(finished).widened(searched)
        self.networks.results = self.networks.results.union(self.seen.results)

    def new_networks(self) -> SeatNetworks:
        return SeatNetworks(self.model, [self.model.new_module(self.settings.seed)], self.device)

    def load_networks(self, weights: Weights) -> None:
        self.networks.load(weights)

    def player(self) -> Player:
        """The networks as they are now, without search."""
        player = player_of(self._stored_networks(), 0, self.threads, self.networks.results)
        return as_played(unsequenced(self.game), player)

    def state(self) -> dict[str, Stored]:
        return {
            NETWORK: stored_weights(lambda: self.networks.weights(), self.load_networks),
            PLAYTHROUGHS: self.evaluation.stored,
        }

    def warm_up(self) -> None:
        self.evaluation.warm_up(self.player())
        if self.game.hidden and self.seen.differ and is_walkable(self.rules, _WALKED_POSITIONS):
            with suppress(TooLargeError):  # that was only an estimate
                self._tree = game_tree(self.rules)
            self.exploitability()

    def begin(self) -> None:
        # Imitation teaches whole results, whatever a network that it starts from stood for.
        self.networks.results = self.networks.results._replace(running=False)
        if self.examples:
            self.monitor.note(f"Learning from {len(self.examples):,} recorded moves first.")
            self.note_results(self.examples.result[has_result(self.examples.result)])
            imitate(self.networks, self.examples, self.settings, self.schedule, self.pool)
            self.examples = Batch()
            self.progress.schedule_steps = 0  # the first games are few, so it warms up again

    def evaluate(self, deadline: Deadline) -> dict[str, Any]:
        player = self.player()
        scores = self.evaluation.scores(player, deadline)
        measures = self.evaluation.measures(player, deadline)
        self.evaluation.keep_records(player, deadline)
        return scores | measures | self.exploitability()

    def exploitability(self) -> dict[str, float]:
        """As a figure of the evaluation, if the game is small enough to have it exactly."""
        if self._tree is None:
            return {}
        player = bare_player(self._stored_networks(), self.networks.results)
        policy = policy_of(self._tree, self.game, player)
        return {"exploitability": exploitation_of(self._tree, policy).exploitability}

    def _stored_networks(self) -> Networks:
        return [(self.networks.model, weights) for weights in split_seats(self.networks.weights())]
