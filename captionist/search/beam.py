"""Batched beam search. A width of one is greedy search."""

import numpy as np

from captionist.search.repetition import penalise_repeats
from captionist.search.steps import NEVER, Hypothesis, Step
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
        candidates = scores + totals[:, None]
        parents, tokens = _best(candidates, owners, room)
        owners, totals = owners[parents], candidates[parents, tokens]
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


def _best(candidates: np.ndarray, owners: np.ndarray, room: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and tokens of the best candidates of each image, as many as it has room for, in order.

    Only candidates that reach a floor are sorted. Where an image has a row for each place, the lowest of its rows' best
    candidates is such a floor. Where it has fewer rows, each row has to be able to fill all the places.
    """
    words, reached = candidates.shape[1], candidates.max(axis=1)
    for row in np.flatnonzero((np.bincount(owners, minlength=len(room)) < room)[owners]):
        reached[row] = np.sort(candidates[row])[-min(room[owners[row]], words)]
    floors = np.full(len(room), np.inf, np.float32)
    np.minimum.at(floors, owners, reached)
    rows, tokens = np.divmod(np.flatnonzero(candidates >= floors.clip(min=NEVER / 2)[owners, None]), words)
    order = np.lexsort((-candidates[rows, tokens], owners[rows]))
    rows, tokens = rows[order], tokens[order]
    ranks = np.arange(len(rows)) - np.searchsorted(owners[rows], owners[rows])
    return rows[ranks < room[owners[rows]]], tokens[ranks < room[owners[rows]]]
