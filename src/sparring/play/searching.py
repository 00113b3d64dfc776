"""A player that searches."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from sparring.data import Batch
from sparring.machine import thread_count
from sparring.play.by_parts import PartsPlayer
from sparring.play.player import Player
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.results import WIN_OR_LOSE, ResultRange
from sparring.rules.sequencing import sequenced
from sparring.search import Evaluator, require_searchable, search, tuning_for

_POSITIONS_A_TASK = 128  # enough to fill the network's batch
_UNSEARCHED_A_TASK = 4096


@dataclass(frozen=True)
class SearchPlayer(Player):
    """Guided by a network or, without one, by random games."""

    game: Game
    evaluator: Evaluator | None  # of the `sequenced` game
    simulations: int  # for each move; 0 is the network alone
    threads: int | None = None
    results: ResultRange = WIN_OR_LOSE  # the network's; unless they are points, the survey's serve

    def __post_init__(self) -> None:
        require_searchable(sequenced(self.game), self.simulations)
        thread_count(self.threads)

    @property
    def deterministic(self) -> bool:
        return self.evaluator is not None

    def decide(self, roots: Batch) -> Batch:
        if len(self.game.parts) > 1:
            return PartsPlayer(self.game, replace(self, game=sequenced(self.game))).decide(roots)
        rules, threads = rules_of(self.game), thread_count(self.threads)
        afterstates = getattr(self.evaluator, "judges_afterstates", False)
        guided = self.simulations if self.evaluator else 0
        tuning = tuning_for(rules, guided, self.results, afterstates)

        def work(piece: Batch) -> Batch:
            return search(rules, self.evaluator, piece, self.simulations, tuning)

        least = 1 if self.simulations else _POSITIONS_A_TASK  # that are worth a thread
        most = _POSITIONS_A_TASK if self.simulations else _UNSEARCHED_A_TASK
        pieces = roots.split(int(np.clip(-(-len(roots) // threads), least, most)))
        if len(pieces) < 2:
            return work(roots)
        with ThreadPoolExecutor(threads) as pool:
            return Batch.cat(pool.map(work, pieces))
