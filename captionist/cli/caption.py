"""`captionist caption`, which streams its results."""

import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import compress
from pathlib import Path

from captionist.batch.formats import (
    COLUMNS,
    UNCAPTIONED,
    Record,
    encoding_of,
    kept_columns,
    lines_of,
    record_of,
    write_records,
)
from captionist.batch.inputs import HEATMAP_SUFFIX, Item, facts_of, find_items
from captionist.batch.journal import Journal, journal_for, journal_key
from captionist.batch.targets import check_output, mirrored, refuse_existing, refuse_inputs, refuse_unsafe
from captionist.compute.threads import progress
from captionist.errors import CaptionistError, printable, say
from captionist.images.loading import ImageError
from captionist.model.captioner import Captioner
from captionist.project.layout import find_project, project_model
from captionist.project.own_code import say_if_code_differs
from captionist.readers.records import Hints
from captionist.storage.files import atomic, write_text


@dataclass(frozen=True)
class Search:
    beam_width: int | None
    best: int
    prefix: str


@dataclass(frozen=True)
class Output:
    form: str
    path: Path | None
    heatmaps: Path | None
    overwrite: bool


def caption_files(
    sources: Sequence[Path], model: Path | None, facts_table: Path | None, hints: Hints, search: Search, output: Output
) -> None:
    model, items = model or project_model(), find_items(sources, hints)
    images = list(dict.fromkeys(item.path for item in items if not item.fault))
    check_output(output.path, output.form)
    texts = mirrored(images, sources, output.path, ".txt") if output.path and output.form == "txt" else {}
    sheets = mirrored(images, sources, output.heatmaps, HEATMAP_SUFFIX) if output.heatmaps else {}
    table = [output.path] if output.path and output.form != "txt" else []
    targets = [*table, *texts.values(), *sheets.values()]
    refuse_inputs(targets, [*images, *filter(Path.is_file, [*sources, *filter(None, [facts_table])])], model)
    refuse_unsafe(targets, model)
    refuse_existing([] if output.overwrite else table)

    captioner = _load(model, len(items) == 1, search, bool(sheets))
    facts = facts_of(items, captioner.facts, facts_table, hints)
    kept = kept_columns(header for item in items for header in item.cells)
    broken = 0
    with journal_for(output.path or output.heatmaps) as journal:
        keys = [journal_key(item.path, captioner.id, search, own) for item, own in zip(items, facts, strict=True)]
        begun = {item.path for item, key in zip(items, keys, strict=True) if journal is not None and key in journal}
        ours = {files[path] for files in (texts, sheets) for path in begun if path in files}
        refuse_existing([] if output.overwrite else [target for target in targets if target not in ours])
        if begun:
            say(f"Resuming: {len(begun):,} of {len(items):,} images were captioned before.")

        def records() -> Iterator[Record]:
            nonlocal broken
            results = _results(captioner, items, facts, keys, search, sheets, journal)
            for item, result in progress(zip(items, results, strict=True), "Captioning", len(items), among_lines=True):
                if isinstance(result, ImageError):
                    broken += 1
                    say(printable(str(result)))
                    if not item.row:  # A table keeps all its rows.
                        continue
                    result = UNCAPTIONED
                elif texts and (output.overwrite or not texts[item.path].exists()):
                    write_text(texts[item.path], lines_of(result))
                yield {"image": item.name, **result, **{kept[header]: cell for header, cell in item.cells.items()}}

        _write(records(), [*COLUMNS, *["score"] * (search.best > 1), *kept.values()], output)
    if broken:
        raise CaptionistError(f"{broken:,} of {len(items):,} images could not be read. The others were captioned.")


def _load(model: Path, one_image: bool, search: Search, heatmaps: bool) -> Captioner:
    captioner = Captioner.load(model, one_at_a_time=one_image)
    if heatmaps and not captioner.attends:
        raise CaptionistError(f"The model {model} has no heat maps. For those, train with the default recipe.")
    if model.is_dir() and (project := find_project(model)) and project == find_project():
        say_if_code_differs(project, "captionist.model.captioner", "caption")
    if search.best > (width := search.beam_width or captioner.beam_width):
        say(f"Each first caption is from a beam of {width}. A wider beam adds the others, which may score higher.")
    return captioner


def _results(
    captioner: Captioner,
    items: Sequence[Item],
    facts: Sequence[dict[str, str]],
    keys: Sequence[str],
    search: Search,
    sheets: dict[Path, Path],
    journal: Journal | None,
) -> Iterator[Record | ImageError]:
    """Each item's result, from the journal if it is there. An image is journalled before any file is written for it."""

    def is_done(item: Item, key: str) -> bool:
        return journal is not None and key in journal and (not sheets or sheets[item.path].exists())

    due = [not item.fault and not is_done(item, key) for item, key in zip(items, keys, strict=True)]
    captions = captioner.stream(
        compress((item.path for item in items), due),
        facts=compress(facts, due),
        attention=bool(sheets),
        **asdict(search),
    )
    for item, key, is_due in zip(items, keys, due, strict=True):
        if item.fault:
            yield ImageError(item.fault)
        elif journal is not None and not is_due:
            yield journal[key]
        elif isinstance(caption := next(captions), ImageError):
            yield caption
        else:
            record = record_of(caption, search.best)
            if journal is not None:
                journal[key] = record
            if caption.attention is not None:
                from captionist.report.pictures import heat_sheet

                with atomic(sheets[item.path]) as sheet:
                    heat_sheet(item.path, caption.words, caption.attention).save(sheet)
            yield record


def _write(records: Iterable[Record], columns: Sequence[str], output: Output) -> None:
    if output.form == "txt":
        deque(records, maxlen=0)  # Each record's file is written as the record is made.
    elif output.path:
        with (
            atomic(output.path, output.overwrite) as partial,
            partial.open("w", encoding=encoding_of(output.form), errors="backslashreplace", newline="") as file,
        ):
            write_records(records, output.form, columns, file)
    else:
        write_records(records, output.form, columns, sys.stdout)
