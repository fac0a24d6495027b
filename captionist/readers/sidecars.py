"""Reads captions from a file for each image: text, or JSON as Google Takeout and WebDataset write it."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from captionist.errors import CaptionistError
from captionist.images.loading import SUFFIXES
from captionist.images.packs import read_bytes
from captionist.readers.caption_file import CaptionFile, read_text, split_lines
from captionist.readers.formats.json_file import JSON_ENCODING, parse_json
from captionist.readers.formats.json_records import read_records
from captionist.readers.image_names import ImageIndex, has_image_suffix
from captionist.readers.records import Hints, Problem, Row, Source
from captionist.readers.split_names import split_of_path, splits_of_paths
from captionist.readers.tables.headings import CAPTION, heading

TEXT_SUFFIXES = (".txt", ".caption")
# Takeout adds a word that it may cut short, and moves the number of a second file of one name behind the suffix.
_TAKEOUT = re.compile(r"(.+?)(\.\w{3,4})(?:\.s[a-z-]*|\.)?(\(\d+\))?")
_IMAGE_SUFFIX = re.compile("|".join(map(re.escape, SUFFIXES)).encode(), re.IGNORECASE)
TAKEOUT_CUT = 46  # Takeout cuts names to this length.


def find_sidecars(root: Path, files: Sequence[str], index: ImageIndex) -> dict[str, str]:
    """The files that each belong to one image, with that image's name."""
    folders = {file.rpartition("/")[0].casefold() for file in files if file.lower().endswith(".json")}
    found, stems = {}, _by_short_names([path for path in index.paths if path.rpartition("/")[0].casefold() in folders])
    for file in files:
        stem, suffix = posixpath.splitext(file)
        if suffix.lower() in TEXT_SUFFIXES:
            if index.knows(stem):
                images = index.find(stem)[0] or index.find(posixpath.basename(stem), split=split_of_path(file))[0]
                found[file] = images[0] if len(images) == 1 else posixpath.basename(stem)
        elif suffix.lower() == ".json":
            parts = _TAKEOUT.fullmatch(stem)
            name = parts[1] + (parts[3] or "") + parts[2] if parts and has_image_suffix(parts[1] + parts[2]) else stem
            if image := stems.get(name.casefold()):
                found[file] = image
    # A table may share its name with one image by chance, as `products.json` does with `products.jpg`.
    kinds = Counter(posixpath.splitext(file)[1] for file in found)
    lone = [file for file in found if kinds[posixpath.splitext(file)[1]] == 1]
    for file in lone:
        if len(_IMAGE_SUFFIX.findall(read_bytes(root / file).replace(b"\0", b""))) > 2:
            del found[file]
    return found


def _by_short_names(images: Sequence[str]) -> dict[str, str]:
    """Each image by its path, by that without the suffix, and by that as Takeout cuts it, where those are unique."""
    names = defaultdict(set)
    for path in images:
        folder, name = posixpath.split(path.casefold())
        for short in (posixpath.splitext(name)[0], name[:TAKEOUT_CUT]):
            names[posixpath.join(folder, short)].add(path)
    unique = {name: min(paths) for name, paths in names.items() if len(paths) == 1}
    return unique | {path.casefold(): path for path in images}


def read_sidecars(root: Path, sidecars: dict[str, str], index: ImageIndex, hints: Hints) -> list[Source]:
    """A source for each suffix, since tags may lie in one kind of file and captions in another."""
    kinds: dict[str, dict[str, str]] = defaultdict(dict)
    for file, image in sidecars.items():
        kinds[f"*{posixpath.splitext(file)[1].lower()}"][file] = image
    sources = []
    for kind, files in kinds.items():
        if kind == "*.json":
            sources += _read_json_files(root, files, CaptionFile(root, kind, index, hints))
        else:
            sources.append(_read_text_files(root, files, Source(kind, "text files"), hints.encoding))
    return sources


def _read_text_files(root: Path, files: dict[str, str], source: Source, encoding: str) -> Source:
    """Each line is a caption."""
    folders = splits_of_paths({posixpath.dirname(file) for file in files})
    for file, image in files.items():
        lines = enumerate(split_lines(read_text(root / file, encoding)), 1)
        # A file beside its image needs no split of its own, since the image's folder gives the same.
        home = posixpath.dirname(file)
        apart = home in folders and folders[home].sure and home != posixpath.dirname(image)
        split = folders[home].split if apart else ""
        rows = [Row(image, line, file, number, split) for number, line in lines if line.strip()]
        source.rows += rows or [Row(image, "", file, 1, split)]
    source.sure = 2 * sum(_is_prose(row.caption) for row in source.rows) > sum(bool(row.caption) for row in source.rows)
    return source


def _is_prose(line: str) -> bool:
    """False for the numbers of a bounding box, and for a list of tags such as `outdoors, no_humans, day`."""
    items = line.split(",")
    return any(map(str.isalpha, line)) and not (len(items) > 2 and len(line.split()) <= 2 * len(items))


def _read_json_files(root: Path, files: dict[str, str], kind: CaptionFile) -> list[Source]:
    records, problems = [], []
    for file, image in files.items():
        try:
            record = parse_json(read_text(root / file, JSON_ENCODING), root / file)
        except CaptionistError as error:
            problems.append(Problem("unreadable file", file, None, str(error)))
            continue
        records.append((record if isinstance(record, dict) else {}) | {"image": image})
    keys = {key for record in records for key in record}
    wanted = heading(kind.hints.caption_column or "") in map(heading, keys) or any(
        CAPTION.fullmatch(heading(key)) or key in ("conversations", "messages") for key in keys
    )
    kind = replace(kind, hints=replace(kind.hints, names_only=not wanted)).with_images_in("image")
    sources = read_records(enumerate(records, 1), kind, "JSON files") or [Source(kind.name, "JSON files")]
    names = {image: file for file, image in files.items()}
    sources[0].rows = [row._replace(file=names.get(row.image, row.file), line=1) for row in sources[0].rows]
    sources[0].problems += problems
    return sources
