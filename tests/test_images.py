import io
import struct
import zlib

import numpy as np
import pytest
from helpers import photo
from PIL import Image

from captionist.core.images import ImageError, load_image, load_pixels
from captionist.vision.augmentation import augmented


def saved(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def gap(first, second):
    return np.abs(load_pixels(first, 32).astype(int) - load_pixels(second, 32)).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF"])
def test_each_format_gives_the_picture(kind):
    assert gap(saved(photo(0, (256, 192)), kind), photo(0, (256, 192))) < 6


@pytest.mark.parametrize(("mode", "kind"), [("L", "PNG"), ("1", "PNG"), ("P", "PNG"), ("CMYK", "JPEG"), ("LA", "PNG")])
def test_each_mode_becomes_rgb(mode, kind):
    image = photo(1, (256, 192)).convert(mode)
    assert gap(saved(image, kind), image.convert("RGB")) < 4


def test_transparency_is_white():
    assert load_pixels(saved(Image.new("RGBA", (8, 8), (0, 0, 0, 0))), 4).min() == 255
    assert load_pixels(saved(Image.new("P", (8, 8), 0), transparency=0), 4).min() == 255


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bits_are_scaled(kind):
    grey = np.asarray(photo(2).convert("L"))
    assert gap(saved(Image.fromarray(grey.astype(np.uint16) * 257), kind), grey) == 0


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "WEBP", "HEIF", "AVIF"])
def test_a_sideways_photo_is_turned_upright(kind):
    upright, exif = photo(3, (192, 256)), Image.Exif()
    exif[0x0112] = 6
    assert gap(saved(upright.rotate(90, expand=True), kind, exif=exif.tobytes()), upright) < 6


def test_a_large_jpeg_is_decoded_small():
    assert load_image(saved(photo(4, (4000, 3000)), "JPEG"), 224).size == (500, 375)


def test_too_many_pixels_are_refused_from_the_header():
    data = bytearray(saved(Image.new("L", (1, 1))))
    data[16:24] = struct.pack(">II", 20_000, 20_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(ImageError, match="limit of 250 megapixels"):
        load_image(bytes(data), 224)


def test_views_are_seeded_and_differ():
    pixels = load_pixels(photo(5), 64)
    views = [augmented(pixels, view, flip=True) for view in (0, 0, 1)]
    assert np.array_equal(views[0], views[1])
    assert not np.array_equal(views[0], views[2])
    assert sum(np.array_equal(augmented(pixels, view, True), augmented(pixels, view, False)) for view in range(4)) == 2
