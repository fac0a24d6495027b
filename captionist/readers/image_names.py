"""Finds the image that a caption file means, however its name was written."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from urllib.parse import unquote

from captionist.images.folders import is_image
from captionist.images.loading import SUFFIXES
from captionist.readers.split_names import split_of_path

_CAPTION_NUMBER = re.compile(r"(?:#[A-Za-z-]{2,5})?#\d+$")  # Perhaps after a language's tag.
# An address, or one of the two forms in which Label Studio names the files that it serves.
_ADDRESS = re.compile(r".*/data/local-files/\?d=([^&]*)|(?:(?:https?|file|s3|gs)://[^/?#]*|(?=/data/upload/))([^?#]*)")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")  # Label Studio adds it to the name of an uploaded file.
_LISTED = re.compile(
    rf"(?i)[^\s,;|'\"\[].{{0,500}}?(?:{'|'.join(map(re.escape, SUFFIXES))})(?:\?[^\s,;|'\"]*)?(?=[\s,;|'\"\]]|$)"
)
_NUMBER = re.compile(r"(?:coco_\w+?\d{4}_)?0*(\d+)(?:\.0)?")
MAX_CELL = 10_000  # Characters. A longer cell is no list of names.


class Fit(IntEnum):
    EXACT = 0
    TAIL = 1  # One path is the end of the other.
    MOVED = 2  # The file name agrees, and the written folder is nowhere in the data set.


def plain_name(written: str) -> str:
    """A path with forward slashes, from a Windows path, a URL or Flickr8k's `name.jpg#0`."""
    name = _CAPTION_NUMBER.sub("", written.strip()).replace("\\", "/")
    return unquote(address[1] or address[2] or "") if (address := _ADDRESS.match(name)) else name


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class ImageIndex:
    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = set(paths)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_number: dict[str, list[str]] = defaultdict(list)
        self._folders: set[str] = set()
        for path in sorted(self.paths):
            *folders, name = _fold(path).split("/")
            stem = name.rpartition(".")[0] if is_image(name) else name
            self._folders.update(folders)
            for key in {name, stem}:
                self._by_name[key].append(path)
            if number := _NUMBER.fullmatch(stem):
                self._by_number[number[1]].append(path)

    def find(self, written: str, near: str = "", split: str = "") -> tuple[list[str], Fit]:
        """The images that best match a name, which was written in a file in the folder `near`.

        More than one match means that the name is ambiguous.
        """
        name = plain_name(written)
        places = [posixpath.normpath(posixpath.join(near, name)), posixpath.normpath(name)]
        if exact := next((place for place in places if place in self.paths), None):
            return [exact], Fit.EXACT
        *folders, last = _fold(places[1]).split("/")
        found = self._by_name.get(last) or self._by_name.get(_UPLOAD_PREFIX.sub("", last), [])
        if not found and (number := _NUMBER.fullmatch(last)):  # Spreadsheets drop leading zeros.
            found = self._by_number.get(number[1], [])
        if len(found) == 1 and not folders and not near:
            return found, Fit.TAIL if "/" in found[0] else Fit.EXACT

        homes = [_fold(posixpath.dirname(place)) for place in places]
        ranked: dict[tuple[Fit, int, bool, bool], list[str]] = defaultdict(list)
        for path in found:
            home = _fold(posixpath.dirname(path))
            pairs = zip(reversed(folders), reversed(home.split("/") if home else []), strict=False)
            agreed, differing = next(((n, ours) for n, (ours, theirs) in enumerate(pairs) if ours != theirs), (0, None))
            if home in homes:
                ranked[Fit.EXACT, homes.index(home), False, False].append(path)
            elif differing not in self._folders:
                elsewhere, other_split = not path.startswith(f"{near}/"), split_of_path(home) != split
                ranked[
                    Fit.TAIL if differing is None else Fit.MOVED, -agreed, elsewhere, bool(split) and other_split
                ].append(path)
        return (ranked[min(ranked)], min(ranked)[0]) if ranked else ([], Fit.MOVED)

    def knows(self, cell: object) -> bool:
        """Whether a cell is the name of one of the images."""
        if not isinstance(cell, str | int) or isinstance(cell, bool):
            return False
        last = _fold(plain_name(str(cell))).rpartition("/")[2]
        number = _NUMBER.fullmatch(last)
        named = last in self._by_name or _UPLOAD_PREFIX.sub("", last) in self._by_name
        return named or (number is not None and number[1] in self._by_number)


def has_image_suffix(cell: object) -> bool:
    return isinstance(cell, str) and is_image(plain_name(cell))


def names_in_cell(cell: object) -> list[str]:
    """A cell's one name, or its several: as a list, or with commas, semicolons, pipes or spaces between them."""
    if isinstance(cell, list):
        return [name for item in cell for name in names_in_cell(item)]
    if isinstance(cell, dict):
        return names_in_cell(next(filter(has_image_suffix, cell.values()), None))
    text = "" if cell is None else str(cell).strip()
    if (text.count(".") > 1 or text[:1] == "[") and len(text) < MAX_CELL:
        names = _LISTED.findall(text)
        if names and not _LISTED.sub("", text).strip(" \n\t,;|'\"[]"):
            return names
    return [text] if text else []
