"""Containers and samplers for reinforcement learning, on NumPy. Never imports torch."""

from sparring.data.batch import Batch
from sparring.data.merge import merge_positions
from sparring.data.replay import ReplayBuffer
from sparring.data.sieve import Sieve

__all__ = ["Batch", "ReplayBuffer", "Sieve", "merge_positions"]
