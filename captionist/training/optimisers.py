"""Which of Keras's optimisers updates each weight, and at what rate."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from captionist.compute.framework import keras

MUON_STEPS = 4  # Newton-Schulz iterations in each update.


@dataclass(frozen=True)
class OptimiserConfig:
    weight_decay: float = 0
    encoder_rate: float = 1  # The share of the learning rate that tuned encoder blocks get.
    optimiser: str = "adamw"  # Or muon, which leaves embeddings, vectors and the encoder to AdamW.
    sampled_softmax: bool = False
    on_policy: bool = False  # Score words by the distribution that sampling draws from.


class WeightGroup(NamedTuple):
    weights: list[keras.Variable]
    optimiser: keras.Optimizer
    rate_share: float  # The share of the learning rate that these weights get.


def weight_groups(roles: Sequence[tuple[keras.Variable, str]], config: OptimiserConfig) -> list[WeightGroup]:
    """Muon (Jordan et al., 2024) is only for hidden matrices. Vectors, such as biases, have no weight decay."""
    grouped: dict[tuple[bool, float, float], list[keras.Variable]] = defaultdict(list)
    for weight, role in roles:
        by_muon = config.optimiser == "muon" and role == "hidden" and weight.ndim == 2
        decay = config.weight_decay if weight.ndim > 1 else 0.0
        grouped[by_muon, decay, config.encoder_rate if role == "encoder" else 1.0].append(weight)
    groups = []
    for (by_muon, decay, share), weights in grouped.items():
        if by_muon:
            optimiser = keras.optimizers.Muon(
                weight_decay=decay, momentum=0.9, ns_steps=MUON_STEPS, exclude_embeddings=False
            )
        else:
            # With weight decay, this is AdamW.
            optimiser = keras.optimizers.Adam(weight_decay=decay or None, beta_2=0.98, epsilon=1e-8)
        optimiser.build(weights)
        groups.append(WeightGroup(weights, optimiser, share))
    return groups
