"""Consensus decoding: of many captions, the one that best agrees with what people might write.

The likeliest caption is often bland. Here samples from the decoder, and the captions of the most
similar training images, stand in for the unknown references.

A sample is more than the words that were drawn. At each of its places, every word that could have
come next counts by its chance, which makes one sample worth about four.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from statistics import fmean

import numpy as np

from captionist.scoring.cider import Rarity, cider, length_penalty
from captionist.scoring.ngrams import ORDERS, Ngrams, continued
from captionist.search.memory import Neighbours
from captionist.search.sampling import even_draws, sample
from captionist.search.steps import Hypothesis, Step
from captionist.text.tokenizer import START

LEAST_CHANCE = 0.003  # Less likely words change nothing, and are nearly all of the work.
NEIGHBOURS_SHARE = 0.4  # Of the evidence. The samples are the rest.
FLUENCY = 0.3  # The weight of a caption's log-probability, over the beams' mean length. Agreement alone rambles.

Beams = Sequence[Sequence[Hypothesis]]  # For each image.


def scored_words(tokens: Iterable[int], marks: Collection[int]) -> tuple[int, ...]:
    """What agreement and rewards count: no punctuation, but the end token, or "with a" would be a fine ending."""
    return tuple(token for token in tokens if token not in marks)


@dataclass(frozen=True)
class Consensus:
    rarity: Rarity
    marks: Collection[int]
    samples: int
    max_words: int
    repeat_penalty: float

    def rank(
        self, proposals: Sequence[Beams], members: Sequence[Step], neighbours: Sequence[Neighbours]
    ) -> list[list[Hypothesis]]:
        """For each image, what all members propose, best first. `neighbours` may be empty.

        Each member of an ensemble searches and is sampled on its own. As one decoder they would write only what
        they agree on, which leaves less to choose from.
        """
        beams = [_merged(chain.from_iterable(own)) for own in zip(*proposals, strict=True)]
        candidates = self._ngrams(beams)
        agreement = np.mean([self.expected_cider(candidates, step, seed) for seed, step in enumerate(members)], axis=0)
        if neighbours:
            captions, shares = zip(*neighbours, strict=True)
            near = cider(candidates, Ngrams.of(captions), self.rarity, np.concatenate(shares))
            agreement += NEIGHBOURS_SHARE * (near - agreement)
        lengths = np.bincount(candidates.groups, candidates.lengths) / np.bincount(candidates.groups)
        likelihoods = np.array([each.log_probability for own in beams for each in own])
        agreement += FLUENCY * likelihoods / lengths[candidates.groups].clip(1)
        scores = iter(agreement.tolist())
        scored = [[replace(each, score=next(scores)) for each in own] for own in beams]
        return [sorted(own, key=lambda each: -each.score) for own in scored]

    def expected_cider(self, candidates: Ngrams, step: Step, seed: int = 0) -> np.ndarray:
        """Each candidate's mean CIDEr against the decoder's own captions, about.

        A reference's n-grams, its norms and its length are taken to be independent.
        """
        wanted, places = np.unique(candidates.group_keys, return_inverse=True)
        counts = np.zeros(len(wanted))

        def count(history: np.ndarray, chances: np.ndarray, images: np.ndarray, samples: np.ndarray) -> None:
            rows, words = np.divmod(np.flatnonzero(chances > LEAST_CHANCE), chances.shape[1])
            keys = continued(self._last_words(history)[rows], words, images[rows])
            found = np.searchsorted(wanted, keys).clip(max=len(wanted) - 1)
            np.add.at(counts, found, (wanted[found] == keys) * (chances[rows, words] * samples[rows])[:, None])

        images = candidates.groups[-1] + 1
        draws = even_draws(self.samples, self.max_words + 1, seed)
        drawn = self._ngrams(sample(step, np.broadcast_to(draws, (images, *draws.shape)), self.repeat_penalty, count))
        inverse_norms = np.zeros((len(drawn.lengths), ORDERS))
        inverse_norms[drawn.sentence, drawn.order] = 1 / self.rarity.vectors(drawn)[1].clip(1)
        inverse_norms = inverse_norms.reshape(images, -1, ORDERS).mean(axis=1)

        weights, norms = self.rarity.vectors(candidates)
        terms = (weights / candidates.count) ** 2 / norms * counts[places] / self.samples
        terms *= inverse_norms[candidates.groups[candidates.sentence], candidates.order]
        gaps = candidates.lengths[:, None] - drawn.lengths.reshape(images, -1)[candidates.groups]
        return np.bincount(candidates.sentence, terms, len(gaps)) * length_penalty(gaps).mean(axis=1) * (10 / ORDERS)

    def _ngrams(self, found: Beams) -> Ngrams:
        return Ngrams.of([[scored_words(each.tokens, self.marks) for each in own] for own in found])

    def _last_words(self, history: np.ndarray) -> np.ndarray:
        """Each row's last three scored words. Start tokens, which no caption holds, fill in for missing ones."""
        history = np.pad(history, ((0, 0), (ORDERS, 0)), constant_values=START)
        marks_first = np.argsort(~np.isin(history, list(self.marks)), axis=1, kind="stable")
        return np.take_along_axis(history, marks_first[:, 1 - ORDERS :], axis=1)


def _merged(found: Iterable[Hypothesis]) -> list[Hypothesis]:
    """Each caption once, with the mean of its log-probabilities."""
    seen = defaultdict(list)
    for each in found:
        seen[each.tokens].append(each.log_probability)
    return [Hypothesis(tokens, fmean(values)) for tokens, values in seen.items()]
