"""Batched beam search. A width of one is greedy search."""

import numpy as np

from captionist.search.repetition import penalise_repeats
from captionist.search.steps import NEVER, Hypothesis, Step, grouping
from captionist.text.tokenizer import END, START


def beam_search(
    step: Step, images: int, width: int, max_words: int, length_penalty: float = 0.7, repeat_penalty: float = 0
) -> list[list[Hypothesis]]:
    """Up to `width` captions for each image, best first.

    A finished caption keeps its place in the beam, so fewer rows are computed as the search goes on. Captions are
    ranked by their log-probability divided by their length to the power `length_penalty`. Unfinished captions come
    last.
    """
    found: list[list[Hypothesis]] = [[] for _ in range(images)]
    owners = parents = np.arange(images)
    history = np.full((images, 1), START)
    totals = np.zeros(images, np.float32)  # Each beam's log-probability, with the repeat penalty.
    by_token = np.zeros((images, 0), np.float32)  # Its tokens' log-probabilities, without that.
    room = np.full(images, width)
    for position in range(max_words + 1):
        plain = step(history[:, -1], parents)[0]
        scores = penalise_repeats(plain, history, repeat_penalty)
        best = _top(scores, width)  # (rows, choices)
        candidates = totals[:, None] + np.take_along_axis(scores, best, axis=1)

        slots, places = grouping(owners, images)
        table = np.full((slots.size, best.shape[1]), -np.inf, np.float32)
        table[places] = candidates
        table = table.reshape(images, -1)
        ranks = np.argsort(-table, axis=1, kind="stable")[:, :width]
        chosen = (np.arange(ranks.shape[1]) < room[:, None]) & (np.take_along_axis(table, ranks, axis=1) > NEVER / 2)
        owners = np.nonzero(chosen)[0]
        slot, choice = np.divmod(ranks[chosen], best.shape[1])
        parents = slots[owners, slot]
        tokens = best[parents, choice]
        totals = totals[parents] + scores[parents, tokens]
        by_token = np.column_stack([by_token[parents], plain[parents, tokens]])
        history = np.column_stack([history[parents], tokens])

        done = (tokens == END) | (position == max_words)
        for row in np.flatnonzero(done):
            kept = position + int(tokens[row] == END)  # Otherwise the caption is over the limit by its last word.
            words, own = history[row, 1 : kept + 1].tolist(), by_token[row, :kept].tolist()
            score = totals[row] / (position + 1) ** length_penalty
            found[owners[row]].append(Hypothesis(tuple(words), sum(own), float(score), tuple(own)))
            room[owners[row]] -= 1
        if done.all():
            break
        owners, parents, history, totals = owners[~done], parents[~done], history[~done], totals[~done]
        by_token = by_token[~done]
    return [sorted(own, key=lambda each: (each.tokens[-1] == END, each.score), reverse=True) for own in found]


def _top(scores: np.ndarray, count: int) -> np.ndarray:
    """Each row's best columns. For the few that a beam needs, repeated argmax beats a partition."""
    remaining, rows, columns = scores.copy(), np.arange(len(scores)), []
    for _ in range(min(count, scores.shape[1])):
        columns.append(remaining.argmax(axis=1))
        remaining[rows, columns[-1]] = -np.inf
    return np.stack(columns, axis=1)
