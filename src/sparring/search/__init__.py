"""Batched tree search: PUCT with proofs, a value for each seat, and chance."""

from sparring.search.protocols import Evaluator
from sparring.search.searcher import (
    Searcher,
    obstacle,
    require_searchable,
    require_simulations,
    search,
    tree_bytes,
    tuning_for,
)
from sparring.search.tree import Tuning

__all__ = [
    "Evaluator",
    "Searcher",
    "Tuning",
    "obstacle",
    "require_searchable",
    "require_simulations",
    "search",
    "tree_bytes",
    "tuning_for",
]
