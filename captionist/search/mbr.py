"""Minimum Bayes risk (MBR) decoding, which the manual calls consensus.

The likeliest caption is often bland. MBR chooses the candidate with the highest expected CIDEr. Samples from the
model, and optionally the captions of the most similar training images, stand in for the unknown references.

At each position of a sample we count every word that could have come next, weighted by its probability, and not only
the word that was drawn. That makes one sample worth about four.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from statistics import fmean

import numpy as np

from captionist.scoring.cider import DocumentFrequencies, cider, length_penalty
from captionist.scoring.ngrams import ORDERS, Ngrams, continued
from captionist.search.neighbours import Neighbours
from captionist.search.sampling import even_draws, sample
from captionist.search.steps import Hypothesis, Step
from captionist.text.tokenizer import START

MIN_PROBABILITY = 0.003  # Less likely words are skipped. They would be nearly all of the work, and change no result.
NEIGHBOURS_SHARE = 0.4  # The weight of the neighbours' captions. The samples have the rest.
FLUENCY = 0.3  # The weight of a caption's log-probability per word. Without it, MBR prefers rambling captions.

Beams = Sequence[Sequence[Hypothesis]]  # For each image.


def scored_words(tokens: Iterable[int], punctuation: Collection[int]) -> tuple[int, ...]:
    """The tokens that MBR and rewards compare.

    Punctuation is left out. The end token stays, since otherwise a caption could end on "with a" at no cost.
    """
    return tuple(token for token in tokens if token not in punctuation)


@dataclass(frozen=True)
class MBR:
    frequencies: DocumentFrequencies
    punctuation: Collection[int]
    samples: int
    max_words: int
    repeat_penalty: float

    def rank(
        self, proposals: Sequence[Beams], members: Sequence[Step], neighbours: Sequence[Neighbours]
    ) -> list[list[Hypothesis]]:
        """Rank each image's candidates, which are the beams of all members, best first. `neighbours` may be empty.

        Each member of an ensemble is searched and sampled on its own. Their average would propose only what they
        agree on, which leaves less to choose from.
        """
        beams = [_merged(chain.from_iterable(own)) for own in zip(*proposals, strict=True)]
        candidates = self._ngrams(beams)
        agreement = np.mean([self.expected_cider(candidates, step, seed) for seed, step in enumerate(members)], axis=0)
        if neighbours:
            captions, shares = zip(*neighbours, strict=True)
            near = cider(candidates, Ngrams.of(captions), self.frequencies, np.concatenate(shares))
            agreement += NEIGHBOURS_SHARE * (near - agreement)
        lengths = np.bincount(candidates.groups, candidates.lengths) / np.bincount(candidates.groups)
        likelihoods = np.array([each.log_probability for own in beams for each in own])
        agreement += FLUENCY * likelihoods / lengths[candidates.groups].clip(1)
        scores = iter(agreement.tolist())
        scored = [[replace(each, score=next(scores)) for each in own] for own in beams]
        return [sorted(own, key=lambda each: -each.score) for own in scored]

    def expected_cider(self, candidates: Ngrams, step: Step, seed: int = 0) -> np.ndarray:
        """An estimate of each candidate's mean CIDEr against the model's own captions.

        It treats a reference's n-grams, its norms and its length as independent.
        """
        wanted, places = np.unique(candidates.group_keys, return_inverse=True)
        counts = np.zeros(len(wanted))

        def count(history: np.ndarray, probabilities: np.ndarray, images: np.ndarray, samples: np.ndarray) -> None:
            rows, words = np.divmod(np.flatnonzero(probabilities > MIN_PROBABILITY), probabilities.shape[1])
            keys = continued(self._last_words(history)[rows], words, images[rows])
            found = np.searchsorted(wanted, keys).clip(max=len(wanted) - 1)
            np.add.at(counts, found, (wanted[found] == keys) * (probabilities[rows, words] * samples[rows])[:, None])

        images = candidates.groups[-1] + 1
        draws = even_draws(self.samples, self.max_words + 1, seed)
        drawn = self._ngrams(sample(step, np.broadcast_to(draws, (images, *draws.shape)), self.repeat_penalty, count))
        inverse_norms = np.zeros((len(drawn.lengths), ORDERS))
        inverse_norms[drawn.sentence, drawn.order] = 1 / self.frequencies.vectors(drawn)[1].clip(1)
        inverse_norms = inverse_norms.reshape(images, -1, ORDERS).mean(axis=1)

        weights, norms = self.frequencies.vectors(candidates)
        terms = (weights / candidates.count) ** 2 / norms * counts[places] / self.samples
        terms *= inverse_norms[candidates.groups[candidates.sentence], candidates.order]
        gaps = candidates.lengths[:, None] - drawn.lengths.reshape(images, -1)[candidates.groups]
        return np.bincount(candidates.sentence, terms, len(gaps)) * length_penalty(gaps).mean(axis=1) * (10 / ORDERS)

    def _ngrams(self, found: Beams) -> Ngrams:
        return Ngrams.of([[scored_words(each.tokens, self.punctuation) for each in own] for own in found])

    def _last_words(self, history: np.ndarray) -> np.ndarray:
        """Each row's last three scored words. Start tokens, which no caption holds, fill in for missing ones."""
        history = np.pad(history, ((0, 0), (ORDERS, 0)), constant_values=START)
        punctuation_first = np.argsort(~np.isin(history, list(self.punctuation)), axis=1, kind="stable")
        return np.take_along_axis(history, punctuation_first[:, 1 - ORDERS :], axis=1)


def _merged(found: Iterable[Hypothesis]) -> list[Hypothesis]:
    """Each caption once, with the mean of its log-probabilities."""
    seen = defaultdict(list)
    for each in found:
        seen[each.tokens].append(each)
    return [same[0] if len(same) == 1 else _mean(same) for same in seen.values()]


def _mean(same: Sequence[Hypothesis]) -> Hypothesis:
    by_token = tuple(map(fmean, zip(*(each.by_token for each in same), strict=True)))
    return Hypothesis(same[0].tokens, fmean(each.log_probability for each in same), by_token=by_token)
