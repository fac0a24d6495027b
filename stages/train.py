"""Trains the decoder on the captions."""

import numpy as np
import pandas as pd

from captionist.core import paths
from captionist.core.files import write_json, write_text
from captionist.core.params import Params
from captionist.core.scratch import resumable
from captionist.core.stage import run_stage, stage_key
from captionist.decoder.base import Blueprint
from captionist.training.hardware import choose_precision
from captionist.training.learner import Tuning
from captionist.training.loop import Plan, best_epoch
from captionist.training.runs import Material, train
from captionist.training.schedules import weight_decay
from captionist.vision.encoders import find_encoder


def main(params: Params) -> None:
    model, training = params.model, params.training
    material, embeddings = Material.load(find_encoder(**dict(params.encoder))), np.load(paths.EMBEDDINGS)
    blueprint = Blueprint(
        **model.model_dump(exclude={"members"}),
        words=embeddings.shape[0],
        embedding_size=embeddings.shape[1],
        trainable_embeddings=params.embeddings.trainable,
        features=material.examples.features.shapes,
    )
    keep = [training.select_by, *training.also_keep]
    plan = Plan(
        params.epochs,
        params.batch_size,
        params.learning_rate,
        params.seed,
        training.schedule,
        keep,
        training.patience,
        training.average,
    )
    decay = weight_decay(training.weight_decay, len(material.examples.captions), params.batch_size)
    tuning = Tuning(decay, training.encoder_rate, training.optimiser, training.shortlist)
    precision = choose_precision(training.precision)
    with resumable(stage_key(precision)) as resume:
        run = train(material, blueprint, embeddings, plan, tuning, model.members, precision, resume)
        run.save(paths.TRAINED)

    history = run.members[0].history
    write_text(paths.HISTORY, pd.DataFrame(history).to_csv(index=False, lineterminator="\n"))
    best = history[best_epoch(history, training.select_by)]
    summary = {"epochs_run": len(history), "best_epoch": best["epoch"], "val_loss": best["val_loss"]}
    write_json(paths.TRAINING_METRICS, summary | {"precision": precision})


if __name__ == "__main__":
    run_stage(main)
