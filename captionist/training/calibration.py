"""Fits a model's probe and familiarity on the training images, and its confidence on the validation images."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from captionist.model import folder as layout
from captionist.model.folder import Manifest, write_manifest
from captionist.model.generator import Caption, Generator
from captionist.storage.store import Store
from captionist.text.cleaning import function_words
from captionist.text.facts import Facts
from captionist.text.tokenizer import END, UNKNOWN, Tokenizer
from captionist.trust.confidence import Calibration, verdict
from captionist.trust.familiarity import Familiarity, image_vectors
from captionist.trust.judge import Judge
from captionist.trust.probe import WordProbe

MOST_TRAINING, MOST_VALIDATION = 10_000, 1000  # More images would take longer and change little.

Item = TypeVar("Item")


def calibrate(
    folder: Path,
    manifest: Manifest,
    tokenizer: Tokenizer,
    language: str,
    targets: Mapping[str, Sequence[str]],
    references: Mapping[str, Sequence[str]],
    facts: Mapping[str, Facts],
    features: Store,
) -> dict[str, Caption]:
    """Finish a model folder with `trust.h5` and the manifest, and return the validation captions that this took.

    `targets` are the training images' cleaned captions, and `references` the validation images' captions.
    """

    def vectors(images: Sequence[str]) -> np.ndarray:
        return np.concatenate([image_vectors(features.read(manifest.features[0], image)[None]) for image in images])

    def save(judge: Judge) -> None:
        judge.save(folder / layout.TRUST)
        write_manifest(folder, manifest)

    training, validation = _some(list(targets), MOST_TRAINING), _some(list(references), MOST_VALIDATION)
    seen, unseen = vectors(training), vectors(validation)
    ignored = {END, UNKNOWN, *tokenizer.punctuation}
    tokens = [[set(tokenizer.encode(text)) - ignored for text in targets[image]] for image in training]
    judge = Judge(function_words(language), Familiarity.fit(seen, unseen), WordProbe.fit(seen, tokens))
    save(judge)

    captions = Generator(folder).generate_stored(features, validation, facts)
    evidence = [caption.evidence for caption in captions if caption.evidence]
    calibration = Calibration.fit(evidence, [references[image] for image in validation])
    save(replace(judge, calibration=calibration))
    rows = zip(validation, captions, evidence, strict=True)
    return {image: replace(caption, **verdict(own, calibration)._asdict()) for image, caption, own in rows}


def _some(items: list[Item], most: int) -> list[Item]:
    return items[:: -(-len(items) // most)]
