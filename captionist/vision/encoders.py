"""One record per encoder, holding all that decides what features an image gets."""

from dataclasses import dataclass, replace
from pathlib import Path

from captionist.errors import CaptionistError

KERAS_HUB = "keras-hub:"  # Prefix of any other backbone, as in `keras-hub:hf://timm/resnet18.a1_in1k`.
HUB = "hf://"

Colour = tuple[float, float, float]
HALF: Colour = (0.5, 0.5, 0.5)
IMAGENET_MEAN: Colour = (0.485, 0.456, 0.406)
IMAGENET_STD: Colour = (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class EncoderRecord:
    name: str
    source: str  # Where the weights come from.
    revision: str | None  # The hub's commit, or the file's checksum. A user's own preset may have none.
    licence: str
    size: int | None = None  # Pixels each way. None means that the preset says.
    patch: int = 1  # The size must be a multiple of this.
    mean: Colour | None = None  # Of pixels from 0 to 1. None means that the preset says.
    std: Colour | None = None
    precision: str = "float32"  # int8 only where scores were measured to hold.
    weights: Path | None = None  # A local copy that stands in for `source`.
    tuned_blocks: int = 0  # Top blocks that are left to the decoder to train.


ENCODERS = {
    record.name: record
    for record in (
        EncoderRecord(
            "siglip", "hf://google/siglip-base-patch16-224", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed", "Apache-2.0",
            size=224, patch=16, mean=HALF, std=HALF, precision="int8",
        ),
        EncoderRecord(
            "siglip2", "hf://google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2", "Apache-2.0",
            size=224, patch=16, mean=HALF, std=HALF, precision="int8",
        ),
        EncoderRecord(
            "smolvlm-256m", "hf://HuggingFaceTB/SmolVLM-256M-Instruct", "d039ab0d4b9311b617e8ffec1d06c8464364aeb3",
            "Apache-2.0", size=512, patch=16, mean=HALF, std=HALF, precision="int8",
        ),
        EncoderRecord(
            "smolvlm-500m", "hf://HuggingFaceTB/SmolVLM-500M-Instruct", "753c1752602b5e739af7a7fa6947a635051897a3",
            "Apache-2.0", size=512, patch=16, mean=HALF, std=HALF, precision="int8",
        ),
        EncoderRecord(
            "resnet50", "hf://timm/resnet50.a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef", "Apache-2.0",
            size=224, mean=IMAGENET_MEAN, std=IMAGENET_STD,
        ),
        EncoderRecord(
            "dinov2", "hf://facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", "Apache-2.0",
            size=224, patch=14, mean=IMAGENET_MEAN, std=IMAGENET_STD,
        ),
        EncoderRecord(
            "xception",
            "https://storage.googleapis.com/tensorflow/keras-applications/xception/"
            "xception_weights_tf_dim_ordering_tf_kernels_notop.h5",
            "md5:b0042744bf5b25fce3cb969f33bebb97", "MIT", size=299, mean=HALF, std=HALF,
        ),
    )
}  # fmt: skip


def find_encoder(
    name: str, size: int | str = "auto", precision: str = "auto", weights: Path | None = None, tuned_blocks: int = 0
) -> EncoderRecord:
    """The record for `name`, with the settings that are not `auto` applied."""
    record = ENCODERS.get(name) or _preset_record(name)
    if isinstance(size, int):
        check_size(size, record.patch)
    return replace(
        record,
        size=size if isinstance(size, int) else record.size,
        precision=record.precision if precision == "auto" else precision,
        weights=weights,
        tuned_blocks=tuned_blocks,
    )


def check_size(size: int, patch: int) -> None:
    if spare := size % patch:
        raise CaptionistError(
            f"encoder.size is {size}, but this encoder reads patches of {patch} pixels and would miss the image's "
            f"edge. Use {size - spare} or {size - spare + patch}."
        )


def _preset_record(name: str) -> EncoderRecord:
    """A preset on the hub may be pinned, as in `keras-hub:hf://timm/resnet18.a1_in1k@COMMIT`."""
    source = name.removeprefix(KERAS_HUB)
    source, _, revision = source.partition("@") if source.startswith(HUB) else (source, "", "")
    return EncoderRecord(name, source, revision or None, "see the preset")
