"""For Armada players: dice, exact odds, advice, and a learned model of a ship's lifetime."""
