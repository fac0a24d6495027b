"""Names the files that `captionist caption` will write, and checks that writing them is safe."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path, PurePath

from captionist.errors import CaptionistError
from captionist.images.folders import is_image
from captionist.pipeline import paths
from captionist.project.layout import find_project
from captionist.project.places import refuse_dataset, refuse_replaced
from captionist.storage.files import files_in


def tree_names(images: Sequence[PurePath], folders: Sequence[PurePath]) -> list[PurePath]:
    """Each image's path from the top of `folders`. Across drives, that path starts with the drive's letter."""
    levels = zip(*(folder.parts for folder in folders), strict=False)
    if top := [names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)]:
        return [image.relative_to(type(image)(*top)) for image in images]
    return [type(image)(re.sub(r"\W+", "_", image.drive).strip("_"), *image.parts[1:]) for image in images]


def mirrored(images: list[Path], sources: Sequence[Path], folder: Path, suffix: str) -> dict[Path, Path]:
    """An output file for each image, in a copy of the images' folder tree.

    Where two images differ only in their suffix, as `a.jpg` and `a.png` do, the suffix stays in the name.
    """
    tops = {Path(os.path.abspath(source if source.is_dir() else source.parent)) for source in sources}
    places = [Path(os.path.abspath(image)) for image in images]
    tops |= {place.parent for place in places}  # A table may name images outside its own folder.
    names = tree_names(places, list(tops))
    full = {image: folder / name for image, name in zip(images, names, strict=True)}
    stems = Counter(str(path.with_suffix("")).casefold() for path in full.values())
    return {
        image: path.with_suffix(suffix if stems[str(path.with_suffix("")).casefold()] == 1 else path.suffix + suffix)
        for image, path in full.items()
    }


def refuse_inputs(targets: list[Path], images: list[Path], model: Path) -> None:
    """Refuse an output that is also an input, even under another name or through a link."""

    def identity(path: Path) -> tuple[int, int]:
        status = path.stat()
        return status.st_dev, status.st_ino

    if not (existing := [target for target in targets if target.exists()]):
        return
    inputs = set(map(identity, [*images, *files_in(model)]))
    for target in existing:
        if not target.is_file():
            raise CaptionistError(f"{target} is not an ordinary file, so it cannot be replaced.")
        if identity(target) in inputs:
            raise CaptionistError(f"{target} is one of the inputs, so it cannot be an output. Choose another place.")


def check_output(output: Path | None, form: str) -> None:
    if form == "txt":
        if not output:
            raise CaptionistError("--format txt needs a folder for the files: add --output DIR.")
    elif output and output.is_dir():
        raise CaptionistError(f"{output} is a folder. Name a file, or add --format txt for a file for each image.")
    elif output and is_image(output.resolve().name):
        raise CaptionistError(f"{output} is the name of an image. Write the captions to a file such as captions.csv.")


def refuse_unsafe(targets: list[Path], model: Path) -> None:
    """Refuse outputs that DVC would replace, or that would be read back as data."""
    projects = {
        place for place in (find_project(), model.absolute().parent) if place and (place / paths.PARAMS).is_file()
    }
    for project in projects:
        for target in {target.resolve().parent: target for target in targets}.values():
            refuse_dataset(target, project)
            refuse_replaced(target, project, "Choose another place.")


def refuse_existing(targets: list[Path]) -> None:
    if taken := [target for target in targets if os.path.lexists(target)]:
        others = f" and {len(taken) - 1:,} more exist" if len(taken) > 1 else " exists"
        raise CaptionistError(f"{taken[0]}{others} already. Choose another place, or add --overwrite.")
