"""The default model: a wide layer and a residual MLP, with evaluators that are tuned to it."""
