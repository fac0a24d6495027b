"""Finds the image that a caption file means, however its name was written."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from urllib.parse import unquote

from captionist.images.folders import is_image
from captionist.readers.split_names import split_of_path

_CAPTION_NUMBER = re.compile(r"#\d+$")
_ADDRESS = re.compile(r"(?:https?|file)://[^/?#]*([^?#]*)")
_NUMBER = re.compile(r"(?:coco_\w+?\d{4}_)?0*(\d+)(?:\.0)?")


class Fit(IntEnum):
    EXACT = 0
    TAIL = 1  # One path is the end of the other.
    MOVED = 2  # The file name agrees, and the written folder is nowhere in the data set.


def plain_name(written: str) -> str:
    """A path with forward slashes, from a Windows path, a URL or Flickr8k's `name.jpg#0`."""
    name = _CAPTION_NUMBER.sub("", written.strip()).replace("\\", "/")
    return unquote(address[1]) if (address := _ADDRESS.match(name)) else name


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
        found = self._by_name.get(last, [])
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
        """Whether a cell names one of the images."""
        if not isinstance(cell, str | int) or isinstance(cell, bool):
            return False
        last = _fold(plain_name(str(cell))).rpartition("/")[2]
        number = _NUMBER.fullmatch(last)
        return last in self._by_name or (number is not None and number[1] in self._by_number)


def has_image_suffix(cell: object) -> bool:
    return isinstance(cell, str) and is_image(plain_name(cell))
