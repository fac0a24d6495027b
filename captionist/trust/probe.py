"""A linear probe that predicts, from an image's features alone, which tokens its caption has.

It is a ridge regression, so it learns well from a few hundred images, where a decoder learns phrases by heart. Its
opinion guides the search, and it is a second witness for each word of the result.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

FEWEST_IMAGES = 5  # A rarer token is left out, since its weights would describe single images.
MOST_TOKENS = 2000
PENALTIES = np.logspace(-2, 2, 9)  # As multiples of the features' mean variance times their width.
FLOOR = 0.02  # Predictions below this are mostly noise.


@dataclass(frozen=True)
class WordProbe:
    tokens: np.ndarray
    priors: np.ndarray  # The share of the training captions that have each token.
    centre: np.ndarray
    weights: np.ndarray  # (tokens, width)

    @classmethod
    def fit(cls, vectors: np.ndarray, captions: Sequence[Sequence[Collection[int]]]) -> "WordProbe":
        """`captions` has the tokens of each caption of each image. Leave-one-out error chooses the penalty."""
        images = Counter(token for own in captions for token in set().union(*own))
        tokens = sorted(token for token, count in images.most_common(MOST_TOKENS) if count >= FEWEST_IMAGES)
        columns = {token: column for column, token in enumerate(tokens)}
        shares = np.zeros((len(vectors), len(tokens)), np.float32)
        for row, own in zip(shares, captions, strict=True):
            for caption in own:
                row[[columns[token] for token in set(caption) if token in columns]] += 1 / len(own)

        centre, priors = vectors.mean(axis=0), shares.mean(axis=0)
        left, singular, right = np.linalg.svd(vectors - centre, full_matrices=False)
        projected = left.T @ (shares - priors)
        penalties = PENALTIES * max(float((singular**2).sum()) / len(vectors), 1e-12)

        def left_out_error(penalty: float) -> float:
            kept = (singular**2 / (singular**2 + penalty)).astype(np.float32)
            leverage = left**2 @ kept + 1 / len(vectors)
            return float(np.square((shares - priors - (left * kept) @ projected) / (1 - leverage)[:, None]).sum())

        scales = singular / (singular**2 + min(penalties, key=left_out_error))
        return cls(np.array(tokens, np.int32), priors, centre, ((projected.T * scales) @ right).astype(np.float32))

    def predict(self, vector: np.ndarray) -> np.ndarray:
        """For each of `tokens`, the share of this image's captions that would have it."""
        return (self.priors + np.einsum("ij,j->i", self.weights, vector - self.centre)).clip(0, 1)

    def lift(self, predicted: np.ndarray) -> np.ndarray:
        """The logarithm of how much likelier each token is for this image than for any image."""
        return np.log((predicted + FLOOR) / (self.priors + FLOOR))
