"""Random crops and flips, seeded by the image itself so that they can be cached."""

import zlib

import numpy as np
from PIL import Image

CROP = 224 / 256  # The classic recipe: resize to 256 pixels, keep 224 of them.


def augmented(pixels: np.ndarray, view: int, flip: bool) -> np.ndarray:
    """The view numbered `view`. With `flip`, half of all views are mirrored."""
    seed = zlib.crc32(pixels.tobytes())
    size = len(pixels)
    left, top = np.random.default_rng([seed, view]).uniform(0, size * (1 - CROP), 2)
    box = (left, top, left + size * CROP, top + size * CROP)
    cropped = np.asarray(Image.fromarray(pixels).resize((size, size), Image.Resampling.BICUBIC, box))
    return cropped[:, ::-1] if flip and (seed + view) % 2 else cropped
