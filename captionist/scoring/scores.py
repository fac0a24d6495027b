"""BLEU-1 to BLEU-4, ROUGE-L and CIDEr-D, ×100.

Each image gets a row of statistics, and a set's scores follow from the mean of its rows. That
makes resampling cheap.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from captionist.scoring.cider import DocumentFrequencies, cider
from captionist.scoring.ngrams import ORDERS, Ngrams, Sentence
from captionist.scoring.treebank import treebank_tokens

NAMES = {
    "bleu1": "BLEU-1",
    "bleu2": "BLEU-2",
    "bleu3": "BLEU-3",
    "bleu4": "BLEU-4",
    "rouge_l": "ROUGE-L",
    "cider": "CIDEr",
}
MATCHES, TOTALS, REFERENCE_LENGTH, ROUGE, CIDER = slice(0, 4), slice(4, 8), 8, 9, 10  # Columns of a row.
BETA = 1.2


class References:
    """The references of some images, prepared once for any number of scorings."""

    def __init__(self, references: Sequence[Sequence[str]]) -> None:
        self._ids: dict[str, int] = defaultdict(count().__next__)
        self._sentences = [[self._encode(text) for text in texts] for texts in references]
        self._ngrams = Ngrams.of(self._sentences)
        self._frequencies = DocumentFrequencies.of(self._ngrams)

    def _encode(self, text: str) -> list[int]:
        return [self._ids[token] for token in treebank_tokens(text)]

    def statistics(self, captions: Sequence[str]) -> np.ndarray:
        """(images, 11), for one caption an image."""
        sentences = [self._encode(caption) for caption in captions]
        ngrams = Ngrams.of([[sentence] for sentence in sentences])
        ours, theirs = ngrams.matches(self._ngrams)
        allowed = np.zeros_like(ngrams.count)
        np.maximum.at(allowed, ours, self._ngrams.count[theirs])
        cells = ngrams.sentence * ORDERS + ngrams.order
        matches = np.bincount(cells, np.minimum(ngrams.count, allowed), len(captions) * ORDERS)

        rows = np.empty((len(captions), CIDER + 1))
        rows[:, MATCHES] = matches.reshape(-1, ORDERS)
        rows[:, TOTALS] = (ngrams.lengths[:, None] - np.arange(ORDERS)).clip(0)
        for row, sentence, references in zip(rows, sentences, self._sentences, strict=True):
            row[REFERENCE_LENGTH] = min((abs(len(other) - len(sentence)), len(other)) for other in references)[1]
            row[ROUGE] = _rouge_l(sentence, references)
        rows[:, CIDER] = cider(ngrams, self._ngrams, self._frequencies)
        return rows

    def score(self, captions: Sequence[str]) -> dict[str, float]:
        """The scores. One image has no CIDEr, which weighs words by their rarity among the images."""
        values = pooled(self.statistics(captions).mean(axis=0))
        return {name: round(float(value), 3) for name, value in values.items() if name != "cider" or len(captions) > 1}


def pooled(means: np.ndarray) -> dict[str, np.ndarray]:
    """Scores from mean statistics, (..., 11)."""
    totals = means[..., TOTALS].clip(1e-12)
    brevity = np.exp(np.minimum(0, 1 - means[..., REFERENCE_LENGTH] / totals[..., 0]))
    products = np.cumprod(means[..., MATCHES] / totals, axis=-1)
    bleu = {f"bleu{n}": 100 * brevity * products[..., n - 1] ** (1 / n) for n in range(1, ORDERS + 1)}
    return {**bleu, "rouge_l": 100 * means[..., ROUGE], "cider": 100 * means[..., CIDER]}


def _rouge_l(sentence: Sentence, references: Sequence[Sentence]) -> float:
    places: dict[int, int] = {}
    for place, word in enumerate(sentence):
        places[word] = places.get(word, 0) | 1 << place
    everywhere = (1 << len(sentence)) - 1
    precision = recall = 0.0
    for reference in references:
        row = everywhere  # A row of the longest-common-subsequence table, a bit for each cell (Hyyrö, 2004).
        for word in reference:
            matched = row & places.get(word, 0)
            row = (row + matched) | (row - matched)
        if common := len(sentence) - (row & everywhere).bit_count():
            precision, recall = max(precision, common / len(sentence)), max(recall, common / len(reference))
    return (1 + BETA**2) * precision * recall / (recall + BETA**2 * precision) if precision else 0.0
