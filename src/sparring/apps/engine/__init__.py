"""An agent as an engine for other programs, over GTP or UCI."""
