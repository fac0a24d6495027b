"""What a batch asks the decoder to learn: its captions, or its own best samples."""

from collections.abc import Callable, Sequence

import numpy as np

from captionist.scoring.cider import Rarity, cider
from captionist.scoring.ngrams import Ngrams
from captionist.search.consensus import scored_words
from captionist.search.sampling import sample
from captionist.text.tokenizer import Tokenizer
from captionist.training.batches import Batch, Captions, pack
from captionist.training.learner import Learner

# From the learner, some images' features and captions, and a seed, to the batch to learn from.
Objective = Callable[[Learner, list[np.ndarray], Captions, Sequence[int]], Batch]


def imitate(learner: Learner, features: list[np.ndarray], captions: Captions, seed: Sequence[int]) -> Batch:
    return pack(features, captions)


def self_critical(training: Captions, tokenizer: Tokenizer, samples: int) -> Objective:
    """Rennie et al. (2017), with the mean of an image's other samples as the baseline (Luo, 2020).

    The learner must be `on_policy`: a loss over another distribution than the sampled one collapses.
    """

    def ngrams(captions: Captions) -> Ngrams:
        return Ngrams.of([[scored_words(caption, tokenizer.marks) for caption in group] for group in captions])

    rarity = Rarity.of(ngrams(training))

    def objective(learner: Learner, features: list[np.ndarray], captions: Captions, seed: Sequence[int]) -> Batch:
        draws = np.random.default_rng(seed).random((len(captions), samples, tokenizer.max_words + 1))
        drawn = [[each.tokens for each in group] for group in sample(learner.begin(features)(), draws)]
        rewards = cider(ngrams(drawn), ngrams(captions), rarity).reshape(-1, samples)
        advantages = (rewards - rewards.mean(axis=1, keepdims=True)) * samples / (samples - 1)
        return pack(features, drawn, advantages.ravel())

    return objective
