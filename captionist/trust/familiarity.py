"""Tells whether an image is unlike the training images.

The training set is summarised by its mean and a few principal components (probabilistic PCA). There are far fewer
components than images, so no one image can be picked out of them.
"""

from dataclasses import dataclass, replace

import numpy as np

MOST_COMPONENTS = 32
IMAGES_PER_COMPONENT = 10
SPREADS = 2.5  # The threshold is at least so many standard deviations above the validation images' mean.
FAMILIAR_SHARE = 0.98  # It is also above this share of them.


def image_vectors(features: np.ndarray) -> np.ndarray:
    """One vector of length one for each image, from features of shape (images, ..., width)."""
    pooled = features.reshape(len(features), -1, features.shape[-1]).mean(axis=1, dtype=np.float32)
    return pooled / np.linalg.norm(pooled, axis=1, keepdims=True).clip(1e-9)


@dataclass(frozen=True)
class Familiarity:
    centre: np.ndarray
    components: np.ndarray  # (components, width)
    variances: np.ndarray  # Along each component, and last the mean variance in all other directions.
    threshold: float = 0  # Of the logarithm of the Mahalanobis distance.
    spread: float = 1  # That logarithm's standard deviation among validation images.

    @classmethod
    def fit(cls, training: np.ndarray, validation: np.ndarray) -> "Familiarity":
        centre, width = training.mean(axis=0), training.shape[1]
        count = min(MOST_COMPONENTS, len(training) // IMAGES_PER_COMPONENT, width - 1)
        variances, directions = np.linalg.eigh((training - centre).T @ (training - centre) / len(training))
        kept = np.append(variances[width - count :], variances[: width - count].mean()).clip(1e-12)
        summary = cls(centre, directions[:, width - count :].T, kept)
        distances = np.array([summary.strangeness(vector) for vector in validation])
        # A few validation images say little about the spread, so the training images' spread is a floor.
        spread = max(distances.std(), np.std([summary.strangeness(vector) for vector in training[:1000]]), 1e-3)
        margin = SPREADS * spread * (1 + 2 / len(distances))
        threshold = max(distances.mean() + margin, np.quantile(distances, FAMILIAR_SHARE))
        return replace(summary, threshold=float(threshold), spread=float(spread))

    def strangeness(self, vector: np.ndarray) -> float:
        """How many standard deviations an image is past the threshold. A familiar one is at 0 or below."""
        offset = vector - self.centre
        along = np.einsum("ij,j->i", self.components, offset)
        rest = offset - np.einsum("ij,i->j", self.components, along)
        squared = (np.append(along**2, rest @ rest) / self.variances).sum()
        return float((np.log(squared + 1e-12) / 2 - self.threshold) / self.spread)
