"""Heat maps and captioned pictures."""

import base64
import io
import math
import textwrap
from functools import cache
from importlib.metadata import distribution

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from captionist.images.loading import ImageSource, load_image
from captionist.model.generator import Caption

MAX_PANELS = 60
LINE = 20  # Pixels for a line of text.


def preview(source: ImageSource, side: int) -> Image.Image:
    image = load_image(source, side)
    scale = side / max(image.size)
    return image.resize((math.ceil(image.width * scale), math.ceil(image.height * scale)), reducing_gap=3)


def overlay(weights: np.ndarray) -> Image.Image:
    """A dark layer with a cell for each region, clear where attention was strongest. Stretch it over the image."""
    strength = (weights - weights.min()) / max(float(np.ptp(weights)), 1e-9)
    colours = np.array([12, 10, 48]) + strength[..., None] * np.array([243, 170, -20])
    return Image.fromarray(np.dstack([colours, 165 - 115 * np.sqrt(strength)]).astype(np.uint8))


def word_overlays(caption: Caption) -> list[tuple[str, str]]:
    """Each word with its `overlay` as a data URL. There are none if the caption has no attention."""
    if caption.attention is None:
        return []
    pairs = zip(caption.words, caption.attention[:MAX_PANELS], strict=False)
    return [(word, data_url(overlay(weights))) for word, weights in pairs]


def heat_map(image: Image.Image, weights: np.ndarray) -> Image.Image:
    return Image.alpha_composite(
        image.convert("RGBA"), overlay(weights).resize(image.size, Image.Resampling.BICUBIC)
    ).convert("RGB")


def heat_sheet(source: ImageSource, words: tuple[str, ...], attention: np.ndarray) -> Image.Image:
    """A panel for each word."""
    image, count = preview(source, 224), min(len(words), MAX_PANELS)
    width, height, columns = max(image.width, 120) + 8, image.height + LINE + 12, min(5, count)
    sheet = Image.new("RGB", (columns * width + 8, math.ceil(count / columns) * height + 8), "white")
    for index in range(count):
        left, top = 8 + index % columns * width, 8 + index // columns * height
        sheet.paste(heat_map(image, attention[index]), (left, top))
        ImageDraw.Draw(sheet).text((left, top + image.height + 3), f"{index + 1}  {words[index]}", "black", _font())
    return sheet


def captioned(source: ImageSource, text: str) -> Image.Image:
    lines = textwrap.wrap(text, 40, max_lines=5)
    picture = Image.new("RGB", (340, 350 + LINE * len(lines)), "white")
    image = preview(source, 340)
    picture.paste(image, ((340 - image.width) // 2, 340 - image.height))
    ImageDraw.Draw(picture).multiline_text((4, 344), "\n".join(lines), "black", _font())
    return picture


def data_url(image: Image.Image) -> str:
    kind, file = "png" if image.mode == "RGBA" else "jpeg", io.BytesIO()
    image.save(file, kind, quality=82)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


@cache
def _font() -> ImageFont.FreeTypeFont:
    """The font that matplotlib ships, without the second that importing matplotlib takes."""
    path = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")
    return ImageFont.truetype(str(path), 14)
