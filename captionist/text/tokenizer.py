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

    @property
    def continuations(self) -> list[int]:
        """The ids that carry on the word before them."""

    def encode(self, target: str) -> list[int]:
        """The ids, ending with the end token. A caption that had to be cut gets no end token."""

    def encode_prefix(self, text: str) -> list[int]:
        """The ids with which a caption starts if it starts with a user's text."""

    def decode(self, ids: Iterable[int]) -> str: ...

    def spell(self, ids: Iterable[int]) -> list[str]:
        """The words as they stand in the decoded caption."""

    def save(self, path: Path) -> None: ...
