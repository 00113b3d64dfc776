"""Experiments on negotiation: what the messages mean, and the paper's grid of settings."""
