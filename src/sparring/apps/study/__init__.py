"""Telling a designer whether a game is fair, deep and the right length. See docs/study.md."""
