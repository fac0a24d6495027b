"""Reads the captions that photo libraries write into image files, or into an `.xmp` file beside each."""

import posixpath
import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from defusedxml import ElementTree
from PIL import ExifTags, Image, IptcImagePlugin

from captionist.compute.threads import progress, thread_map
from captionist.images.loading import FORMATS
from captionist.images.packs import pack_of
from captionist.readers.caption_file import decode
from captionist.readers.image_names import ImageIndex
from captionist.readers.records import EMBEDDED, Row, Source

XMP_FIELDS = (
    "{http://purl.org/dc/elements/1.1/}description",
    "{http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/}AltTextAccessibility",
)
XML_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
IPTC_CAPTION, IPTC_CHARACTER_SET, IPTC_UTF8 = (2, 120), (1, 90), b"\x1b%G"
# What cameras and apps write where the caption belongs.
_BOILERPLATE = re.compile(
    r"(?i).*\bdigital (still )?camera( image)?\W*$|(sony )?dsc\W*$|<(samsung|kenox|digimax|vluu|kodak)|dcim[\\/]"
    r"|exif_jpeg|\W*(default|untitled|screenshot|image|picture|photo|cof|dav|sdr|smart|mde|rhdr|hdr|ptr|oznor|nor|bty|btr)\W*$"
    r"|(processed|created|edited|made) (with|by|in) (vsco|gimp|snapseed|prisma)|[a-z]{0,4}[ _-]?\d[\d _-]*(\.\w+)?$"
)


def read_embedded(root: Path, files: Sequence[str], index: ImageIndex, encoding: str) -> Source:
    sidecars = {file[: -len(".xmp")].casefold(): file for file in files if file.lower().endswith(".xmp")}

    def read(image: str) -> Row:
        sidecar = sidecars.get(image.casefold()) or sidecars.get(posixpath.splitext(image)[0].casefold())
        texts = _texts(root / image, root / sidecar if sidecar else None, encoding)
        return Row(image, next(filter(None, texts), ""), image, 0)

    images = [image for image in sorted(index.paths) if not pack_of(root / image)]
    rows = progress(thread_map(read, images), "Reading the images' own captions", len(images))
    return Source(f"*{EMBEDDED}", "XMP, IPTC or EXIF", [row for row in rows if row.caption])


def _texts(path: Path, sidecar: Path | None, encoding: str) -> Iterator[str]:
    """The texts that may be the image's caption, from the newest standard to the oldest. Boilerplate is emptied."""
    # A broken image is reported later, when it is decoded.
    with (
        suppress(OSError, ValueError, SyntaxError, Image.DecompressionBombError),
        Image.open(path, formats=FORMATS) as image,
    ):
        exif = Image.Exif()
        with suppress(SyntaxError, ValueError, TypeError, struct.error):
            if image.format != "PNG" or "exif" in image.info:  # Looking further would decode the whole PNG.
                exif = image.getexif()
        camera = [str(exif.get(tag, "")).strip("\0 ").casefold() for tag in (ExifTags.Base.Make, ExifTags.Base.Model)]

        def own(text: str) -> str:
            text = text.strip("\0 \n")
            is_name = text.casefold() in (*camera, " ".join(camera), path.name.casefold(), path.stem.casefold())
            return "" if is_name or _BOILERPLATE.match(text) else text

        for packet in (sidecar and sidecar.read_bytes(), image.info.get("xmp")):
            yield from map(own, _xmp_texts(packet) if packet else ())
        iptc = IptcImagePlugin.getiptcinfo(image) or {}
        if isinstance(caption := iptc.get(IPTC_CAPTION), bytes):
            yield own(
                decode(caption.rstrip(b"\0"), "utf-8" if iptc.get(IPTC_CHARACTER_SET) == IPTC_UTF8 else encoding, path)
            )
        if isinstance(description := exif.get(ExifTags.Base.ImageDescription), str):  # Pillow reads it as Latin-1.
            yield own(decode(description.partition("\0")[0].encode("latin-1"), encoding, path))
        yield own(str(image.info.get("Description", "")))


def _xmp_texts(packet: bytes | str) -> Iterator[str]:
    """Each field's text in the default language."""
    with suppress(ElementTree.ParseError, ValueError):
        tree = ElementTree.fromstring(packet.rstrip(b"\0 \n") if isinstance(packet, bytes) else packet)
        for name in XMP_FIELDS:
            for element in tree.iter():
                yield element.get(name, "")
                if element.tag == name:
                    items = sorted(element.iter(), key=lambda item: item.get(XML_LANGUAGE) != "x-default")
                    yield from (item.text or "" for item in items)
