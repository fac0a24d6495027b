"""Recognises which of a folder's files hold captions and splits, and reads them."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import combinations
from pathlib import Path

from captionist.core.errors import CaptionistError
from captionist.core.writing import tidy
from captionist.dataset.columns import BY_FOLDER, AmbiguityError
from captionist.dataset.delimited import read_text, split_lines
from captionist.dataset.json_layouts import json_source
from captionist.dataset.names import ImageIndex, has_image_suffix, plain_name
from captionist.dataset.records import Hints, Problem, Row, Source
from captionist.dataset.split_names import HELD_OUT, split_of_path, splits_of_paths, with_split
from captionist.dataset.table_rows import table_source
from captionist.dataset.tables import parquet_table, text_table, workbook_tables

JSON, BESIDE = (".json", ".jsonl", ".ndjson"), (".txt", ".caption")
READABLE = (*JSON, *BESIDE, ".csv", ".tsv", ".tab", ".token", ".lst", ".list", ".xlsx", ".parquet")
SIDECARS = "*.txt"

# What published sets keep beside their captions.
_NOT_CAPTIONS = re.compile(
    r"readme|licen[cs]e|glove|instances_|person_keypoints|stuff_|panoptic_|image_info|.*\.lemma\.|(expert|crowdflower)annot"
)
_LIKELY_CAPTIONS = re.compile(r"caption|metadata|annotation|token|paragraph|description")


def read_sources(root: Path, files: Sequence[str], index: ImageIndex, hints: Hints) -> list[Source]:
    """The caption files and split lists among `files`. A source may also bring problems alone."""
    readable = [file for file in files if file.lower().endswith(READABLE)]
    chosen = [file for file in readable if _is_chosen(file, hints.captions)]
    if hints.captions and not chosen:
        raise CaptionistError(
            f"data.captions is {hints.captions!r}, but it must name a file within {root}, "
            f"such as: {', '.join(readable[:5]) or 'captions.csv'}."
        )
    beside = {file for file in readable if file.lower().endswith(BESIDE) and index.knows(file.rpartition(".")[0])}
    tables = [
        file
        for file in readable
        if file not in beside and (file == hints.captions or not _NOT_CAPTIONS.match(posixpath.basename(file).lower()))
    ]
    splits = {file: named.split for file, named in splits_of_paths(tables, files=True).items() if named.sure}
    sources, spare = [_sidecars(root, [file for file in chosen if file in beside], index)], []
    failures: list[CaptionistError] = []
    for file in tables:
        if _is_chosen(file, hints.captions):
            try:
                sources += _read_file(root / file, file, index, hints, splits.get(file, ""))
                continue
            except CaptionistError as error:
                if hints.captions or split_of_path(posixpath.basename(file)) or _LIKELY_CAPTIONS.search(file.lower()):
                    raise
                failures.append(error)
                sources.append(Source(file, "", problems=[Problem("unreadable file", file, None, str(error))]))
        spare += _read_for_splits(root / file, file, index, hints, splits.get(file, ""))

    captioned = _without_rivals([source for source in sources if source.rows], index, bool(hints.captions))
    ambiguous = [error for error in failures if isinstance(error, AmbiguityError)]
    if failures and (not captioned or (ambiguous and not all(source.sure for source in captioned))):
        raise (ambiguous or failures)[0]
    if not captioned:
        raise CaptionistError(
            f"No captions were found in {root / (hints.captions or '')}. They must be in a table or JSON file that "
            "names each image, or in a .txt file beside each image. If they are, set data.captions, "
            "data.image_column and data.caption_column."
        )
    if hints.group and hints.group != BY_FOLDER and captioned[0].name == SIDECARS:
        raise CaptionistError(f"data.group is {hints.group!r}, but .txt files have no columns. Use {BY_FOLDER}.")
    others = [source for source in sources if not any(source is each for each in captioned)]
    lists = [_as_split_list(source, index, splits.get(source.name, "")) for source in (*others, *spare)]
    return [*captioned, *(source for source in lists if source.listed or source.problems)]


def _is_chosen(file: str, pattern: str | None) -> bool:
    return not pattern or file == pattern or fnmatchcase(file.lower(), plain_name(pattern).removeprefix("./").lower())


def _read_file(path: Path, file: str, index: ImageIndex, hints: Hints, split: str) -> list[Source]:
    """Rows that give no split get `split`, which is the one in the file's name."""

    def is_image(cell: object) -> bool:
        return has_image_suffix(cell) or index.knows(cell)

    suffix = path.suffix.lower()
    if suffix in JSON:
        found = [json_source(path, file, index, hints)]
    elif suffix == ".xlsx":
        found = [table_source(table, file, index, hints) for table in workbook_tables(path, is_image)]
    else:
        table = parquet_table(path) if suffix == ".parquet" else text_table(path, is_image)
        found = [table_source(table, file, index, hints)]
    return [
        replace(source, rows=with_split(source.rows, split), listed=with_split(source.listed, split))
        for source in found
        if source
    ]


