"""One record per encoder, holding all that decides what features an image gets."""

from dataclasses import dataclass, replace
from pathlib import Path

KERAS_HUB = "keras-hub:"  # Prefix of any other backbone, as in `keras-hub:hf://timm/resnet18.a1_in1k`.

Colour = tuple[float, float, float]
HALF: Colour = (0.5, 0.5, 0.5)
IMAGENET_MEAN: Colour = (0.485, 0.456, 0.406)
IMAGENET_STD: Colour = (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class EncoderRecord:
    name: str
    source: str  # Where the weights come from.
    licence: str
    size: int = 224
    mean: Colour | None = None  # Of pixels from 0 to 1. None: as the KerasHub preset says.
    std: Colour | None = None
    precision: str = "float32"  # int8 only where scores were measured to hold.
    weights: Path | None = None  # A local copy that stands in for `source`.
    tuned_blocks: int = 0  # Top blocks that are left to the decoder to train.


ENCODERS = {
    record.name: record
    for record in (
        EncoderRecord("siglip", "google/siglip-base-patch16-224", "Apache-2.0", 224, HALF, HALF, "int8"),
        EncoderRecord("resnet50", "hf://timm/resnet50.a1_in1k", "Apache-2.0", 224, IMAGENET_MEAN, IMAGENET_STD),
        EncoderRecord("dinov2", "hf://facebook/dinov2-small", "Apache-2.0", 224, IMAGENET_MEAN, IMAGENET_STD),
        EncoderRecord("xception", "imagenet", "MIT", 299, HALF, HALF),
    )
}


def find_encoder(
    name: str, size: int | str = "auto", precision: str = "auto", weights: Path | None = None, tuned_blocks: int = 0
) -> EncoderRecord:
    """The record for `name`, with the settings that are not `auto` applied."""
    record = ENCODERS.get(name) or EncoderRecord(name, name.removeprefix(KERAS_HUB), "see the preset")
    return replace(
        record,
        size=size if isinstance(size, int) else record.size,
        precision=record.precision if precision == "auto" else precision,
        weights=weights,
        tuned_blocks=tuned_blocks,
    )
