"""Holds a search to a given start, and keeps given tokens out of each image's captions."""

from collections.abc import Sequence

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
