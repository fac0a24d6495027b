"""The one image loader. Checking, training and captioning all see an image through it."""

import io
import math
import os
import struct
import threading
import warnings
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image

from captionist.errors import CaptionistError
from captionist.images.packs import pack_of, read_bytes

MAX_PIXELS = 250_000_000  # Above the 200 megapixels of the largest phone cameras.
HUGE = 30_000_000  # Larger images are decoded one at a time, and converted in bands, to bound memory.
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF")
SUFFIXES = frozenset(f".{suffix}" for suffix in "jpg jpeg jpe jfif png webp tif tiff bmp gif avif heic heif".split())

# How to turn an image upright, for each EXIF orientation.
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

ImageSource = str | os.PathLike[str] | bytes | Image.Image | np.ndarray

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow warns at this and refuses at twice this.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")  # These are about damaged EXIF.
_decoding_huge = threading.Lock()


class ImageError(CaptionistError):
    """An image that cannot be read."""


def load_image(source: ImageSource, side: int) -> Image.Image:
    """Load an image as upright RGB, with transparent parts on white.

    A large image may come back smaller, but keeps at least `side` pixels each way.
    """
    try:
        if isinstance(source, np.ndarray):
            return _upright_rgb(_from_array(source), side)
        if isinstance(source, Image.Image):
            return _upright_rgb(source, side)
        if not isinstance(source, bytes) and pack_of(Path(source)):
            source = read_bytes(Path(source))
        file = io.BytesIO(source) if isinstance(source, bytes) else Path(source)
        with Image.open(file, formats=FORMATS) as image:
            if image.format in ("JPEG", "MPO"):  # For HEIF, `draft` would swap in an embedded thumbnail.
                image.draft("RGB", (side, side))
            with _decoding_huge if image.width * image.height > HUGE else nullcontext():
                return _upright_rgb(image, side)
    except Image.DecompressionBombError as error:
        raise ImageError(f"over the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except Image.UnidentifiedImageError as error:
        raise ImageError(f"empty, or not an image in one of {', '.join(FORMATS)}") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise ImageError(getattr(error, "strerror", None) or str(error).strip()) from error


def load_pixels(source: ImageSource, size: int) -> np.ndarray:
    """The whole image squashed to (size, size, 3) bytes. A crop could cut what a caption names."""
    image = load_image(source, size)
    return np.asarray(image.resize((size, size), Image.Resampling.BICUBIC, reducing_gap=3))


def _from_array(array: np.ndarray) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not array.size or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))):
        raise ValueError(f"an array must be (height, width) or (height, width, 3 or 4), not {array.shape}")
    return Image.fromarray(array if array.dtype == np.uint8 else _to_bytes(array, _white_level(array)))


def _upright_rgb(image: Image.Image, side: int) -> Image.Image:
    image.load()  # A TIFF is turned as it loads, and then has no orientation.
    white = _deep_white_level(image) if image.mode.startswith(("I", "F")) else None
    if image.width * image.height > HUGE:
        rgb = _reduced_rgb(image, white, max(1, min(image.size) // (4 * side)))
    else:
        rgb = _to_rgb(image, white)
    turn = _turn(image)
    return rgb if turn is None else rgb.transpose(turn)


def _turn(image: Image.Image) -> Image.Transpose | None:
    """Only the orientation is read, so that damage elsewhere in the EXIF does no harm."""
    try:
        return UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, ValueError, TypeError, struct.error):
        return None


def _reduced_rgb(image: Image.Image, white: float | None, factor: int) -> Image.Image:
    """Convert and shrink band by band, so that the image is never held twice at its full size."""
    reduced = Image.new("RGB", (math.ceil(image.width / factor), math.ceil(image.height / factor)))
    rows = factor * math.ceil(2**21 / image.width / factor)
    for top in range(0, image.height, rows):
        band = image.crop((0, top, image.width, min(top + rows, image.height)))
        reduced.paste(_to_rgb(band, white).reduce(factor), (0, top // factor))
    return reduced


def _to_rgb(image: Image.Image, white: float | None) -> Image.Image:
    if white:  # Pillow would clip values above 255, and not scale them.
        image = Image.fromarray(_to_bytes(np.asarray(image), white))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _deep_white_level(image: Image.Image) -> float:
    """The value that means white in an image of more than 8 bits. A TIFF may say that it uses 12 of its 16."""
    bits = getattr(image, "tag_v2", {}).get(ExifTags.Base.BitsPerSample, (0,))[0]
    if image.mode.startswith("I") and 8 < bits <= 16:
        # Pillow uses the mode I at this depth only for signed values, which have one bit less.
        return float(2 ** (bits - (image.mode == "I")) - 1)
    sample = image.resize((min(image.width, 512), min(image.height, 512)), Image.Resampling.NEAREST)
    return _white_level(np.asarray(sample))


def _white_level(values: np.ndarray) -> float:
    """The value that means white.

    An 8-bit or 16-bit type fixes it. Floats and wider integers come in a few usual ranges, and we take the first
    range that nearly all values fit with room to spare, so that stray highlights change nothing.
    """
    if values.dtype.kind in "ui" and values.dtype.itemsize <= 2:
        return float(np.iinfo(values.dtype).max)
    lit = values[np.isfinite(values) & (values > 0)].astype(np.float32)
    bright = float(np.percentile(lit, 99, method="lower")) if lit.size else 0
    levels = (255, 2**16 - 1) if values.dtype.kind in "ui" else (1, 255, 2**16 - 1)
    return next((level for level in levels if bright <= 4 * level), 2**31 - 1)


def _to_bytes(values: np.ndarray, white: float) -> np.ndarray:
    return np.rint(np.nan_to_num(values.astype(np.float32)).clip(0, white) * (255 / white)).astype(np.uint8)
