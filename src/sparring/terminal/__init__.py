"""Progress on the terminal, and the `train` that shows it."""
