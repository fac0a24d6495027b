"""Scores an epoch on the validation split, by its loss and by the captions that it generates."""

import threading
from collections.abc import Mapping, Sequence

import numpy as np

from captionist.compute.threads import progress, thread_map
from captionist.decoder.packing import pack
from captionist.scoring.scores import References
from captionist.search.beam import beam_search
from captionist.text.tokenizer import Tokenizer
from captionist.training.data import Examples
from captionist.training.trainer import Trainer

MAX_IMAGES = 1000  # More would slow each epoch and seldom change the choice.
# A few looping captions would sway the scores. This is no param, so that a change under `decoding` never retrains.
REPEAT_PENALTY = 2


class Validation:
    def __init__(self, examples: Examples, references: Mapping[str, Sequence[str]], tokenizer: Tokenizer) -> None:
        images = list(examples.captions)
        self._images = [
            images[index] for index in np.sort(np.random.default_rng(0).permutation(len(images))[:MAX_IMAGES])
        ]
        self._examples, self._tokenizer = examples, tokenizer
        self._references = References([references[image] for image in self._images])

    def __call__(self, trainer: Trainer) -> dict[str, float]:
        model, size, limit = trainer.model, trainer.model.validation_batch_size, self._tokenizer.max_words

        def score(images: list[str]) -> tuple[np.ndarray, list[str]]:
            features = self._examples.read_plain(model.feature_names, images)
            found = beam_search(model.begin(features)(), len(images), 1, limit, repeat_penalty=REPEAT_PENALTY)
            with measuring:
                totals = trainer.measure(pack(features, [self._examples.captions_of(image, [0]) for image in images]))
            return totals, [self._tokenizer.decode(each[0].tokens) for each in found]

        measuring = threading.Lock()  # One batch's logits are large, and their products use all cores.
        batches = [self._images[start : start + size] for start in range(0, len(self._images), size)]
        scored = list(progress(thread_map(score, batches, workers=2), "Validating", len(batches)))
        totals = np.sum([totals for totals, _ in scored], axis=0, dtype=float)
        captions = [caption for _, own in scored for caption in own]
        scores = {**loss_and_accuracy(totals), "cider": 0.0, **self._references.score(captions)}
        return {f"val_{name}": value for name, value in scores.items()}


def loss_and_accuracy(totals: np.ndarray) -> dict[str, float]:
    return {"loss": round(float(totals[0] / totals[2]), 4), "accuracy": round(float(100 * totals[1] / totals[2]), 3)}
