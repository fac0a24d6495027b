"""The one image loader. Checking, training and captioning all see an image through it."""

import io
import os
import warnings
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageOps

from captionist.core.errors import CaptionistError

MAX_PIXELS = 250_000_000  # Above the 200 megapixels of the largest phone cameras.
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF")
SUFFIXES = frozenset(f".{suffix}" for suffix in "jpg jpeg jpe jfif png webp tif tiff bmp gif avif heic heif".split())

ImageSource = str | os.PathLike[str] | bytes | Image.Image | np.ndarray

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow warns at this and refuses at twice this.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class ImageError(CaptionistError):
    """An image that cannot be read."""


def load_image(source: ImageSource, side: int) -> Image.Image:
    """Upright RGB on white. A large JPEG is decoded smaller, keeping `side` pixels each way."""
    try:
        if isinstance(source, np.ndarray):
            return _to_rgb(_from_array(source))
        if isinstance(source, Image.Image):
            return _to_rgb(ImageOps.exif_transpose(source))
        file = io.BytesIO(source) if isinstance(source, bytes) else Path(source)
        with Image.open(file, formats=FORMATS) as image:
            image.draft("RGB", (side, side))
            return _to_rgb(ImageOps.exif_transpose(image))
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
    return Image.fromarray(_to_bytes(array))


def _to_bytes(values: np.ndarray) -> np.ndarray:
    """Scale to 8 bits: from 0 to 1 for fractions, otherwise from the bits that are in use."""
    if values.dtype == np.uint8:
        return values
    values = np.nan_to_num(values.astype(np.float32)).clip(0)
    top = float(values.max())
    white = next((limit for limit in (1, 255, 4095, 65535) if top <= limit), top)
    return np.rint(values * (255 / white)).astype(np.uint8)


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these to white.
        image = Image.fromarray(_to_bytes(np.asarray(image)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
