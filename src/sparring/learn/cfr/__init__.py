"""Solving a small game by counterfactual regret minimisation."""
