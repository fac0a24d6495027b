"""Captionist: a reproducible image-captioning pipeline."""

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from captionist.images.loading import ImageError
    from captionist.model.captioner import Captioner
    from captionist.model.generator import Caption

__all__ = ["Caption", "Captioner", "ImageError"]
__version__ = "0.2.0"

for _name, _value in {
    "DVC_NO_ANALYTICS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "TF_CPP_MIN_LOG_LEVEL": "3",
}.items():
    os.environ.setdefault(_name, _value)


def main() -> None:
    """The `captionist` command."""
    from captionist.errors import exit_quietly_on_ctrl_c

    exit_quietly_on_ctrl_c()
    from captionist.cli.commands import run

    run()


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'captionist' has no attribute {name!r}")
    from captionist.model import captioner

    return getattr(captioner, name)
