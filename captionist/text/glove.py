"""GloVe (Pennington, Socher and Manning, 2014), fitted on the training captions."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from captionist.compute.threads import progress

WINDOW, SATURATION, STEPS, RATE = 5, 30, 40, 0.03
CHUNK = 512  # Pairs whose vectors fit in the processor's cache together.


def fit_glove(captions: Sequence[Sequence[int]], words: int, size: int, seed: int) -> np.ndarray:
    """(words, size) vectors whose products fit the log counts of words that stand near each other."""
    counts = _cooccurrences(captions, words)
    rows, columns = counts.tocoo().coords
    weights = np.minimum(counts.data / SATURATION, 1) ** 0.75
    targets = np.log(counts.data)

    # Each side's last two columns are its bias and a constant one, so a product adds both biases.
    sides = np.random.default_rng(seed).standard_normal((2, words, size + 2), np.float32) * np.float32(0.02)
    mean, variance = np.zeros_like(sides), np.zeros_like(sides)
    products = np.empty_like(targets)
    for step in progress(range(1, STEPS + 1), "Fitting GloVe"):
        sides[0, :, -1] = sides[1, :, -2] = 1
        for start in range(0, len(rows), CHUNK):
            part = slice(start, start + CHUNK)
            products[part] = np.einsum("ij,ij->i", sides[0][rows[part]], sides[1][columns[part]])
        errors = sparse.csr_array((weights * (products - targets), counts.indices, counts.indptr), counts.shape)
        gradient = np.stack([errors @ sides[1], errors.T @ sides[0]])
        mean += 0.2 * (gradient - mean)
        variance += 0.01 * (gradient**2 - variance)
        sides -= RATE * (mean / (1 - 0.8**step)) / (np.sqrt(variance / (1 - 0.99**step)) + 1e-6)
    return sides.sum(axis=0)[:, :size]


def _cooccurrences(captions: Sequence[Sequence[int]], words: int) -> sparse.csr_array:
    ids = np.concatenate([np.asarray(caption, np.int32) for caption in captions])
    owners = np.repeat(np.arange(len(captions)), [len(caption) for caption in captions])
    counts = sparse.csr_array((words, words), dtype=np.float32)
    for distance in range(1, WINDOW + 1):
        same = owners[distance:] == owners[:-distance]
        pairs = (ids[distance:][same], ids[:-distance][same])
        counts += sparse.csr_array((np.full(same.sum(), 1 / distance, np.float32), pairs), (words, words))
    return sparse.csr_array(counts + counts.T)
