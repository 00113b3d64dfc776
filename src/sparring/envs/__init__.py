"""Any game as an environment for other learners: batched, or for PettingZoo."""
