"""`captionist caption`, which streams its results."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from captionist.cli.caption_formats import Result, write_results
from captionist.cli.caption_targets import HEATMAP_SUFFIX, check_targets, images_in, mirrored, refuse_inputs
from captionist.compute.threads import progress
from captionist.errors import CaptionistError, printable, say
from captionist.images.folders import is_image
from captionist.images.loading import ImageError
from captionist.model.captioner import Captioner
from captionist.pipeline import paths
from captionist.project.layout import find_project
from captionist.project.own_code import say_if_code_differs
from captionist.storage.files import atomic, write_text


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
    images = list(dict.fromkeys(image for source in sources for image in images_in(source)))
    if not images:
        raise CaptionistError(f"There are no images in {', '.join(map(str, sources))}.")
    if form == "txt" and not output:
        raise CaptionistError("--format txt needs a folder for the files: add --output DIR.")
    if form != "txt" and output and output.is_dir():
        raise CaptionistError(f"{output} is a folder. Name a file, or add --format txt for a file for each image.")
    texts = mirrored(images, sources, output, ".txt") if output and form == "txt" else {}
    sheets = mirrored(images, sources, heatmaps, HEATMAP_SUFFIX) if heatmaps else {}
    targets = [*texts.values(), *sheets.values(), *([output] if output and not texts else [])]
    refuse_inputs(targets, images, model)
    if output and not texts and is_image(output.resolve().name):
        raise CaptionistError(f"{output} is the name of an image. Write the captions to a file such as captions.csv.")
    check_targets(targets, model, overwrite)

    captioner, broken = Captioner.load(model, one_at_a_time=len(images) == 1), 0
    if heatmaps and not captioner.attends:
        raise CaptionistError(f"The model {model} has no heat maps. One from the default recipe has.")
    if model.is_dir() and (project := find_project(model)) and project == find_project():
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
