"""The convolutional model, for observations that are planes of a board."""
