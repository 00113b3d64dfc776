"""States that are Python objects, held in the fixed bytes that the engine knows."""
