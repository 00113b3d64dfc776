"""Self-play, learning, the run folder, and matches between agents."""
