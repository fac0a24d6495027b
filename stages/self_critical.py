"""Trains the decoder further, on the CIDEr of its own captions."""

import shutil
from dataclasses import replace

from captionist.cache.scratch import resumable
from captionist.pipeline import paths
from captionist.pipeline.params import Params
from captionist.pipeline.stage import run_stage
from captionist.storage.files import write_json
from captionist.text.loading import load_tokenizer
from captionist.training.resume_key import stage_key
from captionist.training.run_folder import LoraConfig
from captionist.vision.encoders import find_encoder


def main(params: Params) -> None:
    settings, training = params.self_critical, params.training
    if not settings.epochs:
        shutil.copytree(paths.TRAINED, paths.REFINED)
        write_json(paths.SELF_CRITICAL_METRICS, {"epochs_run": 0})
        return

    from captionist.language_model.lora import LoraModel
    from captionist.training.decoders import new_decoder
    from captionist.training.inputs import TrainingData
    from captionist.training.loop import TrainingConfig, best_epoch
    from captionist.training.run_folder import Run
    from captionist.training.runs import refine
    from captionist.training.trainable import Trainable

    data, run = TrainingData.load(load_tokenizer(paths.TOKENIZER)), Run.load(paths.TRAINED)
    encoder = find_encoder(**dict(params.encoder))

    def new_model() -> Trainable:
        if isinstance(run.config, LoraConfig):
            return LoraModel(encoder, run.config.rank)
        return new_decoder(replace(run.config, dropout=0), encoder)

    keep = [training.select_by, *training.also_keep]
    loop = TrainingConfig(settings.epochs, params.batch_size, settings.learning_rate, params.seed, "warmup", keep)
    with resumable(stage_key()) as resume:
        members = refine(data, new_model, run.members, loop, settings.samples, training.encoder_rate, resume)
        Run(run.config, members).save(paths.REFINED)

    history = members[0].history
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
