"""Finds copies of an image: identical, re-saved or resized. Photos that merely look alike are not copies."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from captionist.compute.threads import progress, thread_map
from captionist.images.loading import load_image
from captionist.splits.fingerprints import SIDE, Fingerprint

# Differences are in grey levels out of 255. Two images whose thumbnails are within these limits are compared in detail.
COARSE_GAP, MEAN_GAP, WORST_GAP = 4, 4, 40
CONTRAST_SHARE = 0.1  # Pale or plain images must agree more closely.
# Compression adds fine noise all over an image. Another label or badge changes a small area by much more.
DETAIL_SIDE, DETAIL_GAP, NOISE_MULTIPLE = 96, 12, 12
MOST_COPIES = 10  # More files than this that all seem to be one photo are a series of look-alikes.

Pair = tuple[str, str]  # An image, and an earlier copy of it.


def identical_pairs(prints: Mapping[str, Fingerprint]) -> Iterator[Pair]:
    first: dict[str, str] = {}
    for name, each in prints.items():
        if first.setdefault(each.checksum, name) != name:
            yield name, first[each.checksum]


def near_pairs(root: Path, prints: Mapping[str, Fingerprint]) -> list[Pair]:
    """Pairs of files that have different bytes but show the same photo."""
    from scipy.cluster.hierarchy import DisjointSet

    @lru_cache(1024)
    def detail(name: str) -> Image.Image:
        return load_image(root / name, 4 * DETAIL_SIDE).resize((DETAIL_SIDE,) * 2, Image.Resampling.BILINEAR)

    def same(pair: Pair) -> bool:
        return _agree_in_detail(*map(detail, pair))

    candidates = list(_similar_thumbnails(prints))
    verdicts = progress(thread_map(same, candidates), "Comparing similar images", len(candidates))
    pairs = [pair for pair, verdict in zip(candidates, verdicts, strict=True) if verdict]
    sets = DisjointSet(name for pair in pairs for name in pair)
    for pair in pairs:
        sets.merge(*pair)
    return [pair for pair in pairs if sets.subset_size(pair[0]) <= MOST_COPIES]


def _similar_thumbnails(prints: Mapping[str, Fingerprint]) -> Iterator[Pair]:
    from scipy.spatial import KDTree

    names = sorted({each.checksum: name for name, each in reversed(list(prints.items()))}.values())
    if len(names) < 2:
        return
    pixels = np.frombuffer(b"".join(prints[name].thumbnail for name in names), np.uint8).reshape(-1, SIDE, SIDE, 3)
    blocks = pixels.reshape(-1, 3, SIDE // 3, 3, SIDE // 3, 3)
    coarse = blocks.mean(axis=(2, 4), dtype=np.float32).reshape(len(names), -1)
    _, nearest = KDTree(coarse).query(coarse, k=MOST_COPIES + 2, p=np.inf, distance_upper_bound=COARSE_GAP)
    rows, columns = np.nonzero((nearest < len(names)) & (nearest != np.arange(len(names))[:, None]))
    for earlier, later in sorted({(min(pair), max(pair)) for pair in zip(rows, nearest[rows, columns], strict=True)}):
        gaps = np.abs(pixels[later].astype(np.int16) - pixels[earlier])
        contrast = pixels[later].std(axis=(0, 1)).mean()
        if gaps.mean() <= min(MEAN_GAP, CONTRAST_SHARE * contrast) and gaps.max() <= min(WORST_GAP, contrast):
            yield names[later], names[earlier]


def _agree_in_detail(first: Image.Image, second: Image.Image) -> bool:
    """Brightness alone is compared, since compression smears colours."""
    gaps = np.abs(np.asarray(first.convert("L"), np.int16) - np.asarray(second.convert("L")))
    return bool(gaps.max() <= DETAIL_GAP + NOISE_MULTIPLE * gaps.mean())
