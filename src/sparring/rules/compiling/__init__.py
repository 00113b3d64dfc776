"""Turning rules into machine code, and saying what stands in the way."""
