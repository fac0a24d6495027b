"""Recognises which of a folder's files hold captions and splits, and reads them."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import combinations
from pathlib import Path

from captionist.core.errors import CaptionistError
from captionist.core.writing import tidy
from captionist.dataset.columns import BY_FOLDER, AmbiguityError
from captionist.dataset.delimited import read_text, split_lines
from captionist.dataset.json_layouts import json_source
from captionist.dataset.names import ImageIndex, has_image_suffix, plain_name
from captionist.dataset.records import Hints, Problem, Row, Source, split_of_path
from captionist.dataset.table_rows import table_source
from captionist.dataset.tables import parquet_table, text_table, workbook_tables

JSON, BESIDE = (".json", ".jsonl", ".ndjson"), (".txt", ".caption")
READABLE = (*JSON, *BESIDE, ".csv", ".tsv", ".tab", ".token", ".xlsx", ".parquet")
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
    sources = [_sidecars(root, [file for file in chosen if file in beside], index)]
    failures: list[CaptionistError] = []
    for file in readable:
        if file in beside or (_NOT_CAPTIONS.match(posixpath.basename(file).lower()) and file != hints.captions):
            continue
        wanted = _is_chosen(file, hints.captions)
        try:
            found = list(_read_file(root / file, file, index, hints if wanted else Hints()))
        except CaptionistError as error:
            needed = split_of_path(posixpath.basename(file)) or _LIKELY_CAPTIONS.search(file.lower())
            if wanted and (hints.captions or needed):
                raise
            if wanted:
                failures.append(error)
                sources.append(Source(file, "", problems=[Problem("unreadable file", file, None, str(error))]))
            continue
        sources += [source for source in found if wanted or not source.rows]

    captioned = _without_rivals([source for source in sources if source.rows], index)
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
    return _with_file_splits(captioned, [source for source in sources if not source.rows], index)


def _is_chosen(file: str, pattern: str | None) -> bool:
    return not pattern or file == pattern or fnmatchcase(file.lower(), plain_name(pattern).removeprefix("./").lower())


def _read_file(path: Path, file: str, index: ImageIndex, hints: Hints) -> Iterator[Source]:
    def is_image(cell: object) -> bool:
        return has_image_suffix(cell) or index.knows(cell)

    suffix = path.suffix.lower()
    if suffix in JSON:
        yield from filter(None, [json_source(path, file, index, hints)])
        return
    if suffix == ".xlsx":
        tables = list(workbook_tables(path, is_image))
    else:
        tables = [parquet_table(path) if suffix == ".parquet" else text_table(path, is_image)]
    yield from filter(None, (table_source(table, file, index, hints) for table in tables))


def _sidecars(root: Path, files: Sequence[str], index: ImageIndex) -> Source:
    """A text file for each image, with a caption on each line."""
    source = Source(SIDECARS, "text files")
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
        source.rows += [Row(image, line, file, number) for number, line in lines or [(1, "")]]
    source.sure = 2 * sum(any(map(str.isalpha, row.caption)) for row in source.rows) > len(source.rows)  # Not boxes.
    return source


def _without_rivals(sources: list[Source], index: ImageIndex) -> list[Source]:
    """Files that share out the images go together. Two that caption the same images are a choice for the user."""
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
        splits = {source.rows[0].split or split_of_path(source.name) for source in (first, second)}
        if len(splits - {""}) == 2 or 2 * len(ours.keys() & theirs.keys()) <= min(len(ours), len(theirs)):
            continue
        if ours != theirs:
            raise AmbiguityError(
                f"Both {first.name} and {second.name} caption the same images. Set data.captions to the one to use "
                "(a pattern such as 'captions_*.csv' takes several)."
            )
        spare = first if second.rows[0].split and not first.rows[0].split else second
        kept = [source for source in kept if source is not spare]
    unused = [source for source in sources if source.sure and not said[id(source)] and source is not kept[0]]
    kept[0].problems += [Problem("unused file", each.name, None, "none of its images is here") for each in unused]
    return kept


def _with_file_splits(captioned: list[Source], others: list[Source], index: ImageIndex) -> list[Source]:
    """Rows without a split get the one in their file's name. A list of names that has none is dropped."""
    by_name = all(split_of_path(source.name) for source in captioned)
    for source in captioned:
        if by_name and (split := split_of_path(source.name)):
            source.rows = [row if row.split else row._replace(split=split) for row in source.rows]
    for source in others:
        split = split_of_path(source.name)
        source.listed = [row._replace(split=row.split or split) for row in source.listed if row.split or split]
        if not any(index.knows(row.image) for row in source.listed):
            source.listed = []
    return [*captioned, *(source for source in others if source.listed or source.problems)]
