"""Works out which splits the user has given, from columns, lists, and the names of files and folders.

An image that is marked as validation or test never trains. Where a mark is in doubt, the user is asked.
"""

import posixpath
from collections.abc import Collection, Mapping

from captionist.errors import CaptionistError
from captionist.readers.matching import Matched
from captionist.readers.records import Hints, Problem
from captionist.readers.split_names import BLANK, EVAL, HELD_OUT, KNOWN, splits_of_paths

UNLISTED = "unlisted image"
FEW_UNLISTED = 0.05  # Published sets leave up to this share of their images out of every split.

Marks = dict[str, set[str]]  # Each image's splits.


def given_splits(matched: Matched, images: Collection[str], hints: Hints) -> tuple[Marks, list[Problem]]:
    """The splits of each captioned image that is to be used, or no marks at all if the data set gives none."""
    if hints.splits == "ignore":
        return {}, []
    marks = marks_of(matched, images)
    doubtful = _doubtful(matched, marks)
    given = {image: marks.get(image, {"train"}) for image in matched.captions}
    problems = []
    if doubtful and hints.unlisted != "train":
        if hints.unlisted == "auto" and len(doubtful) > FEW_UNLISTED * len(given):
            image, reason = next(iter(doubtful.items()))
            raise CaptionistError(
                f"{len(doubtful):,} of the {len(given):,} captioned images are in no known split, such as {image}: "
                f"{reason}. Give them train, val or test; or set data.unlisted to train or to skip; or set "
                "data.splits to ignore, which splits all images afresh."
            )
        problems = [Problem(UNLISTED, image, None, f"left out, since {why}") for image, why in doubtful.items()]
        given = {image: splits for image, splits in given.items() if image not in doubtful}
    if not marks and not problems:
        return {}, []
    if {"train"} in given.values() or not given:
        return given, problems
    # One example is COCO's val2017 without its training images.
    if len(named := set().union(*marks.values())) == 1 and not problems:
        return {}, [
            Problem("one split", min(given), None, f"all images are marked {named.pop()}, so they are split afresh")
        ]
    raise CaptionistError(
        "Every captioned image is marked as validation or test, so none can train. Add the training captions, or set "
        "data.splits to ignore, which splits all images afresh."
    )


def marks_of(matched: Matched, images: Collection[str]) -> Marks:
    """The splits that the user has marked, for images with captions and without."""
    written = {image: known for image, splits in matched.given.items() if (known := splits.intersection(KNOWN))}
    return _settle_eval(_with_folders(written, images, matched.captions))


def _with_folders(written: Marks, images: Collection[str], captioned: Collection[str]) -> Marks:
    """Add what the images' folders say to what is written about them."""
    homes = {image: posixpath.dirname(image) for image in images}
    named = splits_of_paths(set(homes.values()))
    folders = {image: named[home] for image, home in homes.items() if home in named}
    unmarked = [image for image in captioned if image not in written]
    if not all(image in folders for image in captioned):
        held = [folder for folder in folders.values() if folder.split in HELD_OUT]
        if not held:  # Without a held-out folder beside it, a folder named "train" may simply hold photos of trains.
            return written
        if not (written or any(folder.sure for folder in folders.values())):
            if unsure := [image for image in unmarked if image in folders and folders[image].split in HELD_OUT]:
                raise CaptionistError(
                    f"The folder {homes[unsure[0]]} may or may not be a split. Rename it to "
                    f"{folders[unsure[0]].split} if it is one, or else set data.splits to ignore."
                )
            return written

    # A list may give other splits than the folders do, as Karpathy's does for COCO's val2014. The list then wins.
    anew = any(
        image in folders and folders[image].split not in splits and "train" not in splits
        for image, splits in _settle_eval(written).items()
        if folders.get(image, ("",))[0] != EVAL
    )
    marks = dict(written)
    for image, folder in folders.items():
        if image not in written:
            marks[image] = {folder.split}
        elif folder.sure and not anew and written[image] == {"train"}:
            marks[image] = {"train", folder.split}
    return marks


def _settle_eval(marks: Marks) -> Marks:
    named = set().union(*marks.values())
    meaning = "val" if "test" in named and "val" not in named else "test"
    return {image: {meaning if split == EVAL else split for split in splits} for image, splits in marks.items()}


def _doubtful(matched: Matched, marks: Mapping[str, set[str]]) -> dict[str, str]:
    """The unmarked images that may not be meant for training, each with the reason. Other unmarked images train."""
    listed_files = {matched.files.get(image) for image in matched.captions if image in marks}
    reasons = {}
    for image in sorted(matched.captions.keys() - marks.keys()):
        said = matched.given.get(image, set())
        if unknown := said - {BLANK}:
            reasons[image] = f"its split is {min(unknown)!r}"
        elif matched.training_is_listed and not said and matched.files.get(image) in listed_files:
            reasons[image] = "no list of a split names it"
    return reasons
