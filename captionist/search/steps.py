"""The step interface between a decoder and the search, and the rules that every search obeys."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from captionist.text.tokenizer import END, PAD, START, UNKNOWN

Arrays = list[np.ndarray]
NEVER = -1e9

# step(tokens, parents) extends the rows `parents` of its last call by one token each, and returns the next
# word's log-probabilities (rows, words) and the attention (rows, regions). In the first call, the rows are
# the images. Rows stay sorted by image.
Step = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
Begin = Callable[[], Step]  # Each call starts a new search on the same images.


class Steppable(Protocol):
    """A model that can be searched, one token at a time."""

    def begin(self, features: Arrays) -> Begin:
        """Do the work that all searches on these images share. Each array of `features` has a row for each image."""


@dataclass(frozen=True)
class Hypothesis:
    tokens: tuple[int, ...]  # With the end token, if that was reached.
    log_probability: float
    score: float = field(default=0, compare=False)  # What the search ranked it by.
    by_token: tuple[float, ...] = field(default=(), compare=False)  # From beam search, each token's log-probability.
    match: float = field(default=0, compare=False)  # See `trust.probe`.


def banned(words: int) -> np.ndarray:
    """(2, words), added to the logits of a caption's first word and of its later ones."""
    table = np.zeros((2, words), np.float32)
    table[:, [PAD, START, UNKNOWN]] = NEVER
    table[0, END] = NEVER
    return table


def grouping(owners: np.ndarray, images: int, multiple: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Group rows by their image.

    `slots` (images, most rows) lists each image's rows, and `places` gives each row's index in the flattened
    `slots`. With these, all rows of an image attend to one copy of its regions. Its width is rounded up to
    a `multiple`.
    """
    order = np.argsort(owners, kind="stable")
    counts = np.bincount(owners, minlength=images)
    places = np.empty(len(owners), np.int32)
    width = counts.max() + -counts.max() % multiple
    places[order] = owners[order] * width + np.arange(len(owners)) - np.repeat(counts.cumsum() - counts, counts)
    slots = np.zeros(images * width, np.int32)
    slots[places] = np.arange(len(owners))
    return slots.reshape(images, -1), places


def stepper(start: Callable[..., Arrays], step: Callable[..., Arrays], contexts: int, features: Arrays) -> Begin:
    """Drive a decoder's two functions, from Keras or from LiteRT.

    `start(*features)` gives `contexts` arrays that stay fixed, then the first state. `step(tokens, positions,
    owners, slots, places, *context, *state)` gives log-probabilities, attention and the next state.
    """
    started = start(*features)
    context, images = started[:contexts], len(features[0])

    def begin() -> Step:
        state, owners, position = started[contexts:], np.arange(images, dtype=np.int32), 0

        def advance(tokens: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            nonlocal state, owners, position
            owners = owners[parents]
            rows = tokens.astype(np.int32), np.full_like(owners, position), owners, *grouping(owners, images)
            scores, attention, *state = step(*rows, *context, *(array[parents] for array in state))
            position += 1
            return scores, attention

        return advance

    return begin


def ensemble(members: Sequence[Begin]) -> Begin:
    """One decoder whose log-probabilities are the normalised mean of its members'."""

    def begin() -> Step:
        steps = [member() for member in members]

        def advance(tokens: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            scores, attention = zip(*(step(tokens, parents) for step in steps), strict=True)
            mean = sum(scores[1:], scores[0]) / np.float32(len(steps))
            return mean - np.log(np.exp(mean).sum(axis=1, keepdims=True)), np.mean(attention, axis=0)

        return advance

    return begin if len(members) > 1 else members[0]


class Followed(NamedTuple):
    log_probabilities: np.ndarray  # (tokens,)
    attention: np.ndarray  # (tokens, regions)


def follow(step: Step, captions: Sequence[Sequence[int]]) -> list[Followed]:
    """Make the decoder write `captions`, one for each image."""
    steps: list[list[tuple[float, np.ndarray]]] = [[] for _ in captions]
    live = list(range(len(captions)))
    for position in range(max(map(len, captions))):
        parents = [row for row, image in enumerate(live) if position < len(captions[image])]
        live = [live[row] for row in parents]
        tokens = [captions[image][position - 1] if position else START for image in live]
        for image, scores, attention in zip(live, *step(np.array(tokens), np.array(parents)), strict=True):
            steps[image].append((scores[captions[image][position]], attention))
    return [Followed(*map(np.array, zip(*own, strict=True))) for own in steps]
