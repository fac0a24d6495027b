"""The training examples, and the order in which an epoch reads them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from captionist.storage.store import Store

MIN_STEPS = 20  # An epoch passes over a small set as often as it takes to make this many steps.
MOST_CAPTIONS = 32  # A batch takes at most this many captions of one image, since its memory grows with that number.


@dataclass(frozen=True)
class Examples:
    """A split's captions, and where its features are."""

    captions: Mapping[str, Sequence[Sequence[int]]]
    features: Store
    views: Store | None = None
    add_facts: Callable[[list[np.ndarray], list[str]], list[np.ndarray]] = lambda features, images: features

    def steps(self, batch_size: int) -> int:
        once = math.ceil(len(self.captions) / batch_size)
        return once * math.ceil(MIN_STEPS / once)

    def epoch(self, batch_size: int, seed: Sequence[int]) -> list[list[tuple[str, int]]]:
        """Batches of an image and its view, where -1 is the image as it is. Their sizes differ by one at most."""
        random, images = np.random.default_rng(seed), list(self.captions)
        views = len(self.views.rows.get(images[0], ())) if self.views else 0
        batches: list[list[tuple[str, int]]] = []
        while len(batches) < self.steps(batch_size):
            chosen = random.integers(-1, views, len(images))
            parts = np.array_split(random.permutation(len(images)), math.ceil(len(images) / batch_size))
            batches += [[(images[index], int(chosen[index])) for index in part] for part in parts]
        return batches

    def captions_of(self, image: str, seed: Sequence[int]) -> Sequence[Sequence[int]]:
        """All of an image's captions, or a sample where it has very many."""
        captions = self.captions[image]
        if len(captions) <= MOST_CAPTIONS:
            return captions
        return [captions[index] for index in np.random.default_rng(seed).choice(len(captions), MOST_CAPTIONS, False)]

    def read(self, names: Sequence[str], batch: Sequence[tuple[str, int]]) -> list[np.ndarray]:
        def one(name: str, image: str, view: int) -> np.ndarray:
            return self.views.read(name, image, view) if self.views and view >= 0 else self.features.read(name, image)

        features = [np.stack([one(name, image, view) for image, view in batch]) for name in names]
        return self.add_facts(features, [image for image, _ in batch])

    def read_plain(self, names: Sequence[str], images: Sequence[str]) -> list[np.ndarray]:
        return self.read(names, [(image, -1) for image in images])

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each of an image's features, as a decoder gets them."""
        names = list(self.features.shapes)
        arrays = self.read_plain(names, [next(iter(self.captions))])
        return {name: array.shape[1:] for name, array in zip(names, arrays, strict=True)}
