"""Decodes each image once to see that it is whole, and finds copies: identical, re-saved or resized."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import PIL
from PIL import Image

from captionist.core import images
from captionist.core.files import code_digest, digest, file_digest
from captionist.core.parallel import progress, thread_map
from captionist.core.scratch import Remember

SIDE = 24
COARSE_GAP, MEAN_GAP, WORST_GAP = 4, 4, 40  # Of 255, between copies. Distinct photos are far beyond them.
CONTRAST_SHARE = 0.1  # Pale or plain images must agree more closely.


@dataclass(frozen=True, slots=True)
class Fingerprint:
    checksum: str
    file_size: int
    thumbnail: bytes


def fingerprints(root: Path, names: list[str], remember: Remember) -> Iterator[Fingerprint | images.ImageError]:
    method = digest(code_digest(images), PIL.__version__, "thumbnail", SIDE)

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


def copies(prints: Mapping[str, Fingerprint]) -> Iterator[tuple[str, str]]:
    """Pairs of an image and an earlier copy of it."""
    from scipy.spatial import KDTree

    first: dict[str, str] = {}
    for name, each in prints.items():
        if first.setdefault(each.checksum, name) != name:
            yield name, first[each.checksum]
    names = list(first.values())
    if len(names) < 2:
        return
    pixels = np.frombuffer(b"".join(prints[name].thumbnail for name in names), np.uint8).reshape(-1, SIDE, SIDE, 3)
    coarse = (
        pixels.reshape(-1, 3, SIDE // 3, 3, SIDE // 3, 3).mean(axis=(2, 4), dtype=np.float32).reshape(len(names), -1)
    )
    _, nearest = KDTree(coarse).query(coarse, k=8, p=np.inf, distance_upper_bound=COARSE_GAP)
    rows, columns = np.nonzero((nearest < len(names)) & (nearest != np.arange(len(names))[:, None]))
    for earlier, later in sorted({(min(pair), max(pair)) for pair in zip(rows, nearest[rows, columns], strict=True)}):
        gaps = np.abs(pixels[later].astype(np.int16) - pixels[earlier])
        contrast = pixels[later].std(axis=(0, 1)).mean()
        if gaps.mean() <= min(MEAN_GAP, CONTRAST_SHARE * contrast) and gaps.max() <= min(WORST_GAP, contrast):
            yield names[later], names[earlier]
