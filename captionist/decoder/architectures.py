"""The decoders that `model.architecture` can name."""

from collections.abc import Callable, Sequence

from captionist.compute.framework import keras
from captionist.decoder import classic, modern
from captionist.decoder.base import Decoder
from captionist.decoder.config import DecoderConfig

ARCHITECTURES: dict[str, Callable[[DecoderConfig, Sequence[keras.Model]], Decoder]] = {
    "attention-lstm": modern.AttentionLSTM,
    "transformer": modern.Transformer,
    "merge": classic.Merge,
    "concatenate": classic.Concatenate,
    "stacked": classic.Stacked,
    "inject": classic.Inject,
    "bahdanau": classic.Bahdanau,
}


def build_decoder(config: DecoderConfig, top: Sequence[keras.Model] = (), precision: str = "float32") -> Decoder:
    """Weights are float32 at either precision."""
    keras.config.set_dtype_policy("mixed_bfloat16" if precision == "bfloat16" else "float32")
    try:
        return ARCHITECTURES[config.architecture](config, top)
    finally:
        keras.config.set_dtype_policy("float32")
