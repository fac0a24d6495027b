"""JPEGs of the sizes that users have, made from a data set's own images, which may have been shrunk."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

WEB, CAMERA = (500, 375), (4000, 3000)  # Flickr8k's own size, and 12 megapixels.
GRAIN = 4  # Of 255. Without a sensor's noise, an enlarged image is unusually small and quick to decode.


def enlarged(images: Sequence[Path], size: tuple[int, int], folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    grain = np.random.default_rng(0).normal(0, GRAIN, (size[1], size[0], 1)).astype(np.int16)
    for image in images:
        pixels = np.asarray(Image.open(image).convert("RGB").resize(size, Image.Resampling.BILINEAR))
        Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(folder / f"{image.stem}.jpg", quality=90)
    return [folder / f"{image.stem}.jpg" for image in images]
