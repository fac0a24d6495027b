"""The penalty on repeated trigrams of Melas-Kyriazi, Rush and Han (2018)."""

import numpy as np


def penalise_repeats(scores: np.ndarray, history: np.ndarray, penalty: float) -> np.ndarray:
    """Lower a word's score by `penalty` for each time that it has already followed the last two words."""
    if not penalty:
        return scores
    rows, places = np.nonzero((history[:, :-2] == history[:, -2:-1]) & (history[:, 1:-1] == history[:, -1:]))
    scores = scores.copy()
    np.subtract.at(scores, (rows, history[rows, places + 2]), penalty)
    return scores
