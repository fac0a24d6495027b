"""Consensus decoding: of many captions, the one that best agrees with what people might write.

The likeliest caption is often bland. Here samples from the decoder, and the captions of the most
similar training images, stand in for the unknown references.

`memory.h5` holds the training set's part: `keys`, `counts` and the attribute `images` (n-gram
rarity); `vectors` and `centre` (pooled features); and `tokens`, `lengths` and `owners` (captions as ids).
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from captionist.scoring.cider import Rarity, cider
from captionist.scoring.ngrams import Ngrams, Sentence
from captionist.search.steps import Hypothesis

MAX_REMEMBERED = 20_000  # Images, which bounds the model's size and the search's time.


def scored_words(tokens: Iterable[int], marks: Collection[int]) -> tuple[int, ...]:
    """What agreement and rewards count: no punctuation, but the end token, or "with a" would be a fine ending."""
    return tuple(token for token in tokens if token not in marks)


@dataclass(frozen=True)
class Memory:
    rarity: Rarity
    centre: np.ndarray
    vectors: np.ndarray  # (images, width), centred and of length one.
    captions: Sequence[Sequence[Sentence]]

    def rank(
        self,
        beams: Sequence[Hypothesis],
        samples: Sequence[Hypothesis],
        features: np.ndarray,
        neighbours: int,
        marks: Collection[int],
    ) -> list[Hypothesis]:
        """One image's beams, by their mean CIDEr against its samples and its nearest training images' captions."""
        near: list[Sentence] = []
        if neighbours:
            similarities = np.einsum("ij,j->i", self.vectors, _pooled(features) - self.centre)
            near = [
                caption
                for image in np.argsort(-similarities, kind="stable")[:neighbours]
                for caption in self.captions[image]
            ]
        evidence = [*(scored_words(each.tokens, marks) for each in samples), *near]
        # The neighbours together weigh as much as the samples together.
        shares = np.repeat([1 / len(samples), 1 / max(1, len(near))], [len(samples), len(near)])
        candidates = Ngrams.of([[scored_words(each.tokens, marks) for each in beams]])
        agreement = cider(candidates, Ngrams.of([evidence]), self.rarity, shares)
        return [beams[index] for index in np.argsort(-agreement, kind="stable")]

    @classmethod
    def load(cls, path: Path) -> "Memory":
        with h5py.File(path, "r", locking=False) as file:
            arrays, images = {name: array[:] for name, array in file.items()}, int(file.attrs["images"])
        captions: list[list[Sentence]] = [[] for _ in arrays["vectors"]]
        tokens, ends = arrays["tokens"].tolist(), arrays["lengths"].cumsum().tolist()
        for owner, start, end in zip(arrays["owners"].tolist(), [0, *ends], ends, strict=False):
            captions[owner].append(tokens[start:end])
        return cls(
            Rarity(arrays["keys"], arrays["counts"], images),
            arrays["centre"],
            arrays["vectors"].astype(np.float32),
            captions,
        )


def write_memory(path: Path, captions: Sequence[Sequence[Sentence]], features: Iterable[np.ndarray]) -> None:
    """`features` are those of the first images of `captions`; only those are remembered as neighbours."""
    rarity = Rarity.of(Ngrams.of(captions))
    vectors = np.array([*map(_pooled, features)] or np.zeros((0, 1)), np.float32)
    centre = vectors.sum(axis=0) / max(1, len(vectors))
    vectors -= centre
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)
    kept = [(owner, caption) for owner, group in enumerate(captions[: len(vectors)]) for caption in group]
    with h5py.File(path, "w") as file:
        file.attrs["images"] = rarity.images
        file.update(keys=rarity.keys, counts=rarity.counts, centre=centre, vectors=vectors.astype(np.float16))
        file["tokens"] = np.array([token for _, caption in kept for token in caption], np.int32)
        file["lengths"] = np.array([len(caption) for _, caption in kept], np.int32)
        file["owners"] = np.array([owner for owner, _ in kept], np.int32)


def _pooled(features: np.ndarray) -> np.ndarray:
    return features.reshape(-1, features.shape[-1]).mean(axis=0, dtype=np.float32)
