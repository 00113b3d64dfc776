"""How sure a mean over seeds is."""

from collections.abc import Sequence

import numpy as np
from scipy import stats


def mean_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Student's 95% interval, from two values on."""
    if len(values) < 2:
        return None
    mean, radius = np.mean(values), stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return float(mean - radius), float(mean + radius)
