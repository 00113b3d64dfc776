"""Whether a variant's games show that a seat is favoured, that none is, or neither."""

from enum import Enum, auto

from sparring.apps.study.estimates import PooledMean
from sparring.apps.study.examination import HALFWAY, SEARCHING, STRONGEST, TRAINED
from sparring.apps.study.experiments import pair_name
from sparring.apps.study.variant import Variant, number_text

# In spreads of a result. Between a win and a loss, 0.1 is five points of score.
_LEAST_EDGE, _LARGE_EDGE, _KNOWN_WITHIN = 0.015, 0.2, 0.12
_FAR_BETTER = 0.65  # one level's score against the one below


class Balance(Enum):
    EVEN = auto()
    FAVOURED = auto()
    OPEN = auto()


def balance_of(variant: Variant) -> Balance:
    """While agents have much to learn, a small edge may be only a seat that they learned sooner."""
    _, edge = variant.favoured()
    least = _LARGE_EDGE if _improvement(variant) or _is_raw(variant) else _LEAST_EDGE
    if edge.low > 0 and edge.value > least * variant.spread:
        return Balance.FAVOURED
    is_slight = edge.low <= 0 or edge.value <= _LEAST_EDGE * variant.spread
    is_known = edge.radius <= _KNOWN_WITHIN * variant.spread
    return Balance.EVEN if is_slight and is_known else Balance.OPEN


def doubts_about(variant: Variant) -> list[str]:
    """The reasons not to trust its figures yet."""
    (_, edge), reasons = variant.favoured(), []
    is_open = balance_of(variant) is Balance.OPEN
    if gain := _improvement(variant):
        score = f"{number_text(gain)} against themselves at halfway"
        reasons.append(f"the agents are still improving fast ({score})")
    elif is_open and _is_raw(variant):
        reasons.append("the networks have much to learn, since a short search beats them easily")
    if len(variant.seeds) == 1:
        reasons.append("one seed cannot show how far another would differ")
    elif is_open and edge.low <= 0:
        reasons.append(_cause_of_spread(variant))
    return reasons


def _cause_of_spread(variant: Variant) -> str:
    seat, edge = variant.favoured()
    if edge.most - edge.least <= _KNOWN_WITHIN * variant.spread:
        return "too few games were played"
    result = variant.results(f"{STRONGEST} result")[seat]
    least, most = (number_text(result, each) for each in (result.least, result.most))
    return f"the seeds disagree, giving the {seat} seat from {least} to {most}"


def _is_raw(variant: Variant) -> bool:
    """Whether the short search of a game with luck is far better than its network."""
    return variant.game.has_chance and _large_gain(variant, SEARCHING, TRAINED) is not None


def _improvement(variant: Variant) -> PooledMean | None:
    return _large_gain(variant, TRAINED, HALFWAY)


def _large_gain(variant: Variant, stronger: str, weaker: str) -> PooledMean | None:
    gain = variant.figures["beats"].get(pair_name(stronger, weaker))
    return gain if gain and gain.value >= _FAR_BETTER else None
