"""Takes a caption out of the HTML in which shops keep their descriptions."""

import html
import re
from html.parser import HTMLParser

from captionist.text.cells import is_error
from captionist.text.tidying import tidy

INLINE = "a abbr b big code em font i mark small span strike strong sub sup u".split()
BLOCKS = "blockquote body br div h[1-6] hr html iframe img li meta o:p ol p script section style table td tr ul".split()
# Only HTML's own tags count, so that "<unk>" and "a <b and c> d" stay as they are.
_TAG = re.compile(rf"""<(?:/?(?:{"|".join(INLINE + BLOCKS)})(?:\s+[\w:-]+\s*=[^<>]*)?\s*/?>|!--)""", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")


def plain_caption(cell: str) -> str:
    """A cell's words. What a spreadsheet writes for an error has none."""
    if "<" in cell and _TAG.search(cell):
        parser = _Text()
        parser.feed(cell.replace("\\n", " "))  # WooCommerce writes a line break as those two characters.
        parser.close()
        cell = "".join(parser.parts)
    elif "&" in cell:
        cell = _ENTITY.sub(lambda entity: html.unescape(entity[0]), cell)
    return "" if is_error(cell) else tidy(cell)


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hidden = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self._hidden = tag in ("script", "style")

    def handle_endtag(self, tag: str) -> None:
        self.parts.append("" if tag in INLINE else " ")
        self._hidden = False

    def handle_data(self, data: str) -> None:
        self.parts.append("" if self._hidden else data)
