"""Learning by policy gradient, for games that search cannot play."""
