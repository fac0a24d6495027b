"""Turns evidence into the chance that each word is right, and that the whole caption is good.

A word is right if one of the image's references has it. A caption is good if at least nine in ten of its words are
right, leaving out stop words and what the user gave. Both chances are logistic regressions, fitted on validation.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from captionist.trust.evidence import COLUMNS, Evidence, word_keys

WORDS_PER_MISTAKE = 10
MOST_DOUBTFUL = 3  # For each ten words. A longer list would not say where to look.
UNFITTED_DOUBT = 0.25  # Without validation images, a word is doubtful if its own probability is below this.
# With few validation images, the weights stay near these. They are in the order of `COLUMNS`.
USUAL_WORD_WEIGHTS = np.array([0.5, 0.3, 0.3, 0, 0, 0, 0.3])
USUAL_CAPTION_WEIGHTS = np.array([0.0, 1.0])
SHRINKAGE = 2.0


class Verdict(NamedTuple):
    confidence: float
    unfamiliar: bool
    doubtful: tuple[str, ...]


@dataclass(frozen=True)
class Calibration:
    words: np.ndarray
    words_alone: np.ndarray  # For a search that had too few candidates to agree.
    captions: np.ndarray

    @classmethod
    def fit(cls, evidence: Sequence[Evidence], references: Sequence[Sequence[str]]) -> "Calibration":
        right = [right_words(each.words, texts) for each, texts in zip(evidence, references, strict=True)]

        def fit_words(columns: int) -> np.ndarray:
            pairs = [(each.table, own) for each, own in zip(evidence, right, strict=True)]
            rows = [
                (row[:columns], label)
                for table, own in pairs
                if table.shape[1] >= columns
                for row, label in zip(table, own, strict=True)
            ]
            return _logistic_regression(rows, USUAL_WORD_WEIGHTS[:columns])

        first = cls(fit_words(len(COLUMNS)), fit_words(len(COLUMNS) - 1), USUAL_CAPTION_WEIGHTS)
        rows = [
            (_caption_row(first.word_chances(each)), is_good(own)) for each, own in zip(evidence, right, strict=True)
        ]
        return cls(first.words, first.words_alone, _logistic_regression(rows, USUAL_CAPTION_WEIGHTS))

    def word_chances(self, evidence: Evidence) -> np.ndarray:
        return _sigmoid(evidence.table @ (self.words if evidence.table.shape[1] == len(COLUMNS) else self.words_alone))


def verdict(evidence: Evidence, calibration: Calibration | None) -> Verdict:
    """A model without a calibration can offer only its own probabilities."""
    if calibration:
        chances, bar = calibration.word_chances(evidence), 0.5
        confidence = float(_sigmoid(_caption_row(chances) @ calibration.captions))
    else:
        chances, bar = _sigmoid(evidence.table[:, COLUMNS.index("probability")]), UNFITTED_DOUBT
        confidence = evidence.mean_probability
    # Validation says nothing about images beyond the threshold, so confidence fades there.
    confidence *= math.exp(-max(evidence.strangeness, 0))
    least_sure = np.argsort(chances, kind="stable")[: MOST_DOUBTFUL * math.ceil(len(chances) / 10)]
    doubtful = dict.fromkeys(evidence.words[place] for place in sorted(least_sure) if chances[place] < bar)
    return Verdict(round(confidence, 4), evidence.strangeness > 0, tuple(doubtful))


def right_words(words: Sequence[str], references: Sequence[str]) -> list[bool]:
    known = set().union(*map(word_keys, references))
    return [word_keys(word) <= known for word in words]


def is_good(right: Sequence[bool]) -> bool:
    return right.count(False) <= len(right) // WORDS_PER_MISTAKE


def _caption_row(chances: np.ndarray) -> np.ndarray:
    """A constant, and the log-odds that the caption is good if its words' mistakes are independent."""
    mistakes = np.ones(1)  # The chance of each number of mistakes.
    for chance in chances:
        mistakes = np.convolve(mistakes, [chance, 1 - chance])
    good = float(np.clip(mistakes[: len(chances) // WORDS_PER_MISTAKE + 1].sum(), 1e-9, 1 - 1e-4))
    return np.array([1, math.log(good / (1 - good))])


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2


def _logistic_regression(rows: Sequence[tuple[np.ndarray, bool]], usual: np.ndarray) -> np.ndarray:
    """Weights for inputs and their labels, with a penalty on the distance from `usual`."""
    from scipy.optimize import minimize

    inputs = np.array([row for row, _ in rows]).reshape(len(rows), len(usual))
    labels = np.array([label for _, label in rows], float)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, offset = inputs @ weights, weights - usual
        value = (np.logaddexp(0, logits) - labels * logits).sum() + SHRINKAGE * offset @ offset / 2
        return value, inputs.T @ (_sigmoid(logits) - labels) + SHRINKAGE * offset

    return np.asarray(minimize(loss, usual, jac=True).x)
