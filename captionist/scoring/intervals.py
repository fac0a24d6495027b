"""95% bootstrap intervals: how far scores would move on another sample of images like these."""

import numpy as np

from captionist.scoring.scores import pooled

RESAMPLES = 2000

Interval = tuple[float, float]


def intervals(statistics: np.ndarray, baseline: np.ndarray | None = None) -> dict[str, Interval]:
    """The interval of each score or, with `baseline`, of its gain over that on the same images."""
    scores = _resampled(statistics)
    if baseline is not None:
        scores = {name: scores[name] - values for name, values in _resampled(baseline).items()}
    bounds = {name: np.percentile(values, [2.5, 97.5]) for name, values in scores.items()}
    return {name: (round(float(low), 3), round(float(high), 3)) for name, (low, high) in bounds.items()}


def _resampled(statistics: np.ndarray) -> dict[str, np.ndarray]:
    # The seed is fixed, so that two systems get the same resamples and their difference is paired.
    random, images = np.random.default_rng(0), len(statistics)
    draws = (np.bincount(random.integers(images, size=images), minlength=images) for _ in range(RESAMPLES))
    return pooled(np.stack([counts @ statistics for counts in draws]) / images)
