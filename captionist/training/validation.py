"""Judges an epoch by the captions that it really writes."""

from collections.abc import Mapping, Sequence

import numpy as np

from captionist.scoring.scores import References
from captionist.search.beam import beam_search
from captionist.text.tokenizer import Tokenizer
from captionist.training.batches import Examples, pack
from captionist.training.learner import Learner

MAX_IMAGES = 1000  # More would slow each epoch and seldom change the choice.
REPEAT_PENALTY = 2  # A few loops would sway the scores. Fixed, so that decoding params never retrain.


class Validation:
    def __init__(self, examples: Examples, references: Mapping[str, Sequence[str]], tokenizer: Tokenizer) -> None:
        images = list(examples.captions)
        self._images = [
            images[index] for index in np.sort(np.random.default_rng(0).permutation(len(images))[:MAX_IMAGES])
        ]
        self._examples, self._tokenizer = examples, tokenizer
        self._references = References([references[image] for image in self._images])

    def __call__(self, learner: Learner) -> dict[str, float]:
        totals, captions, size = np.zeros(3), [], 16 if learner.decoder.top else 64
        for start in range(0, len(self._images), size):
            images = self._images[start : start + size]
            features = self._examples.features.batch(learner.decoder.feature_names, images)
            totals += learner.measure(pack(features, [self._examples.captions_of(image, [0]) for image in images]))
            found = beam_search(
                learner.begin(features)(), len(images), 1, self._tokenizer.max_words, repeat_penalty=REPEAT_PENALTY
            )
            captions += [self._tokenizer.decode(each[0].tokens) for each in found]
        scores = {**loss_and_accuracy(totals), "cider": 0.0, **self._references.score(captions)}
        return {f"val_{name}": value for name, value in scores.items()}


def loss_and_accuracy(totals: np.ndarray) -> dict[str, float]:
    return {"loss": round(float(totals[0] / totals[2]), 4), "accuracy": round(float(100 * totals[1] / totals[2]), 3)}
