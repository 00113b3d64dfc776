"""The local server: a small JSON interface, and the pages in static/ that use it."""
