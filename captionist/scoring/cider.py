"""CIDEr-D (Vedantam, Zitnick and Parikh, 2015), for scores, for self-critical rewards and for MBR decoding."""

from dataclasses import dataclass

import numpy as np

from captionist.scoring.ngrams import ORDERS, Ngrams

SIGMA = 6


@dataclass(frozen=True)
class DocumentFrequencies:
    """In how many of `images` images each n-gram occurs.

    An n-gram of only one image has the same weight as an unseen one, so it is not stored.
    """

    keys: np.ndarray  # Sorted.
    counts: np.ndarray
    images: int

    @classmethod
    def of(cls, references: Ngrams) -> "DocumentFrequencies":
        _, first = np.unique(references.group_keys, return_index=True)
        keys, counts = np.unique(references.key[first], return_counts=True)
        return cls(keys[counts > 1], counts[counts > 1].astype(np.int32), int(references.groups[-1]) + 1)

    def vectors(self, ngrams: Ngrams) -> tuple[np.ndarray, np.ndarray]:
        """Each row's TF-IDF weight, and the norm of its sentence's vector of that order."""
        counts = np.ones(len(ngrams.key))
        if len(self.keys):
            places = np.searchsorted(self.keys, ngrams.key).clip(max=len(self.keys) - 1)
            counts = np.where(self.keys[places] == ngrams.key, self.counts[places], 1)
        weights = ngrams.count * np.log(self.images / counts)
        vector = ngrams.sentence * ORDERS + ngrams.order
        norms = np.sqrt(np.bincount(vector, weights**2))[vector]
        return weights, np.where(norms > 0, norms, 1)


def length_penalty(gaps: np.ndarray) -> np.ndarray:
    return np.exp(-(gaps**2) / (2 * SIGMA**2))


def cider(
    candidates: Ngrams, references: Ngrams, frequencies: DocumentFrequencies, shares: np.ndarray | None = None
) -> np.ndarray:
    """Each candidate's score, from 0 to 10, against its group's references, weighted by `shares` or equally."""
    if shares is None:
        shares = 1 / np.bincount(references.groups)[references.groups]
    weights, norms = frequencies.vectors(candidates)
    reference_weights, reference_norms = frequencies.vectors(references)
    scaled = reference_weights / reference_norms * shares[references.sentence]
    ours, theirs = candidates.matches(references)
    gaps = np.abs(candidates.lengths[candidates.sentence][ours] - references.lengths[references.sentence][theirs])
    penalties = length_penalty(np.arange(gaps.max(initial=0) + 1))
    terms = np.minimum(weights[ours], reference_weights[theirs]) * scaled[theirs] * penalties[gaps]
    by_row = np.bincount(ours, terms, len(weights)) / norms
    return np.bincount(candidates.sentence, by_row, len(candidates.lengths)) * (10 / ORDERS)
