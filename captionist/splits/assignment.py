"""Puts each image in one split, so that nothing that is scored was trained on."""

import hashlib
from bisect import insort
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from captionist.readers.records import SPLITS, Problem
from captionist.splits.fingerprints import Fingerprint

MIN_HELD_OUT = 2  # CIDEr needs two images.


@dataclass(frozen=True)
class Family:
    """Images that must share a split: copies of one another, or one group."""

    images: list[str]
    split_hash: float


def split_hash(key: str) -> float:
    """A number from 0 to 1 that depends on `key` alone, so that adding images moves no others."""
    return int.from_bytes(hashlib.sha256(key.encode(errors="replace")).digest()[:6]) / 2**48


def families(
    prints: Mapping[str, Fingerprint], copies: Iterable[tuple[str, str]], groups: Mapping[str, str]
) -> list[Family]:
    """Group copies and group-mates into families.

    A family's split hash comes from its group's name, or else from its largest file, which is likely the original.
    """
    from scipy.cluster.hierarchy import DisjointSet

    sets, first = DisjointSet(prints), dict[str, str]()
    for pair in [*copies, *((image, first.setdefault(groups[image], image)) for image in prints if groups.get(image))]:
        sets.merge(*pair)
    found = []
    for images in map(sorted, sets.subsets()):
        largest = max((prints[image].file_size, prints[image].checksum) for image in images)[1]
        found.append(
            Family(images, split_hash(min((groups[image] for image in images if groups.get(image)), default=largest)))
        )
    return sorted(found, key=lambda family: family.split_hash)


def assign_splits(
    everyone: list[Family], given: Mapping[str, set[str]], val_share: float, test_share: float
) -> tuple[dict[str, list[str]], list[Problem]]:
    """Assign the splits.

    `given` is either empty or covers every image. If it has no validation split, one is taken from the training
    images.
    """
    parts: dict[str, list[Family]] = {split: [] for split in SPLITS}
    problems = []
    for family in everyone:
        split = max((each for image in family.images for each in given.get(image, ["train"])), key=SPLITS.index)
        kept = [image for image in family.images if split in given.get(image, ["train"])]
        for image in family.images:
            for other in sorted(given.get(image, set()) - {split}):
                same = "it" if image in kept else f"its copy or group-mate {kept[0]}"
                problems.append(
                    Problem("split overlap", image, None, f"dropped from {other}, since {same} is in {split}")
                )
        parts[split].append(Family(kept, family.split_hash))

    def hold_out(split: str, share: float, lowest: bool) -> None:
        """Move families out of training.

        Validation takes the hashes near 0, and test those near 1, so that changing one share never moves the other
        split's images.
        """
        pool = parts["train"][::-1] if lowest else parts["train"]
        while share and len(pool) > 1:
            due = (pool[-1].split_hash if lowest else 1 - pool[-1].split_hash) < share
            if not due and len(parts[split]) < MIN_HELD_OUT:
                due = sum(len(family.images) for family in parts[split]) < MIN_HELD_OUT
            if not due:
                break
            parts[split].append(pool.pop())
        parts["train"] = pool[::-1] if lowest else pool

    if not parts["val"]:
        hold_out("val", val_share, lowest=True)
    if not given:
        hold_out("test", test_share, lowest=False)
    return {split: sorted(image for family in parts[split] for image in family.images) for split in SPLITS}, problems


def add_to_splits(
    splits: dict[str, list[str]], added: Collection[str], everyone: list[Family], marks: Mapping[str, set[str]]
) -> list[Problem]:
    """Add newly captioned images to training, or to the split that they are marked with.

    One whose copy or group-mate is in another split is left out.
    """
    places = {image: split for split, images in splits.items() for image in images}
    wanted = {image: max(marks.get(image, ["train"]), key=SPLITS.index) for image in added}
    problems = []
    for family in everyone:
        for image in sorted(wanted.keys() & family.images, key=lambda image: (wanted[image] == "train", image)):
            if rivals := [other for other in family.images if places.get(other, wanted[image]) != wanted[image]]:
                detail = f"left out, since its copy or group-mate {rivals[0]} is in {places[rivals[0]]}"
                problems.append(Problem("split overlap", image, None, detail))
            else:
                places[image] = wanted[image]
                insort(splits[wanted[image]], image)
    return problems
