"""How a run learns: the loop, its schedule and workers, the learners, and the agents they make."""
