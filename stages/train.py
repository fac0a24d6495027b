"""Trains a decoder on the captions, or fine-tunes a pretrained language model."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from captionist.cache.scratch import resumable
from captionist.decoder.config import DecoderConfig
from captionist.language_model.lora import LoraModel
from captionist.pipeline import paths
from captionist.pipeline.params import Params
from captionist.pipeline.stage import run_stage
from captionist.storage.files import write_json, write_text
from captionist.text.loading import load_tokenizer
from captionist.training.decoders import initialised_decoder
from captionist.training.hardware import choose_precision
from captionist.training.inputs import TrainingData
from captionist.training.loop import TrainingConfig, best_epoch
from captionist.training.optimisers import OptimiserConfig
from captionist.training.resume_key import stage_key
from captionist.training.run_folder import LoraConfig, Run
from captionist.training.runs import train
from captionist.training.schedules import weight_decay
from captionist.training.trainable import Trainable
from captionist.vision.encoders import find_encoder


def main(params: Params) -> None:
    model, training = params.model, params.training
    data, encoder = TrainingData.load(load_tokenizer(paths.TOKENIZER)), find_encoder(**dict(params.encoder))
    precision = choose_precision(training.precision)
    config: DecoderConfig | LoraConfig
    new_model: Callable[[], Trainable]
    if model.pretrained:
        config = LoraConfig(model.rank if params.epochs else 0)
        new_model = partial(LoraModel, encoder, config.rank, precision)
    else:
        embeddings = np.load(paths.EMBEDDINGS)
        config = DecoderConfig(
            **model.model_dump(exclude={"pretrained", "rank", "members"}),
            words=embeddings.shape[0],
            embedding_size=embeddings.shape[1],
            trainable_embeddings=params.embeddings.trainable,
            features=data.examples.shapes(),
        )
        new_model = partial(initialised_decoder, config, encoder, precision, data.examples, embeddings)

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
    sampled_softmax = training.shortlist and not model.pretrained  # It needs ids in order of frequency.
    optimiser = OptimiserConfig(decay, training.encoder_rate, training.optimiser, sampled_softmax)
    with resumable(stage_key(precision)) as resume:
        run = Run(config, train(data, new_model, model.members, loop, optimiser, resume))
        run.save(paths.TRAINED)

    history = run.members[0].history
    write_text(paths.HISTORY, pd.DataFrame(history).to_csv(index=False, lineterminator="\n"))
    best = history[best_epoch(history, training.select_by)]
    summary = {"epochs_run": history[-1]["epoch"], "best_epoch": best["epoch"], "val_loss": best["val_loss"]}
    write_json(paths.TRAINING_METRICS, summary | {"precision": precision})


if __name__ == "__main__":
    run_stage(main)
