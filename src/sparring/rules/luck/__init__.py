"""Luck that rules take from `random` or `np.random`, as chance that the engine controls."""
