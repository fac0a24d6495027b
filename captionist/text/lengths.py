"""How many tokens a caption may have."""

import math
from collections.abc import Sequence

import numpy as np


def length_limit(lengths: Sequence[int], wanted: int | str) -> int:
    """Resolve `auto` so that only captions that are far longer than the rest get cut."""
    if isinstance(wanted, int):
        return wanted
    return min(max(lengths), math.ceil(1.5 * max(1, np.percentile(lengths, 99))))


def length_report(lengths: Sequence[int], limit: int) -> dict[str, float]:
    return {
        "max_words": limit,
        "mean_words": round(float(np.mean(lengths)), 2),
        "longest": max(lengths),
        "captions_cut": sum(length > limit for length in lengths),
    }
