"""Containers and samplers for reinforcement learning, on NumPy. Never imports torch."""

from sparring.data.batch import Batch
from sparring.data.buckets import LengthBuckets
from sparring.data.group import ReplayGroup
from sparring.data.merge import merge_positions
from sparring.data.prioritized import PrioritizedReplayBuffer
from sparring.data.replay import ReplayBuffer
from sparring.data.returns import NStepReturns
from sparring.data.sieve import Sieve

__all__ = [
    "Batch",
    "LengthBuckets",
    "NStepReturns",
    "PrioritizedReplayBuffer",
    "ReplayBuffer",
    "ReplayGroup",
    "Sieve",
    "merge_positions",
]
