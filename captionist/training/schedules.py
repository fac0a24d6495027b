"""Learning-rate schedules, as shares of `learning_rate`, and the weight decay that suits a data set."""

from collections.abc import Sequence

WARM_UP = 0.06  # Of all steps.
STEP_EPOCHS, STEP_FACTOR = 5, 0.1
PLATEAU_FACTOR = 0.5
DECAY_PER_PASS, MOST_DECAY = 14, 4


def weight_decay(wanted: float | str, images: int, batch_size: int) -> float:
    """Resolve `auto` so that each pass through the data decays the weights equally.

    With less decay, a small set would be learnt by heart.
    """
    return min(MOST_DECAY, DECAY_PER_PASS * batch_size / images) if isinstance(wanted, str) else wanted


def rate_share(schedule: str, step: int, epoch_steps: int, epochs: int, losses: Sequence[float]) -> float:
    """The share at `step`, counted from zero. `losses` are the validation losses of the epochs so far."""
    if schedule == "warmup":  # The rate rises, then falls in a straight line to zero.
        done = (step + 0.5) / (epoch_steps * epochs)
        return min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
    if schedule == "steps":
        return STEP_FACTOR ** (step // epoch_steps // STEP_EPOCHS)
    if schedule == "plateau":  # Lower after each epoch that brought no new best.
        return PLATEAU_FACTOR ** sum(loss >= min(losses[:epoch]) for epoch, loss in enumerate(losses) if epoch)
    return 1
