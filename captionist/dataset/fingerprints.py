"""Decodes each image once to see that it is whole, and keeps a thumbnail by which copies are found."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from captionist.core import images
from captionist.core.files import digest, file_digest
from captionist.core.keys import cache_key
from captionist.core.parallel import progress, thread_map
from captionist.core.scratch import Remember

SIDE = 24


@dataclass(frozen=True, slots=True)
class Fingerprint:
    checksum: str
    file_size: int
    thumbnail: bytes


def fingerprints(root: Path, names: list[str], remember: Remember) -> Iterator[Fingerprint | images.ImageError]:
    method = cache_key(__name__)

    def thumbnail(path: Path) -> bytes:
        return images.load_image(path, 4 * SIDE).resize((SIDE, SIDE), Image.Resampling.BILINEAR).tobytes()

    def fingerprint(name: str) -> Fingerprint | images.ImageError:
        path = root / name
        try:
            name.encode()
            checksum = file_digest(path)
            return Fingerprint(
                checksum, path.stat().st_size, remember(digest(method, checksum), lambda: thumbnail(path))
            )
        except UnicodeEncodeError:
            return images.ImageError("its name is not UTF-8")
        except PermissionError as error:
            return images.ImageError(error.strerror)
        except images.ImageError as error:
            return error

    return iter(progress(thread_map(fingerprint, names), "Checking images", len(names)))
