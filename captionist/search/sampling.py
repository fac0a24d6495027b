"""Draws captions from the decoder's own distribution."""

from collections.abc import Callable

import numpy as np

from captionist.search.repetition import penalise_repeats
from captionist.search.steps import Hypothesis, Step
from captionist.text.tokenizer import END, START

BLOCK = 64

# A watcher is called at each step. For each row it gets the tokens so far, the next token's probabilities, the image,
# and the number of samples that share the row.
Watcher = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], None]


def even_draws(samples: int, length: int, seed: int) -> np.ndarray:
    """Stratified draws: at each position they cover 0 to 1 evenly, which is less noisy than independent draws."""
    random = np.random.default_rng(seed)
    return (random.random((samples, length)).argsort(axis=0) + random.random((samples, length))) / samples


def sample(
    step: Step, draws: np.ndarray, repeat_penalty: float = 0, watch: Watcher | None = None
) -> list[list[Hypothesis]]:
    """A caption for each row of `draws`: (images, samples, most tokens), uniform from 0 to 1.

    An image's captions depend on its own draws alone. Samples that agree so far share a row of the decoder.
    """
    images, samples, length = draws.shape
    draws = draws.reshape(-1, length)
    found: dict[int, Hypothesis] = {}
    live = np.arange(len(draws))
    rows, parents = live // samples, np.arange(images)  # `rows` has the row of each unfinished sample.
    history, totals = np.full((images, 1), START), np.zeros(images, np.float32)
    for position in range(length):
        scores = step(history[:, -1], parents)[0]
        weights = np.exp(penalise_repeats(scores, history, repeat_penalty))
        if watch:
            _, first, counts = np.unique(rows, return_index=True, return_counts=True)
            watch(history, weights, live[first] // samples, counts)
        tokens = _draw(weights, rows, draws[live, position])
        done = (tokens == END) | (position == length - 1)
        for index, row, token in zip(live[done].tolist(), rows[done], tokens[done].tolist(), strict=True):
            found[index] = Hypothesis((*history[row, 1:].tolist(), token), float(totals[row] + scores[row, token]))
        if done.all():
            break
        live = live[~done]
        distinct, rows = np.unique((rows * scores.shape[1] + tokens)[~done], return_inverse=True)
        parents, tokens = np.divmod(distinct, scores.shape[1])
        history, totals = np.column_stack([history[parents], tokens]), totals[parents] + scores[parents, tokens]
    return [[found[image * samples + index] for index in range(samples)] for image in range(images)]


def _draw(weights: np.ndarray, rows: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Draw tokens by inverting the cumulative distribution.

    A running sum over all tokens is slow, so a block of tokens is chosen first, and then a token within it.
    """
    words = weights.shape[1]
    blocks = np.add.reduceat(weights, np.arange(0, words, BLOCK), axis=1).cumsum(axis=1, dtype=float)[rows]
    target = draws * blocks[:, -1]
    block = (blocks <= target[:, None]).sum(axis=1)
    edges = np.column_stack([np.zeros(len(rows)), blocks])
    low, high = (edges[np.arange(len(rows)), block + side] for side in (0, 1))
    columns = block[:, None] * BLOCK + np.arange(BLOCK)
    inside = np.where(columns < words, weights[rows[:, None], columns.clip(max=words - 1)], 0).cumsum(
        axis=1, dtype=float
    )
    share = ((target - low) / (high - low)).clip(max=1 - 1e-9)
    return block * BLOCK + (inside <= (share * inside[:, -1])[:, None]).sum(axis=1)
