"""The training loop, for every architecture and both objectives.

All randomness follows from the seed and the step's number, so a run that resumes from its last
whole epoch ends exactly as an unbroken one.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from captionist.compute.threads import progress, thread_map
from captionist.decoder.packing import Captions
from captionist.errors import CaptionistError, say
from captionist.training.checkpoints import Checkpoint
from captionist.training.data import Examples
from captionist.training.objectives import Objective
from captionist.training.schedules import rate_share
from captionist.training.trainer import Trainer
from captionist.training.validation import loss_and_accuracy

History = Sequence[dict[str, float]]


@dataclass(frozen=True)
class TrainingConfig:
    epochs: int
    batch_size: int
    learning_rate: float
    seed: int
    schedule: str
    keep: Sequence[str]  # Criteria whose best epoch is kept. The first one chooses the model.
    patience: int = 0  # Epochs without a new best before stopping; 0 never stops.
    average: int = 1  # An epoch's model is the mean of the weights after this many last epochs.


def best_epoch(history: History, criterion: str) -> int:
    """The index of the best epoch. If several are equal, the latest wins."""
    sign = -1 if criterion == "loss" else 1
    values = [0 if criterion == "last" else sign * row[f"val_{criterion}"] for row in history]
    return max(reversed(range(len(values))), key=values.__getitem__)


def fit(
    trainer: Trainer,
    config: TrainingConfig,
    objective: Objective,
    examples: Examples,
    validate: Callable[[Trainer], dict[str, float]],
    resume: Path,
    start: Checkpoint | None = None,
) -> Checkpoint:
    """Train, and return the history with the best weights by each of `config.keep`.

    The epochs in `start`, from an earlier stage, may also be the best.
    """
    state, model = start or Checkpoint(), trainer.model
    if not config.epochs:  # The model is only scored, so it has no training loss.
        untrained = {"epoch": 0, "loss": math.nan, "accuracy": math.nan, "learning_rate": 0, **validate(trainer)}
        return Checkpoint([untrained], dict.fromkeys(config.keep, model.get_weights()))
    given = len(state.history)
    with suppress(CaptionistError):  # With no state, or a damaged one, training starts over.
        state = Checkpoint.load(resume)
        model.set_weights(state.weights["recent0"])
        trainer.set_optimiser_state(state.weights["optimiser"])
        say(f"Resuming after epoch {len(state.history) - given}.")

    for epoch in range(len(state.history) - given, config.epochs):
        if (
            config.patience
            and epoch
            and len(state.history) - best_epoch(state.history, config.keep[0]) > config.patience
        ):
            say(f"Stopping early: {config.patience} epochs brought no better validation {config.keep[0]}.")
            break
        row = _run_epoch(trainer, config, objective, examples, epoch, [row["val_loss"] for row in state.history])
        recent = [
            model.get_weights(),
            *(state.weights[f"recent{age}"] for age in range(min(epoch, config.average - 1))),
        ]
        averaged = [np.mean(arrays, axis=0, dtype=arrays[0].dtype) for arrays in zip(*recent, strict=True)]
        model.set_weights(averaged)
        state.history.append(
            {"epoch": state.history[-1]["epoch"] + 1 if state.history else 1, **row, **validate(trainer)}
        )
        model.set_weights(recent[0])
        state.weights |= {f"recent{age}": weights for age, weights in enumerate(recent)}
        state.weights |= {name: averaged for name in config.keep if best_epoch(state.history, name) == given + epoch}
        state.weights["optimiser"] = trainer.get_optimiser_state()
        state.save(resume)
        summary = "loss {loss:.3f}, validation loss {val_loss:.3f}, BLEU-4 {val_bleu4:.1f}, CIDEr {val_cider:.1f}"
        say(f"Epoch {epoch + 1}/{config.epochs}: {summary.format(**state.history[-1])}")
    return Checkpoint(state.history, {name: state.weights[name] for name in config.keep})


def _run_epoch(
    trainer: Trainer,
    config: TrainingConfig,
    objective: Objective,
    examples: Examples,
    epoch: int,
    losses: Sequence[float],
) -> dict[str, float]:
    batches = examples.epoch(config.batch_size, [config.seed, epoch])
    totals, rate = np.zeros(3), 0.0

    def read(batch: Sequence[tuple[str, int]]) -> list[tuple[list[np.ndarray], Captions]]:
        parts = [batch[replica :: trainer.replicas] or batch[:1] for replica in range(trainer.replicas)]
        names = trainer.model.feature_names
        return [
            (examples.read(names, part), [examples.captions_of(image, [config.seed, epoch]) for image, _ in part])
            for part in parts
        ]

    ahead = thread_map(read, batches, workers=1)  # A store on a slow disk is read while the model learns.
    label = f"Epoch {epoch + 1}/{config.epochs}"
    for step, parts in enumerate(progress(ahead, label, len(batches)), epoch * len(batches)):
        shards = [objective(trainer.model, *part, [config.seed, step, replica]) for replica, part in enumerate(parts)]
        rate = config.learning_rate * rate_share(config.schedule, step, len(batches), config.epochs, losses)
        totals += trainer.learn(shards, rate, config.seed, step)
        if not totals[0] < 30 * totals[2]:  # The loss is NaN, or far worse than that of a blind guess.
            raise CaptionistError(
                f"Training diverged in epoch {epoch + 1}: the loss became {totals[0] / totals[2]:.3g}. "
                f"Lower the learning rate, which is {config.learning_rate:g}."
            )
    return {**loss_and_accuracy(totals), "learning_rate": float(f"{rate:.4g}")}
