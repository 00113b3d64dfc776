"""Other programs as players, over GTP or UCI."""
