"""Trains the decoders of one run, and keeps them.

A run is a folder: `blueprint.json` (see `decoder.base.Blueprint`), and a checkpoint for each member
of the ensemble, `0.h5`, `1.h5`, …, with its best weights by each kept criterion.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from captionist.core import paths
from captionist.core.errors import say
from captionist.core.files import read_json, write_json
from captionist.core.framework import keras
from captionist.decoder.architectures import build_decoder
from captionist.decoder.base import Blueprint, Decoder
from captionist.text.cleaning import targets_of
from captionist.text.tokenizer import Tokenizer
from captionist.training.batches import Examples
from captionist.training.checkpoints import Checkpoint
from captionist.training.hardware import choose_strategy
from captionist.training.learner import Learner, Tuning
from captionist.training.loop import Plan, best_epoch, fit
from captionist.training.objectives import imitate, self_critical
from captionist.training.validation import Validation
from captionist.vision.encoders import EncoderRecord
from captionist.vision.networks import build_parts
from captionist.vision.store import Store

STATISTICS_IMAGES = 256  # Enough for the features' means and deviations.


@dataclass(frozen=True)
class Material:
    """What a run learns from and is judged on."""

    tokenizer: Tokenizer
    examples: Examples
    validate: Validation
    encoder: EncoderRecord

    @classmethod
    def load(cls, encoder: EncoderRecord) -> "Material":
        tokenizer, features = Tokenizer.load(paths.TOKENIZER), Store(paths.FEATURES)
        cleaned, splits = read_json(paths.CLEANED), read_json(paths.SPLITS)
        train, val = (
            {image: [tokenizer.encode(each["target"]) for each in cleaned[image]] for image in splits[split]}
            for split in ("train", "val")
        )
        validate = Validation(Examples(val, features), targets_of(cleaned, val), tokenizer)
        return cls(tokenizer, Examples(train, features, Store(paths.VIEWS)), validate, encoder)


def new_decoder(blueprint: Blueprint, encoder: EncoderRecord, precision: str = "float32") -> Decoder:
    return build_decoder(blueprint, build_parts(encoder)[1] if encoder.tuned_blocks else (), precision)


@dataclass(frozen=True)
class Run:
    blueprint: Blueprint
    members: Sequence[Checkpoint]

    def save(self, folder: Path) -> None:
        for index, member in enumerate(self.members):
            member.save(folder / f"{index}.h5")
        write_json(folder / "blueprint.json", asdict(self.blueprint))

    @classmethod
    def load(cls, folder: Path) -> "Run":
        members = [Checkpoint.load(folder / f"{index}.h5") for index in range(len(list(folder.glob("*.h5"))))]
        return cls(Blueprint(**read_json(folder / "blueprint.json")), members)


def train(
    material: Material,
    blueprint: Blueprint,
    embeddings: np.ndarray,
    plan: Plan,
    tuning: Tuning,
    members: int,
    precision: str,
    resume: Path,
) -> Run:
    """Teach each member the captions."""
    examples, trained = material.examples, []
    images = list(examples.captions)
    sample = images[:: max(1, len(images) // STATISTICS_IMAGES)]
    tokens = np.fromiter(chain.from_iterable(chain.from_iterable(examples.captions.values())), np.int32)
    for member, own_plan in _plans(plan, members):
        with choose_strategy().scope():
            decoder = new_decoder(blueprint, material.encoder, precision)
            counts = np.bincount(tokens, minlength=blueprint.words)
            decoder.adapt(examples.features.batch(decoder.feature_names, sample), embeddings, counts)
            learner = Learner(decoder, tuning)
        trained.append(fit(learner, own_plan, imitate, examples, material.validate, resume / f"{member}.h5"))
    return Run(blueprint, trained)


def refine(material: Material, run: Run, plan: Plan, samples: int, encoder_rate: float, resume: Path) -> Run:
    """Self-critical training. Each member's weights stay unless an epoch beats them on validation."""
    objective = self_critical(list(material.examples.captions.values()), material.tokenizer, samples)
    refined = []
    for member, own_plan in _plans(plan, len(run.members)):
        before = run.members[member]
        with choose_strategy().scope():  # In float32, so that the loss sees the very distribution that was sampled.
            decoder = new_decoder(replace(run.blueprint, dropout=0), material.encoder)
            decoder.set_weights(before.weights[plan.keep[0]])
            learner = Learner(decoder, Tuning(encoder_rate=encoder_rate, on_policy=True))
        rows = sorted({best_epoch(before.history, criterion) for criterion in plan.keep})
        start = Checkpoint([before.history[row] for row in rows], dict(before.weights))
        refined.append(
            fit(learner, own_plan, objective, material.examples, material.validate, resume / f"{member}.h5", start)
        )
    return Run(run.blueprint, refined)


def _plans(plan: Plan, members: int) -> Iterator[tuple[int, Plan]]:
    for member in range(members):
        if members > 1:
            say(f"Member {member + 1} of {members}")
        seed = int(np.random.SeedSequence([plan.seed, member]).generate_state(1)[0] % 2**24)
        keras.utils.set_random_seed(seed)
        yield member, replace(plan, seed=seed)
