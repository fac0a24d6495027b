"""Writes a trained run as a model folder, which needs nothing else and no TensorFlow."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from captionist.model import folder as layout
from captionist.model.folder import Decoders, Decoding, Manifest, write_manifest
from captionist.search.mbr import scored_words
from captionist.search.neighbours import write_neighbour_index
from captionist.storage.files import atomic
from captionist.storage.store import Store
from captionist.text.tokenizer import Tokenizer
from captionist.training.checkpoints import Checkpoint


def export_model(
    output: Path,
    members: Sequence[Checkpoint],
    write_decoders: Callable[[Path, Sequence[list[np.ndarray]]], Decoders],
    criteria: Sequence[str],
    converted_encoder: Path,
    tokenizer: Tokenizer,
    decoding: Decoding,
    targets: Mapping[str, Sequence[str]],
    features: Store,
) -> None:
    """Write the model folder.

    The epoch that is best by the first of `criteria` becomes the model. Those that are best by the others become
    whole models under `checkpoints/`. MBR decoding takes its document frequencies from the training captions,
    `targets`, and its neighbours from `features`.
    """
    images = list(targets)

    def write(folder: Path, criterion: str) -> None:
        shutil.copytree(converted_encoder, folder / layout.ENCODER)
        tokenizer.save(folder / layout.TOKENIZER)
        decoders = write_decoders(folder, [member.weights[criterion] for member in members])

        def read_features(index: int) -> np.ndarray:
            return features.read(decoders.features[0], images[index])

        if decoding.samples:
            captions = [
                [scored_words(tokenizer.encode(text), tokenizer.punctuation) for text in texts]
                for texts in targets.values()
            ]
            write_neighbour_index(folder / layout.NEIGHBOURS, captions, read_features if decoding.neighbours else None)
        write_manifest(folder, Manifest(**asdict(decoders), decoding=decoding))

    with atomic(output) as partial:
        write(partial, criteria[0])
        for criterion in criteria[1:]:
            write(partial / layout.CHECKPOINTS / criterion, criterion)
