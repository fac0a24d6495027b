"""Decodes each image once to see that it is whole, and keeps a thumbnail by which copies are found."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from captionist.cache.keys import cache_key
from captionist.cache.scratch import GetOrCompute
from captionist.compute.threads import progress, thread_map
from captionist.images.loading import ImageError, load_image
from captionist.storage.files import digest, file_digest

SIDE = 24


@dataclass(frozen=True, slots=True)
class Fingerprint:
    checksum: str
    file_size: int
    thumbnail: bytes


def fingerprints(root: Path, names: list[str], get_or_compute: GetOrCompute) -> Iterator[Fingerprint | ImageError]:
    method = cache_key(__name__)

    def thumbnail(path: Path) -> bytes:
        return load_image(path, 4 * SIDE).resize((SIDE, SIDE), Image.Resampling.BILINEAR).tobytes()

    def fingerprint(name: str) -> Fingerprint | ImageError:
        path = root / name
        try:
            name.encode()
            checksum = file_digest(path)
            return Fingerprint(
                checksum, path.stat().st_size, get_or_compute(digest(method, checksum), lambda: thumbnail(path))
            )
        except UnicodeEncodeError:
            return ImageError("its name is not UTF-8")
        except PermissionError as error:
            return ImageError(error.strerror)
        except ImageError as error:
            return error

    return iter(progress(thread_map(fingerprint, names), "Checking images", len(names)))
