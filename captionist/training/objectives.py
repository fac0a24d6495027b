"""The two training objectives: teacher forcing on the captions, and self-critical training on samples."""

from collections.abc import Callable, Sequence

import numpy as np

from captionist.decoder.packing import Batch, Captions, pack
from captionist.scoring.cider import DocumentFrequencies, cider
from captionist.scoring.ngrams import Ngrams
from captionist.search.mbr import scored_words
from captionist.search.sampling import sample
from captionist.search.steps import Steppable
from captionist.text.tokenizer import Tokenizer

# An objective makes the batch to learn from, given the model, some images' features and captions, and a seed.
Objective = Callable[[Steppable, list[np.ndarray], Captions, Sequence[int]], Batch]


def teacher_forcing(model: Steppable, features: list[np.ndarray], captions: Captions, seed: Sequence[int]) -> Batch:
    return pack(features, captions)


def self_critical(training: Captions, tokenizer: Tokenizer, samples: int) -> Objective:
    """Rennie et al. (2017), with the mean of an image's other samples as the baseline (Luo, 2020).

    The trainer must be `on_policy`: a loss over another distribution than the sampled one collapses.
    """

    def ngrams(captions: Captions) -> Ngrams:
        return Ngrams.of([[scored_words(caption, tokenizer.punctuation) for caption in group] for group in captions])

    frequencies = DocumentFrequencies.of(ngrams(training))

    def objective(model: Steppable, features: list[np.ndarray], captions: Captions, seed: Sequence[int]) -> Batch:
        draws = np.random.default_rng(seed).random((len(captions), samples, tokenizer.max_words + 1))
        drawn = [[each.tokens for each in group] for group in sample(model.begin(features)(), draws)]
        rewards = cider(ngrams(drawn), ngrams(captions), frequencies).reshape(-1, samples)
        advantages = (rewards - rewards.mean(axis=1, keepdims=True)) * samples / (samples - 1)
        return pack(features, drawn, advantages.ravel())

    return objective
