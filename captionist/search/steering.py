"""Steers a search: to a given start, away from given tokens, and towards the tokens that suit each image."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from captionist.search.steps import NEVER, Begin, Step


def steered(
    begin: Begin, prefix: Sequence[int], not_after_prefix: Sequence[int], forbidden: Sequence[Sequence[int]]
) -> Begin:
    """`forbidden` has the tokens for each image. The prefix's own tokens count as certain."""

    def begin_steered() -> Step:
        step, owners, position = begin(), np.arange(len(forbidden)), 0

        def advance(tokens: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            nonlocal owners, position
            (scores, attention), owners = step(tokens, parents), owners[parents]
            for row, owner in enumerate(owners):
                scores[row, list(forbidden[owner])] = NEVER
            if position < len(prefix):
                scores[:] = NEVER
                scores[:, prefix[position]] = 0
            elif prefix and position == len(prefix):
                scores[:, list(not_after_prefix)] = NEVER
            position += 1
            return scores, attention

        return advance

    return begin_steered if prefix or any(forbidden) else begin


def guided(begin: Begin, tokens: np.ndarray, biases: np.ndarray) -> Begin:
    """Add `biases` (images, tokens) to those tokens' log-probabilities, and normalise again."""

    @cache
    def for_all_tokens(count: int) -> np.ndarray:
        """Adding whole rows is several times quicker than indexing the tokens' columns at each step."""
        table = np.zeros((len(biases), count), np.float32)
        table[:, tokens] = biases
        return table

    def begin_guided() -> Step:
        step, owners = begin(), np.arange(len(biases))

        def advance(last: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            nonlocal owners
            (scores, attention), owners = step(last, parents), owners[parents]
            scores += for_all_tokens(scores.shape[1])[owners]
            scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))
            return scores, attention

        return advance

    return begin_guided
