"""Writes a trained run as a model folder, which needs nothing else and no TensorFlow."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from captionist.decoder.config import DecoderConfig
from captionist.language_model.conversion import converted_language_model
from captionist.model import folder as layout
from captionist.model.folder import Decoders, Decoding, Manifest
from captionist.model.saved_language_model import ARCHITECTURE, FEATURES
from captionist.search.mbr import scored_words
from captionist.search.neighbours import write_neighbour_index
from captionist.storage.store import Store
from captionist.text.facts import FactEncoder
from captionist.text.tokenizer import Tokenizer
from captionist.training.run_folder import LoraConfig, Run
from captionist.vision.encoders import EncoderRecord


def write_model(
    folder: Path,
    run: Run,
    criterion: str,
    encoder: EncoderRecord,
    converted_encoder: Path,
    tokenizer: Tokenizer,
    facts: FactEncoder,
    decoding: Decoding,
    targets: Mapping[str, Sequence[str]],
    features: Store,
) -> Manifest:
    """Write the files of the model that is best by `criterion`. `calibration.calibrate` then finishes the folder.

    MBR decoding takes its document frequencies from the training captions, `targets`, and its neighbours from
    `features`.
    """
    images = list(targets)
    shutil.copytree(converted_encoder, folder / layout.ENCODER)
    tokenizer.save(folder / layout.TOKENIZER)
    if facts.names:
        facts.save(folder / layout.FACTS)
    decoders = _write_decoders(run.config, encoder, folder, [member.weights[criterion] for member in run.members])

    def read_features(index: int) -> np.ndarray:
        return features.read(decoders.features[0], images[index])

    if decoding.samples:
        captions = [
            [scored_words(tokenizer.encode(text), tokenizer.punctuation) for text in texts]
            for texts in targets.values()
        ]
        write_neighbour_index(folder / layout.NEIGHBOURS, captions, read_features if decoding.neighbours else None)
    # An untuned model is a baseline, which the training captions must not guide.
    return Manifest(**asdict(decoders), decoding=decoding if decoders.members else replace(decoding, guidance=0))


def _write_decoders(
    config: DecoderConfig | LoraConfig, encoder: EncoderRecord, folder: Path, members: Sequence[list[np.ndarray]]
) -> Decoders:
    if isinstance(config, LoraConfig):
        return write_language_model(encoder, folder, members if config.rank else [])
    from captionist.training.decoders import write_decoders  # Only this kind needs TensorFlow here.

    return write_decoders(config, encoder, folder, members)


def write_language_model(encoder: EncoderRecord, folder: Path, members: Sequence[list[np.ndarray]]) -> Decoders:
    """Add the frozen language model to a model folder, with each member's adapters. It is untuned if there are none."""
    shutil.copytree(converted_language_model(encoder), folder / layout.LANGUAGE_MODEL)
    for member, adapters in enumerate(members):
        layout.adapters_path(folder, member).parent.mkdir(exist_ok=True)
        np.savez(layout.adapters_path(folder, member), *adapters)
    return Decoders(ARCHITECTURE, list(FEATURES), contexts=0, attends=False, members=len(members))
