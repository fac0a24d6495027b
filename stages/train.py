"""Trains the decoder on the captions."""

from functools import partial

import numpy as np
import pandas as pd

from captionist.cache.scratch import resumable
from captionist.decoder.base import DecoderConfig
from captionist.pipeline import paths
from captionist.pipeline.params import Params
from captionist.pipeline.stage import run_stage
from captionist.storage.files import write_json, write_text
from captionist.text.vocabulary import WordTokenizer
from captionist.training.decoders import initialised_decoder
from captionist.training.hardware import choose_precision
from captionist.training.inputs import TrainingData
from captionist.training.loop import TrainingConfig, best_epoch
from captionist.training.optimisers import OptimiserConfig
from captionist.training.resume_key import stage_key
from captionist.training.runs import Run, train
from captionist.training.schedules import weight_decay
from captionist.vision.encoders import find_encoder


def main(params: Params) -> None:
    model, training = params.model, params.training
    data, embeddings = TrainingData.load(WordTokenizer.load(paths.TOKENIZER)), np.load(paths.EMBEDDINGS)
    config = DecoderConfig(
        **model.model_dump(exclude={"members"}),
        words=embeddings.shape[0],
        embedding_size=embeddings.shape[1],
        trainable_embeddings=params.embeddings.trainable,
        features=data.examples.features.shapes,
    )
    keep = [training.select_by, *training.also_keep]
    loop = TrainingConfig(
        params.epochs,
        params.batch_size,
        params.learning_rate,
        params.seed,
        training.schedule,
        keep,
        training.patience,
        training.average,
    )
    decay = weight_decay(training.weight_decay, len(data.examples.captions), params.batch_size)
    optimiser = OptimiserConfig(decay, training.encoder_rate, training.optimiser, training.shortlist)
    precision = choose_precision(training.precision)
    encoder = find_encoder(**dict(params.encoder))
    new_model = partial(initialised_decoder, config, encoder, precision, data.examples, embeddings)
    with resumable(stage_key(precision)) as resume:
        run = Run(config, train(data, new_model, model.members, loop, optimiser, resume))
        run.save(paths.TRAINED)

    history = run.members[0].history
    write_text(paths.HISTORY, pd.DataFrame(history).to_csv(index=False, lineterminator="\n"))
    best = history[best_epoch(history, training.select_by)]
    summary = {"epochs_run": len(history), "best_epoch": best["epoch"], "val_loss": best["val_loss"]}
    write_json(paths.TRAINING_METRICS, summary | {"precision": precision})


if __name__ == "__main__":
    run_stage(main)
