"""Models: each a torch module that learns, its stored form, and its evaluators."""
