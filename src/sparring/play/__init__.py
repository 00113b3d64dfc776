"""Who plays: players, the one loop that plays games, matches, ratings and recordings."""
