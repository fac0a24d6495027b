import io
import struct
import zlib

import numpy as np
import pytest
from helpers import photo
from PIL import Image

from captionist.images.loading import ImageError, load_image, load_pixels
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


def test_a_turned_photo_with_a_tag_of_the_wrong_type_is_still_turned():
    upright = photo(3, (192, 256))
    tags = struct.pack("<HHHII", 2, 0x0112, 3, 1, 6) + struct.pack("<HHI4sI", 0x011A, 2, 3, b"72", 0)
    exif = b"Exif\0\0II*\0\x08\0\0\0" + tags  # Its resolution is stored as text.
    assert gap(saved(upright.rotate(90, expand=True), "JPEG", exif=exif), upright) < 6


def test_one_stray_pixel_does_not_change_the_white_level():
    grey = np.asarray(photo(6).convert("L"))
    values = (grey / 255).astype(np.float32)
    values[0, 0] = 1.02
    assert gap(saved(Image.fromarray(values), "TIFF"), grey) < 0.1


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_a_dark_image_of_sixteen_bits_stays_dark(kind):
    dark = np.asarray(photo(7).convert("L")).astype(np.uint16) * 8
    assert load_pixels(saved(Image.fromarray(dark), kind), 32).max() <= 8


def test_a_heic_gives_its_picture_and_not_its_thumbnail():
    assert load_image(saved(photo(8, (1024, 768)), "HEIF", thumbnails=[512]), 224).size == (1024, 768)


def test_a_huge_transparent_image_is_converted_in_bands_to_the_same_picture(monkeypatch):
    image = photo(9, (3000, 2000)).convert("RGBA")
    image.putalpha(photo(10, image.size).convert("L"))
    whole = load_pixels(image, 32)
    monkeypatch.setattr("captionist.images.loading.HUGE", 10**6)
    assert load_image(image, 32).width < 300
    assert gap(image, whole) < 1
