"""From a policy on the tree to the table that an agent plays by."""

import numpy as np

from sparring.native import Array
from sparring.native.jit import kernel
from sparring.nets.policy_table import PolicyTable
from sparring.play.exploitability import collect_results, plan_of, trembling
from sparring.rules.game_tree import Decisions, Endings, GameTree


@kernel
def _expect(
    decisions: Decisions, endings: Endings, policy: Array, plan: Array, values: Array, out: Array
) -> None:
    """Each information state's counterfactual value to its seat."""
    for seat in range(len(decisions.seat_starts) - 1):
        collect_results(decisions, endings, seat, plan, values)
        first, end = decisions.seat_starts[seat], decisions.seat_starts[seat + 1]
        for decision in range(end - 1, first - 1, -1):
            out[decision] = 0
            for sequence in range(decisions.starts[decision], decisions.starts[decision + 1]):
                out[decision] += policy[sequence] * values[sequence]
            values[decisions.parent[decision]] += out[decision]


def table_of(tree: GameTree, views: Array, policy: Array) -> PolicyTable:
    """Of two seats whose results have a constant sum. `views` are those of the tree's examples."""
    decisions, endings, examples = tree.decisions, tree.endings, tree.examples
    possible = trembling(policy)  # so that what never happens has a value too
    plan, spare = plan_of(tree, possible), np.empty(tree.sequences)
    totals, chances = np.empty((2, len(examples)))
    _expect(decisions, endings, possible, plan, spare, totals)
    certain = endings._replace(results=np.tile(endings.chance, (2, 1)))
    _expect(decisions, certain, possible, plan, spare, chances)
    own = totals / chances.clip(min=1e-300)
    other = endings.results[:, 0].sum() / endings.chance[0] - own
    values = np.where(examples.mover[:, None] == np.arange(2), own[:, None], other[:, None])
    order = np.argsort(-chances * plan[decisions.parent], kind="stable")
    return PolicyTable(
        information_states=examples.information_state[order],
        views=views[order],
        values=values[order].astype(np.float32),
        starts=decisions.starts[order].astype(np.int64),
        probabilities=policy.astype(np.float32),
    )
