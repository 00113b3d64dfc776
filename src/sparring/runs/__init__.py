"""What is stored: the run folder, its checkpoints, past networks, metrics and reports."""
