"""The training loop, for every architecture and both objectives.

All randomness follows from the seed and the step's number, so a run that resumes from its last
whole epoch ends exactly as an unbroken one.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from captionist.core.errors import CaptionistError, say
from captionist.core.parallel import progress, thread_map
from captionist.training.batches import Captions, Examples
from captionist.training.checkpoints import Checkpoint
from captionist.training.learner import Learner
from captionist.training.objectives import Objective
from captionist.training.schedules import rate_share
from captionist.training.validation import loss_and_accuracy

History = Sequence[dict[str, float]]


@dataclass(frozen=True)
class Plan:
    epochs: int
    batch_size: int
    learning_rate: float
    seed: int
    schedule: str
    keep: Sequence[str]  # Criteria whose best epoch is kept. The first one chooses the model.
    patience: int = 0  # Epochs without a new best before stopping; 0 never stops.
    average: int = 1  # An epoch's model is the mean of the weights after this many last epochs.


def best_epoch(history: History, criterion: str) -> int:
    """The index of the best row. Of equals, the latest."""
    sign = -1 if criterion == "loss" else 1
    values = [0 if criterion == "last" else sign * row[f"val_{criterion}"] for row in history]
    return max(reversed(range(len(values))), key=values.__getitem__)


def fit(
    learner: Learner,
    plan: Plan,
    objective: Objective,
    examples: Examples,
    validate: Callable[[Learner], dict[str, float]],
    resume: Path,
    start: Checkpoint | None = None,
) -> Checkpoint:
    """The history, and the best weights by each of `plan.keep`. Rows and weights in `start` compete too."""
    state, decoder = start or Checkpoint(), learner.decoder
    given = len(state.history)
    with suppress(CaptionistError):  # With no state, or a damaged one, training starts over.
        state = Checkpoint.load(resume)
        decoder.set_weights(state.weights["recent0"])
        learner.set_moments(state.weights["moments"])
        say(f"Resuming after epoch {len(state.history) - given}.")

    for epoch in range(len(state.history) - given, plan.epochs):
        if plan.patience and epoch and len(state.history) - best_epoch(state.history, plan.keep[0]) > plan.patience:
            say(f"Stopping early: {plan.patience} epochs brought no better validation {plan.keep[0]}.")
            break
        row = _run_epoch(learner, plan, objective, examples, epoch, [row["val_loss"] for row in state.history])
        recent = [
            decoder.get_weights(),
            *(state.weights[f"recent{age}"] for age in range(min(epoch, plan.average - 1))),
        ]
        averaged = [np.mean(arrays, axis=0, dtype=arrays[0].dtype) for arrays in zip(*recent, strict=True)]
        decoder.set_weights(averaged)
        state.history.append(
            {"epoch": state.history[-1]["epoch"] + 1 if state.history else 1, **row, **validate(learner)}
        )
        decoder.set_weights(recent[0])
        state.weights |= {f"recent{age}": weights for age, weights in enumerate(recent)}
        state.weights |= {name: averaged for name in plan.keep if best_epoch(state.history, name) == given + epoch}
        state.weights["moments"] = learner.get_moments()
        state.save(resume)
        summary = "loss {loss:.3f}, validation loss {val_loss:.3f}, BLEU-4 {val_bleu4:.1f}, CIDEr {val_cider:.1f}"
        say(f"Epoch {epoch + 1}/{plan.epochs}: {summary.format(**state.history[-1])}")
    return Checkpoint(state.history, {name: state.weights[name] for name in plan.keep})


def _run_epoch(
    learner: Learner, plan: Plan, objective: Objective, examples: Examples, epoch: int, losses: Sequence[float]
) -> dict[str, float]:
    batches = examples.epoch(plan.batch_size, [plan.seed, epoch])
    totals, rate = np.zeros(3), 0.0

    def read(batch: Sequence[tuple[str, int]]) -> list[tuple[list[np.ndarray], Captions]]:
        parts = [batch[replica :: learner.replicas] or batch[:1] for replica in range(learner.replicas)]
        names = learner.decoder.feature_names
        return [
            (examples.read(names, part), [examples.captions_of(image, [plan.seed, epoch]) for image, _ in part])
            for part in parts
        ]

    ahead = thread_map(read, batches, workers=1)  # A store on a slow disk is read while the decoder learns.
    label = f"Epoch {epoch + 1}/{plan.epochs}"
    for step, parts in enumerate(progress(ahead, label, len(batches)), epoch * len(batches)):
        shards = [objective(learner, *part, [plan.seed, step, replica]) for replica, part in enumerate(parts)]
        rate = plan.learning_rate * rate_share(plan.schedule, step, len(batches), plan.epochs, losses)
        totals += learner.learn(shards, rate, plan.seed, step)
        if not totals[0] < 30 * totals[2]:  # NaN, or far worse than guessing among any vocabulary.
            raise CaptionistError(
                f"Training diverged in epoch {epoch + 1}: the loss became {totals[0] / totals[2]:.3g}. "
                f"Lower the learning rate, which is {plan.learning_rate:g}."
            )
    return {**loss_and_accuracy(totals), "learning_rate": float(f"{rate:.4g}")}