def _read_for_splits(path: Path, file: str, index: ImageIndex, hints: Hints, split: str) -> list[Source]:
    """A file whose captions are not used still says which images are held out."""
    for attempt in (Hints(), hints):
        with suppress(CaptionistError):
            return _read_file(path, file, index, attempt, split)
    try:
        return _read_file(path, file, index, Hints(names_only=True), split)
    except CaptionistError:
        if split in HELD_OUT and hints.splits != "ignore":
            raise
        return []


def _as_split_list(source: Source, index: ImageIndex, split: str) -> Source:
    """What a source says of splits alone. Names that have no split, or that match no image, say nothing."""
    named = [row for row in source.listed if row.split]
    listed = [*named, *(row for row in source.rows if row.split and index.knows(row.image))]
    problems = [] if source.rows else source.problems
    if listed and not any(index.knows(row.image) for row in listed):
        listed = []
        if split:
            problems = [*problems, Problem("unused file", source.name, None, "none of its images is here")]
    return Source(source.name, source.layout, listed=listed, problems=problems)


def _sidecars(root: Path, files: Sequence[str], index: ImageIndex) -> Source:
    """A text file for each image, with a caption on each line."""
    source = Source(SIDECARS, "text files")
    folders = splits_of_paths({posixpath.dirname(file) for file in files})
    for file in files:
        name = file.rpartition(".")[0]
        images = index.find(name)[0] or index.find(posixpath.basename(name), split=split_of_path(file))[0]
        try:
            lines = [
                (number, line) for number, line in enumerate(split_lines(read_text(root / file)), 1) if line.strip()
            ]
        except CaptionistError as error:
            source.problems.append(Problem("unreadable file", file, None, str(error)))
            continue
        image = images[0] if len(images) == 1 else posixpath.basename(name)
        # A file beside its image needs no split of its own, since the image's folder gives the same.
        home = posixpath.dirname(file)
        apart = home in folders and folders[home].sure and home != posixpath.dirname(image)
        split = folders[home].split if apart else ""
        source.rows += [Row(image, line, file, number, split) for number, line in lines or [(1, "")]]
    source.sure = 2 * sum(any(map(str.isalpha, row.caption)) for row in source.rows) > len(source.rows)  # Not boxes.
    return source


def _without_rivals(sources: list[Source], index: ImageIndex, all_wanted: bool) -> list[Source]:
    """Files that share out the images go together, and one that only repeats another's captions is dropped.

    Two that caption the same images differently are a choice for the user, unless the user asked for both.
    """
    if len(sources) < 2:
        return sources
    said: dict[int, dict[str, set[str]]] = {}
    for source in sources:
        captions = said.setdefault(id(source), {})
        near = posixpath.dirname(source.name)
        found = {name: index.find(name, near)[0] for name in {row.image for row in source.rows}}
        for row in source.rows:
            if found[row.image] or not index.paths:
                captions.setdefault(found[row.image][0] if index.paths else row.image, set()).add(tidy(row.caption))
    kept = [source for source in sources if said[id(source)] and source.sure]
    kept = kept or [source for source in sources if said[id(source)]] or sources[:1]
    for first, second in combinations(list(kept), 2):
        ours, theirs = said[id(first)], said[id(second)]
        if not (any(first is each for each in kept) and any(second is each for each in kept)):
            continue
        splits = [{row.split for row in source.rows} for source in (first, second)]
        apart = not splits[0] & splits[1] and {""} not in splits
        if apart or 2 * len(ours.keys() & theirs.keys()) <= min(len(ours), len(theirs)):
            continue
        spare = second if _repeats(theirs, ours) else first if _repeats(ours, theirs) else None
        if not spare and not all_wanted:
            raise AmbiguityError(
                f"Both {first.name} and {second.name} caption the same images. Set data.captions to the one to use "
                '(a pattern such as "captions_*.csv" takes several).'
            )
        kept = [source for source in kept if source is not spare]
    unused = [source for source in sources if source.sure and not said[id(source)] and source is not kept[0]]
    kept[0].problems += [Problem("unused file", each.name, None, "none of its images is here") for each in unused]
    return kept


def _repeats(part: dict[str, set[str]], whole: dict[str, set[str]]) -> bool:
    return all(captions <= whole.get(image, set()) for image, captions in part.items())
