"""Writes a trained run as a model folder, which needs nothing else and no TensorFlow."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from captionist.core.files import atomic
from captionist.core.framework import to_litert
from captionist.model import folder as layout
from captionist.model.folder import Decoding, Manifest, graph_paths, write_manifest
from captionist.search.consensus import scored_words
from captionist.search.memory import write_memory
from captionist.text.tokenizer import Tokenizer
from captionist.training.runs import Run, new_decoder
from captionist.vision.encoders import EncoderRecord
from captionist.vision.store import Store


def export_model(
    output: Path,
    run: Run,
    criteria: Sequence[str],
    encoder: EncoderRecord,
    converted_encoder: Path,
    tokenizer: Tokenizer,
    decoding: Decoding,
    targets: Mapping[str, Sequence[str]],
    features: Store,
) -> None:
    """The best by the first of `criteria` is the model, and the others are whole models under `checkpoints/`.

    `targets` are the training captions, and `features` their images', which consensus decoding draws on.
    """
    decoder = new_decoder(run.blueprint, encoder)
    interface = decoder.step_interface()
    names = list(decoder.feature_names)
    manifest = Manifest(
        run.blueprint.architecture, names, interface.contexts, decoder.attends, len(run.members), decoding
    )

    images = list(targets)

    def read_features(index: int) -> np.ndarray:
        return features.read(names[0], images[index])

    def write(folder: Path, criterion: str) -> None:
        shutil.copytree(converted_encoder, folder / layout.ENCODER)
        tokenizer.save(folder / layout.TOKENIZER)
        for member, checkpoint in enumerate(run.members):
            decoder.set_weights(checkpoint.weights[criterion])
            start, step = graph_paths(folder, member)
            start.parent.mkdir(exist_ok=True)
            start.write_bytes(to_litert(interface.start, interface.start_specs))
            step.write_bytes(to_litert(interface.step, interface.step_specs))
        if decoding.samples:
            captions = [
                [scored_words(tokenizer.encode(text), tokenizer.marks) for text in texts] for texts in targets.values()
            ]
            write_memory(folder / layout.MEMORY, captions, read_features if decoding.neighbours else None)
        write_manifest(folder, manifest)

    with atomic(output) as partial:
        write(partial, criteria[0])
        for criterion in criteria[1:]:
            write(partial / layout.CHECKPOINTS / criterion, criterion)
