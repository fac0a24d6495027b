"""Captions files and folders, streaming the results."""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import takewhile
from pathlib import Path, PurePath

from captionist.cli.formats import Result, write_results
from captionist.core import paths
from captionist.core.errors import CaptionistError, printable, say
from captionist.core.files import atomic, files_in, write_text
from captionist.core.images import ImageError
from captionist.core.parallel import progress
from captionist.dataset.folder import is_image, list_files
from captionist.model.captioner import Captioner
from captionist.project.layout import find_project
from captionist.project.own_code import say_if_code_differs
from captionist.project.places import refuse_dataset, refuse_replaced

HEATMAP_SUFFIX = ".attention.png"


def caption_files(
    sources: Sequence[Path],
    model: Path | None,
    form: str,
    output: Path | None,
    overwrite: bool,
    beam_width: int | None,
    best: int,
    heatmaps: Path | None,
) -> None:
    model = model or _project_model()
    images = list(dict.fromkeys(image for source in sources for image in _images_in(source)))
    if not images:
        raise CaptionistError(f"There are no images in {', '.join(map(str, sources))}.")
    if form == "txt" and not output:
        raise CaptionistError("--format txt needs a folder for the files: add --output DIR.")
    if form != "txt" and output and output.is_dir():
        raise CaptionistError(f"{output} is a folder. Name a file, or add --format txt for a file for each image.")
    texts = _mirrored(images, sources, output, ".txt") if output and form == "txt" else {}
    sheets = _mirrored(images, sources, heatmaps, HEATMAP_SUFFIX) if heatmaps else {}
    targets = [*texts.values(), *sheets.values(), *([output] if output and not texts else [])]
    _refuse_inputs(targets, images, model)
    if output and not texts and is_image(output.resolve().name):
        raise CaptionistError(f"{output} is the name of an image. Write the captions to a file such as captions.csv.")
    _check_targets(targets, model, overwrite)

    captioner, broken = Captioner.load(model, one_at_a_time=len(images) == 1), 0
    if heatmaps and not captioner.attends:
        raise CaptionistError(f"The model in {model} has no attention, so it has no heat maps. The default recipe has.")
    if (project := find_project(model)) and project == find_project():
        say_if_code_differs(project, "captionist.model.captioner", "caption")
    if best > (width := beam_width or captioner.beam_width):
        say(f"Each first caption is from a beam of {width}. A wider beam adds the others, which may score higher.")

    def results() -> Iterator[Result]:
        nonlocal broken
        captions = captioner.stream(images, beam_width=beam_width, best=best, attention=bool(heatmaps))
        for image, caption in progress(zip(images, captions, strict=True), "Captioning", len(images), among_lines=True):
            if isinstance(caption, ImageError):
                broken += 1
                say(printable(str(caption)))
                continue
            if caption.attention is not None:
                from captionist.report.pictures import heat_sheet

                with atomic(sheets[image], overwrite) as sheet:
                    heat_sheet(image, caption.words, caption.attention).save(sheet)
            yield image.as_posix(), caption

    if texts:
        for name, caption in results():
            lines = "".join(f"{each}\n" for each in (caption, *caption.alternatives))
            write_text(texts[Path(name)], lines, overwrite)
    else:
        with ExitStack() as stack:
            file = sys.stdout
            if output:
                encoding = "utf-8-sig" if form == "csv" else "utf-8"  # Excel needs the mark to read UTF-8.
                unfinished = stack.enter_context(atomic(output, overwrite))
                file = stack.enter_context(
                    unfinished.open("w", encoding=encoding, errors="backslashreplace", newline="")
                )
            write_results(results(), form, best, file)
    if broken:
        raise CaptionistError(f"{broken:,} of {len(images):,} images could not be read. The others were captioned.")


def _project_model() -> Path:
    project = find_project()
    return Path(os.path.relpath(project / paths.MODEL)) if project else paths.MODEL


def _images_in(source: Path) -> list[Path]:
    """A folder's images, without the heat maps of an earlier run."""
    if not source.exists():
        raise CaptionistError(f"{source} does not exist.")
    if not source.is_dir():
        return [source]
    names = list_files(source, for_dvc=False)
    return [source / name for name in names if is_image(name) and not name.endswith(HEATMAP_SUFFIX)]


def tree_names(images: Sequence[PurePath], folders: Sequence[PurePath]) -> list[PurePath]:
    """Each image's path from the top of `folders`. Across drives, that path starts with the drive's letter."""
    levels = zip(*(folder.parts for folder in folders), strict=False)
    if top := [names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)]:
        return [image.relative_to(type(image)(*top)) for image in images]
    return [type(image)(re.sub(r"\W+", "_", image.drive).strip("_"), *image.parts[1:]) for image in images]


def _mirrored(images: list[Path], sources: Sequence[Path], folder: Path, suffix: str) -> dict[Path, Path]:
    """A file for each image, in the images' own tree. `a.jpg` beside `a.png` keeps its suffix."""
    tops = [Path(os.path.abspath(source if source.is_dir() else source.parent)) for source in sources]
    names = tree_names([Path(os.path.abspath(image)) for image in images], tops)
    full = {image: folder / name for image, name in zip(images, names, strict=True)}
    stems = Counter(str(path.with_suffix("")).casefold() for path in full.values())
    return {
        image: path.with_suffix(suffix if stems[str(path.with_suffix("")).casefold()] == 1 else path.suffix + suffix)
        for image, path in full.items()
    }


def _refuse_inputs(targets: list[Path], images: list[Path], model: Path) -> None:
    """An input is never an output, under whatever name or link."""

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


def _check_targets(targets: list[Path], model: Path, overwrite: bool) -> None:
    """Refuse before any work is done."""
    projects = {
        place for place in (find_project(), model.absolute().parent) if place and (place / paths.PARAMS).is_file()
    }
    for project in projects:
        for target in {target.resolve().parent: target for target in targets}.values():
            refuse_dataset(target, project)
            refuse_replaced(target, project, "Choose another place.")
    if not overwrite and (taken := [target for target in targets if os.path.lexists(target)]):
        others = f" and {len(taken) - 1:,} more exist" if len(taken) > 1 else " exists"
        raise CaptionistError(f"{taken[0]}{others} already. Choose another place, or add --overwrite.")
