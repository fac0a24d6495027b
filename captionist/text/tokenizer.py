"""What the rest of the code needs of a tokenizer, whether its tokens are words or parts of words."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

# Every tokenizer gives these four tokens the same ids, so that search needs no tokenizer.
PAD, START, END, UNKNOWN = range(4)


class Tokenizer(Protocol):
    @property
    def max_words(self) -> int:
        """The most tokens that a caption may have, without its end token."""

    @property
    def punctuation(self) -> frozenset[int]:
        """The ids of punctuation marks, which scores ignore."""

    def encode(self, target: str) -> list[int]:
        """The ids, ending with the end token. A caption that had to be cut gets no end token."""

    def decode(self, ids: Iterable[int]) -> str: ...

    def spell(self, ids: Iterable[int]) -> list[str]:
        """The words as they stand in the decoded caption."""

    def save(self, path: Path) -> None: ...
