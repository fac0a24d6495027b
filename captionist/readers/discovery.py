"""Recognises which of a folder's files hold captions and splits, and reads them."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from captionist.errors import CaptionistError
from captionist.readers.caption_file import CaptionFile
from captionist.readers.image_names import ImageIndex, plain_name
from captionist.readers.records import BY_FOLDER, SIDECARS, AmbiguityError, Hints, NoCaptionsError, Problem, Source
from captionist.readers.registry import READABLE, read_file
from captionist.readers.rivals import without_rivals
from captionist.readers.sidecars import SIDECAR_SUFFIXES, read_sidecars
from captionist.readers.split_names import HELD_OUT, split_of_path, splits_of_paths

# Published data sets keep files with these names beside their captions.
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
    beside = {
        file for file in readable if file.lower().endswith(SIDECAR_SUFFIXES) and index.knows(file.rpartition(".")[0])
    }
    tables = [
        file
        for file in readable
        if file not in beside and (file == hints.captions or not _NOT_CAPTIONS.match(posixpath.basename(file).lower()))
    ]
    splits = {file: named.split for file, named in splits_of_paths(tables, files=True).items() if named.sure}
    sources, spare = [read_sidecars(root, [file for file in chosen if file in beside], index, hints.encoding)], []
    failures: list[CaptionistError] = []
    for file in tables:
        caption_file, split = CaptionFile(root / file, file, index, hints), splits.get(file, "")
        if _is_chosen(file, hints.captions):
            try:
                sources += read_file(caption_file, split)
                continue
            except CaptionistError as error:
                if hints.captions or split_of_path(posixpath.basename(file)) or _LIKELY_CAPTIONS.search(file.lower()):
                    raise
                failures.append(error)
                sources.append(Source(file, "", problems=[Problem("unreadable file", file, None, str(error))]))
        spare += _read_for_splits(caption_file, split)

    captioned = without_rivals([source for source in sources if source.rows], index, bool(hints.captions))
    ambiguous = [error for error in failures if isinstance(error, AmbiguityError)]
    if failures and (not captioned or (ambiguous and not all(source.sure for source in captioned))):
        raise (ambiguous or failures)[0]
    if not captioned:
        raise NoCaptionsError(
            f"No captions were found in {root / (hints.captions or '')}. They must be in a table or JSON file that "
            "names each image, or in a .txt file beside each image. If they are, set data.captions, "
            "data.image_column and data.caption_column. If you have none yet, `captionist review` in a project "
            "suggests captions for you to correct."
        )
    if hints.group and hints.group != BY_FOLDER and captioned[0].name == SIDECARS:
        raise CaptionistError(f"data.group is {hints.group!r}, but .txt files have no columns. Use {BY_FOLDER}.")
    others = [source for source in sources if not any(source is each for each in captioned)]
    lists = [_as_split_list(source, index, splits.get(source.name, "")) for source in (*others, *spare)]
    return [*captioned, *(source for source in lists if source.listed or source.problems)]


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
