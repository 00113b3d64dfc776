"""What is built on the engine for particular games."""
