"""Star Wars: Armada, ship against ship. An unofficial fan tool.

The game is in `definition`. `dice`, `rules`, `ships` and `sheets` serve the solver too, and load
without Numba.
"""
