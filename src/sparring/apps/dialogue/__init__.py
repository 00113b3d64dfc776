"""Dialogue corpora, batches of similar length, and a negotiator that talks."""
