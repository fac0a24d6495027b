"""Decodes each image once to see that it is whole, and keeps a thumbnail by which copies are found."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from captionist.cache.keys import cache_key
from captionist.cache.scratch import GetOrCompute
from captionist.compute.threads import progress, thread_map
from captionist.images.loading import ImageError, load_image
from captionist.images.packs import pack_of, read_bytes
from captionist.storage.files import digest, file_digest

SIDE = 24


@dataclass(frozen=True, slots=True)
class Fingerprint:
    checksum: str
    file_size: int
    thumbnail: bytes


def fingerprints(root: Path, names: list[str], get_or_compute: GetOrCompute) -> Iterator[Fingerprint | ImageError]:
    method = cache_key(__name__)

    def thumbnail(source: Path | bytes) -> bytes:
        return load_image(source, 4 * SIDE).resize((SIDE, SIDE), Image.Resampling.BILINEAR).tobytes()

    def fingerprint(name: str) -> Fingerprint | ImageError:
        path = root / name
        try:
            name.encode()
            content = read_bytes(path) if pack_of(path) else None
            checksum = file_digest(path) if content is None else hashlib.sha256(content).hexdigest()
            small = get_or_compute(digest(method, checksum), lambda: thumbnail(path if content is None else content))
            return Fingerprint(checksum, path.stat().st_size if content is None else len(content), small)
        except UnicodeEncodeError:
            return ImageError("its name is not UTF-8")
        except PermissionError as error:
            return ImageError(error.strerror)
        except ImageError as error:
            return error

    return iter(progress(thread_map(fingerprint, names), "Checking images", len(names)))
