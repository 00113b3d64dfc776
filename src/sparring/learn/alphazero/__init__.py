"""Learning by search: self-play, the replay window, and gradient steps on it."""
