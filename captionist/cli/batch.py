"""Captions files and folders, streaming the results."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from captionist import find_project
from captionist.cli.formats import Result, write_results
from captionist.core import paths
from captionist.core.errors import CaptionistError, printable, say
from captionist.core.files import atomic, write_text
from captionist.core.images import ImageError
from captionist.core.parallel import progress
from captionist.dataset.folder import is_image, list_files
from captionist.model.captioner import Captioner
from captionist.project.layout import refuse_dataset, refuse_replaced


def caption_files(
    sources: Sequence[Path],
    model: Path,
    form: str,
    output: Path | None,
    overwrite: bool,
    beam_width: int | None,
    best: int,
    heatmaps: Path | None,
) -> None:
    images = list(dict.fromkeys(image for source in sources for image in _images_in(source)))
    if not images:
        raise CaptionistError(f"There are no images in {', '.join(map(str, sources))}.")
    if form == "txt" and not output:
        raise CaptionistError("--format txt needs a folder for the files: add --output DIR.")
    if form != "txt" and output and output.is_dir():
        raise CaptionistError(f"{output} is a folder. Name a file, or add --format txt for a file for each image.")
    texts = _mirrored(images, sources, output, ".txt") if output and form == "txt" else {}
    sheets = _mirrored(images, sources, heatmaps, ".attention.png") if heatmaps else {}
    _check_targets([*texts.values(), *sheets.values(), *([output] if output and not texts else [])], model, overwrite)

    captioner, broken = Captioner.load(model, one_at_a_time=len(images) == 1), 0
    if heatmaps and not captioner.attends:
        raise CaptionistError(f"The model in {model} has no attention, so it has no heat maps. The default recipe has.")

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

                with atomic(sheets[image]) as sheet:
                    heat_sheet(image, caption.words, caption.attention).save(sheet)
            yield image.as_posix(), caption

    if texts:
        for name, caption in results():
            write_text(texts[Path(name)], "".join(f"{each}\n" for each in (caption, *caption.alternatives)))
    else:
        with ExitStack() as stack:
            file = sys.stdout
            if output:
                encoding = "utf-8-sig" if form == "csv" else "utf-8"  # Excel needs the mark to read UTF-8.
                unfinished = stack.enter_context(atomic(output))
                file = stack.enter_context(
                    unfinished.open("w", encoding=encoding, errors="backslashreplace", newline="")
                )
            write_results(results(), form, best, file)
    if broken:
        raise CaptionistError(f"{broken:,} of {len(images):,} images could not be read. The others were captioned.")


def _images_in(source: Path) -> list[Path]:
    if not source.exists():
        raise CaptionistError(f"{source} does not exist.")
    return (
        [source / name for name in list_files(source, follow_links=True) if is_image(name)]
        if source.is_dir()
        else [source]
    )


def _mirrored(images: list[Path], sources: Sequence[Path], folder: Path, suffix: str) -> dict[Path, Path]:
    """A file for each image, in the images' own tree. `a.jpg` beside `a.png` keeps its suffix."""
    top = os.path.commonpath([os.path.abspath(source if source.is_dir() else source.parent) for source in sources])
    full = {image: folder / os.path.relpath(image, top) for image in images}
    stems = Counter(str(path.with_suffix("")).casefold() for path in full.values())
    return {
        image: path.with_suffix(suffix if stems[str(path.with_suffix("")).casefold()] == 1 else path.suffix + suffix)
        for image, path in full.items()
    }


def _check_targets(targets: list[Path], model: Path, overwrite: bool) -> None:
    """Refuse before any work is done."""
    projects = {
        place for place in (find_project(), model.absolute().parent) if place and (place / paths.PARAMS).is_file()
    }
    for project in projects:
        for target in {target.parent: target for target in targets}.values():
            refuse_dataset(target, project)
            refuse_replaced(target, project, "Choose another place.")
    if not overwrite and (taken := [target for target in targets if os.path.lexists(target)]):
        others = f" and {len(taken) - 1:,} more exist" if len(taken) > 1 else " exists"
        raise CaptionistError(f"{taken[0]}{others} already. Choose another place, or add --overwrite.")
