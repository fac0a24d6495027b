"""Trains the decoder further, on the CIDEr of its own captions."""

import shutil

from captionist.core import paths
from captionist.core.files import write_json
from captionist.core.params import Params
from captionist.core.scratch import resumable
from captionist.core.stage import run_stage, stage_key
from captionist.vision.encoders import find_encoder


def main(params: Params) -> None:
    settings, training = params.self_critical, params.training
    if not settings.epochs:
        shutil.copytree(paths.TRAINED, paths.REFINED)
        write_json(paths.SELF_CRITICAL_METRICS, {"epochs_run": 0})
        return

    from captionist.training.loop import Plan, best_epoch
    from captionist.training.runs import Material, Run, refine

    material = Material.load(find_encoder(**dict(params.encoder)))
    keep = [training.select_by, *training.also_keep]
    plan = Plan(settings.epochs, params.batch_size, settings.learning_rate, params.seed, "warmup", keep)
    with resumable(stage_key()) as resume:
        run = refine(material, Run.load(paths.TRAINED), plan, settings.samples, training.encoder_rate, resume)
        run.save(paths.REFINED)

    history = run.members[0].history
    best = best_epoch(history, training.select_by)
    kept = max(0, best + 1 - (len(history) - settings.epochs))
    gain = (
        history[best]["val_cider"] - history[best_epoch(history[: -settings.epochs], training.select_by)]["val_cider"]
    )
    write_json(
        paths.SELF_CRITICAL_METRICS,
        {"epochs_run": settings.epochs, "best_epoch": kept, "greedy_cider_gain": round(gain, 3)},
    )


if __name__ == "__main__":
    run_stage(main)
