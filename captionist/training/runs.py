"""Trains each member of an ensemble, by teacher forcing and then self-critically."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from captionist.compute.framework import keras
from captionist.errors import say
from captionist.training.checkpoints import Checkpoint
from captionist.training.hardware import choose_strategy
from captionist.training.inputs import TrainingData
from captionist.training.loop import TrainingConfig, best_epoch, fit
from captionist.training.objectives import self_critical, teacher_forcing
from captionist.training.optimisers import OptimiserConfig
from captionist.training.trainable import Trainable
from captionist.training.trainer import Trainer


def train(
    data: TrainingData,
    new_model: Callable[[], Trainable],
    members: int,
    training: TrainingConfig,
    optimiser: OptimiserConfig,
    resume: Path,
) -> list[Checkpoint]:
    """Train each member of the ensemble by teacher forcing."""
    trained = []
    for member, config in _member_configs(training, members):
        with choose_strategy().scope():
            trainer = Trainer(new_model(), optimiser)
        trained.append(fit(trainer, config, teacher_forcing, data.examples, data.validate, resume / f"{member}.h5"))
    return trained


def refine(
    data: TrainingData,
    new_model: Callable[[], Trainable],
    members: Sequence[Checkpoint],
    training: TrainingConfig,
    samples: int,
    encoder_rate: float,
    resume: Path,
) -> list[Checkpoint]:
    """Self-critical training. Each member's weights stay unless an epoch beats them on validation.

    The model must be float32 and without dropout, so that the loss sees the very distribution that was sampled.
    """
    objective = self_critical(list(data.examples.captions.values()), data.tokenizer, samples)
    refined = []
    for member, config in _member_configs(training, len(members)):
        before = members[member]
        with choose_strategy().scope():
            model = new_model()
            model.set_weights(before.weights[training.keep[0]])
            trainer = Trainer(model, OptimiserConfig(encoder_rate=encoder_rate, on_policy=True))
        rows = sorted({best_epoch(before.history, criterion) for criterion in training.keep})
        start = Checkpoint([before.history[row] for row in rows], dict(before.weights))
        refined.append(fit(trainer, config, objective, data.examples, data.validate, resume / f"{member}.h5", start))
    return refined


def _member_configs(training: TrainingConfig, members: int) -> Iterator[tuple[int, TrainingConfig]]:
    for member in range(members):
        if members > 1:
            say(f"Member {member + 1} of {members}")
        seed = int(np.random.SeedSequence([training.seed, member]).generate_state(1)[0] % 2**24)
        keras.utils.set_random_seed(seed)
        yield member, replace(training, seed=seed)
