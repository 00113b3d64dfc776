"""The sizes that a game may have."""

MAX_SEATS = 8
MAX_ACTIONS = 65_536
MAX_OBSERVATION = 65_536
MAX_LENGTH = 1_000_000
