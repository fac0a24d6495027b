"""Builds, initialises and converts the decoders that are trained from scratch."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from captionist.compute.framework import to_litert
from captionist.decoder.architectures import build_decoder
from captionist.decoder.base import Decoder
from captionist.decoder.config import DecoderConfig
from captionist.model.folder import Decoders, graph_paths
from captionist.training.data import Examples
from captionist.vision.encoders import EncoderRecord
from captionist.vision.networks import build_parts

STATISTICS_IMAGES = 256  # Enough for the features' means and deviations.


def new_decoder(config: DecoderConfig, encoder: EncoderRecord, precision: str = "float32") -> Decoder:
    return build_decoder(config, build_parts(encoder)[1] if encoder.tuned_blocks else (), precision)


def initialised_decoder(
    config: DecoderConfig, encoder: EncoderRecord, precision: str, examples: Examples, embeddings: np.ndarray
) -> Decoder:
    """A new decoder that starts from the statistics of the training set."""
    images = list(examples.captions)
    sample = images[:: max(1, len(images) // STATISTICS_IMAGES)]
    tokens = np.fromiter(chain.from_iterable(chain.from_iterable(examples.captions.values())), np.int32)
    decoder = new_decoder(config, encoder, precision)
    counts = np.bincount(tokens, minlength=config.words)
    decoder.adapt(examples.read_plain(decoder.feature_names, sample), embeddings, counts)
    return decoder


def write_decoders(
    config: DecoderConfig, encoder: EncoderRecord, folder: Path, members: Sequence[list[np.ndarray]]
) -> Decoders:
    """Convert each member's weights into a model folder."""
    decoder = new_decoder(config, encoder)
    interface = decoder.step_interface()
    for member, weights in enumerate(members):
        decoder.set_weights(weights)
        start, step = graph_paths(folder, member)
        start.parent.mkdir(exist_ok=True)
        start.write_bytes(to_litert(interface.start, interface.start_specs))
        step.write_bytes(to_litert(interface.step, interface.step_specs))
    return Decoders(config.architecture, list(decoder.feature_names), interface.contexts, decoder.attends, len(members))
