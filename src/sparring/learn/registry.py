"""The learners of games, by name."""

from pkgutil import resolve_name
from typing import Any

from sparring.errors import unknown

# By their homes, since loading one loads torch.
LEARNERS = {
    "alphazero": "sparring.learn.alphazero.alphazero:AlphaZero",
    "cfr": "sparring.learn.cfr.cfr:Cfr",
    "mmd": "sparring.learn.mmd.mmd:Mmd",
    "ppo": "sparring.learn.ppo.ppo:Ppo",
}


def find_learner(name: object) -> Any:
    """Its class, which has a `settings_class`."""
    if (key := str(name).lower()) not in LEARNERS:
        raise unknown("learner", key, LEARNERS)
    return resolve_name(LEARNERS[key])


def setting_homes() -> dict[str, Any]:
    """For each setting of any learner, a class of settings that has it."""
    kinds = (find_learner(name).settings_class for name in LEARNERS)
    return {name: kind for kind in kinds for name in kind.model_fields}
