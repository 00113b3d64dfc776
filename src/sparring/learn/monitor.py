"""How training tells of itself. What shows it lives above."""

from collections.abc import Mapping
from typing import Any


class Monitor:
    """This one says nothing."""

    def note(self, text: str) -> None:
        pass

    def show_iteration(
        self, fraction: float, line: Mapping[str, Any], evaluation: Mapping[str, Any]
    ) -> None:
        """The share of the budget that is spent, the newest metrics, and the latest evaluation."""


SILENT = Monitor()
