"""Recognises which of a folder's files hold captions and splits, and reads them."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from captionist.errors import CaptionistError
from captionist.readers.caption_file import CaptionFile
from captionist.readers.embedded import read_embedded
from captionist.readers.image_names import ImageIndex, has_image_suffix, plain_name
from captionist.readers.records import BY_FOLDER, EMBEDDED, AmbiguityError, Hints, NoCaptionsError, Problem, Source
from captionist.readers.registry import READABLE, read_file
from captionist.readers.rivals import without_rivals
from captionist.readers.sidecars import find_sidecars, read_sidecars
from captionist.readers.split_names import HELD_OUT, split_of_path, splits_of_paths

# Published data sets keep files with these names beside their captions.
_NOT_CAPTIONS = re.compile(
    r"readme|licen[cs]e|glove|instances_|person_keypoints|stuff_|panoptic_|image_info|.*\.lemma\.|(expert|crowdflower)annot"
)
COMPRESSED = (".zip", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z")
_LIKELY_CAPTIONS = re.compile(r"caption|metadata|annotation|token|paragraph|description")


def read_sources(root: Path, files: Sequence[str], index: ImageIndex, hints: Hints) -> list[Source]:
    """The caption files and split lists among `files`. A source may also bring problems alone, or nothing."""
    readable = [file for file in files if file.lower().endswith(READABLE)]
    if hints.captions not in (None, EMBEDDED) and not any(_is_chosen(file, hints.captions) for file in readable):
        raise CaptionistError(
            f"data.captions is {hints.captions!r}, but it must name a file within {root}, "
            f"such as: {', '.join(readable[:5]) or 'captions.csv'}."
        )
    sidecars = find_sidecars(root, readable, index)
    tables = [
        CaptionFile(root / file, file, index, hints)
        for file in readable
        if file not in sidecars
        if file == hints.captions or not _NOT_CAPTIONS.match(posixpath.basename(file).lower())
    ]
    named = splits_of_paths([table.name for table in tables], files=True)
    splits = {file: each.split for file, each in named.items() if each.sure}
    sources, spare, failures = _read_tables(tables, splits)
    chosen = {file: image for file, image in sidecars.items() if _is_chosen(file, hints.captions)}
    sources = [*read_sidecars(root, chosen, index, hints), *sources]

    # Where no text file holds any caption, empty ones are no better than none.
    written = [each for each in sources if each.rows and (each.name[0] != "*" or any(row.caption for row in each.rows))]
    captioned = without_rivals(written, index, bool(hints.captions))
    ambiguous = [error for error in failures if isinstance(error, AmbiguityError)]
    sure = bool(captioned) and all(source.sure for source in captioned)
    if ambiguous and not sure:
        raise ambiguous[0]
    if not sure and hints.captions in (None, EMBEDDED):
        embedded = read_embedded(root, files, index, hints.encoding)
        if embedded.rows and (not captioned or 2 * len(embedded.rows) > len(index.paths)):
            captioned = [embedded]
    if not captioned:
        raise failures[0] if failures else _no_captions(root / (hints.captions or ""), files, index)
    if hints.group and hints.group != BY_FOLDER and not any(row.group for row in captioned[0].rows):
        raise CaptionistError(
            f"data.group is {hints.group!r}, but {captioned[0].name} has no such column. Use {BY_FOLDER}."
        )
    others = [source for source in sources if not any(source is each for each in captioned)]
    lists = [_as_split_list(source, index, splits.get(source.name, "")) for source in (*others, *spare)]
    silent = {table.name for table in tables} - {source.name for source in (*captioned, *lists)}
    return [*captioned, *lists, *(Source(name, "") for name in sorted(silent))]


def _read_tables(
    tables: Sequence[CaptionFile], splits: Mapping[str, str]
) -> tuple[list[Source], list[Source], list[CaptionistError]]:
    """The sources that may give captions, those that may give only splits and facts, and the errors that can wait."""

    def attempt(file: CaptionFile) -> list[Source] | CaptionistError:
        try:
            read = read_file if _is_chosen(file.name, file.hints.captions) else _read_for_splits
            return read(file, splits.get(file.name, ""))
        except CaptionistError as error:
            return error

    def names_files(result: list[Source] | CaptionistError) -> bool:
        rows = [] if isinstance(result, CaptionistError) else [each.rows for each in result if each.sure and each.rows]
        return bool(rows) and all(has_image_suffix(own[0].image) for own in rows)

    results = [*map(attempt, tables)]
    # A table may have only a key to the images, which another table names.
    read = [source for result in results if isinstance(result, list) for source in result]
    if keyed := [
        each for each in read for row in (*each.rows[:1], *each.listed[:1]) if row.cells and has_image_suffix(row.image)
    ]:
        pairs = zip(tables, results, strict=True)
        results = [result if names_files(result) else attempt(replace(file, others=keyed)) for file, result in pairs]

    sources, spare, failures = list[Source](), list[Source](), list[CaptionistError]()
    for file, result in zip(tables, results, strict=True):
        is_chosen, name = _is_chosen(file.name, file.hints.captions), file.name
        if isinstance(result, list):
            (sources if is_chosen else spare).extend(result)
        elif file.hints.captions or split_of_path(posixpath.basename(name)) or _LIKELY_CAPTIONS.search(name.lower()):
            raise result
        else:
            failures.append(result)
            sources.append(Source(name, "", problems=[Problem("unreadable file", name, None, str(result))]))
            spare += _read_for_splits(file, splits.get(name, ""))
    return sources, spare, failures


def _no_captions(place: Path, files: Sequence[str], index: ImageIndex) -> CaptionistError:
    if not index.paths and (archives := [file for file in files if file.lower().endswith(COMPRESSED)]):
        return CaptionistError(f"{place / archives[0]} is compressed. Unpack it, or keep it as a plain .tar file.")
    return NoCaptionsError(
        f"No captions were found in {place}. They must be in a table or JSON file that names each image, in a file "
        "beside each image, or in the images themselves. If they are, set data.captions, data.image_column and "
        "data.caption_column. If you have none yet, `captionist review` in a project suggests captions to correct."
    )


def _is_chosen(file: str, pattern: str | None) -> bool:
    return not pattern or file == pattern or fnmatchcase(file.lower(), plain_name(pattern).removeprefix("./").lower())


def _read_for_splits(file: CaptionFile, split: str) -> list[Source]:
    """Read a file whose captions are not used, since it may still say which images are held out."""
    for attempt in (Hints(encoding=file.hints.encoding, facts=file.hints.facts), file.hints):
        with suppress(CaptionistError):
            return read_file(replace(file, hints=attempt), split)
    try:
        return read_file(replace(file, hints=Hints(encoding=file.hints.encoding, names_only=True)), split)
    except CaptionistError:
        if split in HELD_OUT and file.hints.splits != "ignore":
            raise
        return []


def _as_split_list(source: Source, index: ImageIndex, split: str) -> Source:
    """Reduce a source to its splits and its other cells. Names that have neither, or match no image, are dropped."""
    named = [row for row in source.listed if row.split or row.cells]
    listed = [*named, *(row for row in source.rows if row.split and index.knows(row.image))]
    problems = [] if source.rows else source.problems
    if listed and not any(index.knows(row.image) for row in listed):
        listed = []
        if split:
            problems = [*problems, Problem("unused file", source.name, None, "none of its images is here")]
    return Source(source.name, source.layout, listed=listed, problems=problems)
