"""The settings of a decoder that is trained from scratch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class DecoderConfig:
    """All that is needed to build a decoder again."""

    architecture: str
    units: int
    layers: int
    heads: int
    dropout: float
    words: int
    embedding_size: int
    trainable_embeddings: bool
    features: Mapping[str, Sequence[int]]  # The shapes that the feature store holds.
