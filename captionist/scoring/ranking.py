"""How well a model's confidence ranks its captions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from captionist.scoring.scores import CIDER, References


def auroc(scores: Sequence[float], labels: Sequence[bool]) -> float | None:
    """The chance that a true item outscores a false one, with a tie as half. None unless there are both kinds."""
    values, truth = np.array(scores), np.array(labels, bool)
    true, false = values[truth], np.sort(values[~truth])
    if not len(true) or not len(false):
        return None
    beaten = np.searchsorted(false, true, "left") + np.searchsorted(false, true, "right")
    return round(float(beaten.mean() / len(false) / 2), 4)


def confidence_checks(rows: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """Each row has `caption`, `references`, `confidence`, `unfamiliar` and `good`."""
    confidences = [row["confidence"] for row in rows]
    checks = {
        "good_percent": 100 * np.mean([row["good"] for row in rows]),
        "mean_confidence_percent": 100 * np.mean(confidences),
        "unfamiliar_percent": 100 * np.mean([row["unfamiliar"] for row in rows]),
    }
    if len(rows) > 1:
        ciders = References([row["references"] for row in rows]).statistics([row["caption"] for row in rows])[:, CIDER]
        less_sure, surer = np.array_split(100 * ciders[np.argsort(confidences, kind="stable")], 2)
        checks |= {"surer_half_cider": surer.mean(), "less_sure_half_cider": less_sure.mean()}
    area = auroc(confidences, [row["good"] for row in rows])
    return {name: round(float(value), 2) for name, value in checks.items()} | (
        {} if area is None else {"confidence_auroc": area}
    )
