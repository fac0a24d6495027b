"""A linear probe that predicts, from an image's features alone, which tokens its caption has.

It is a ridge regression, so it learns well from a few hundred images, where a decoder learns phrases by heart. Its
opinion guides the search, reranks the candidates, and is a second witness for each word of the result.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

FEWEST_IMAGES = 5  # A rarer token is left out, since its weights would describe single images.
MOST_TOKENS = 2000
PENALTIES = np.logspace(-2, 2, 9)  # As multiples of the features' mean variance times their width.
FLOOR = 0.02  # Predictions below this are mostly noise.
TEXT_SHARE = 0.1  # What one standard deviation of a word's cosine with the image adds to its prediction.
BREAK_EVEN = 0.3  # A token with a higher prediction adds to a caption's match, and one with a lower takes from it.
EVERYWHERE = 0.5  # A token in this share of the captions says nothing about the image.


@dataclass(frozen=True)
class WordProbe:
    tokens: np.ndarray
    priors: np.ndarray  # The share of the training captions that have each token.
    centre: np.ndarray
    weights: np.ndarray  # (tokens, width)
    reranking: float = 0  # The weight of a candidate's match beside its consensus. Validation chooses it.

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

    def with_text(self, texts: Mapping[int, np.ndarray], vectors: np.ndarray) -> "WordProbe":
        """Add each token's text embedding to its weights. That also gives weights to rare tokens."""
        embeddings = np.array([*texts.values()])
        embeddings = embeddings - embeddings.mean(axis=0)
        embeddings *= TEXT_SHARE / max(((vectors - self.centre) @ embeddings.T).std(), 1e-9)
        tokens = np.union1d(self.tokens, [*texts]).astype(np.int32)
        priors = np.full(len(tokens), 1 / len(vectors), np.float32)
        weights, own = np.zeros((len(tokens), len(self.centre)), np.float32), np.searchsorted(tokens, self.tokens)
        priors[own], weights[own] = self.priors, self.weights
        weights[np.searchsorted(tokens, [*texts])] += embeddings
        return replace(self, tokens=tokens, priors=priors, weights=weights)

    def predict(self, vector: np.ndarray) -> np.ndarray:
        """For each of `tokens`, the share of this image's captions that would have it."""
        return self._scores(vector).clip(0, 1)

    def matches(self, vector: np.ndarray, captions: Iterable[Collection[int]]) -> list[float]:
        """How well each caption's tokens suit the image."""
        gains = np.where(self.priors < EVERYWHERE, self._scores(vector) - BREAK_EVEN, 0)
        by_token = dict(zip(self.tokens.tolist(), gains.tolist(), strict=True))
        return [sum(by_token.get(token, -BREAK_EVEN) for token in sorted(tokens)) for tokens in captions]

    def _scores(self, vector: np.ndarray) -> np.ndarray:
        return self.priors + np.einsum("ij,j->i", self.weights, vector - self.centre)

    def lift(self, predicted: np.ndarray) -> np.ndarray:
        """The logarithm of how much likelier each token is for this image than for any image."""
        return np.log((predicted + FLOOR) / (self.priors + FLOOR))
