"""A pretrained language model's own tokenizer, whose tokens are parts of words.

`tokenizer.json` holds `format`; `max_words`, the most tokens in a caption; and `subwords`, the checkpoint's tokenizer
as the `tokenizers` library stores it.
"""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import tokenizers

from captionist.storage.files import write_json
from captionist.text.lengths import length_limit, length_report
from captionist.text.tidying import tidy
from captionist.text.tokenizer import END

FORMAT = 1
UNTUNED_LENGTH = 60  # The most tokens in a caption, where there are no training captions to tell.


class SubwordTokenizer:
    """Ids are the checkpoint's own. Our four special ids are special tokens there too, which no text ever gets."""

    def __init__(self, subwords: dict[str, Any], max_words: int = UNTUNED_LENGTH) -> None:
        self.max_words, self._stored = max_words, subwords
        self._subwords = tokenizers.Tokenizer.from_str(json.dumps(subwords)).compile()
        self.size: int = self._subwords.get_vocab_size()
        self.special_ids: dict[str, int] = {each["content"]: each["id"] for each in subwords["added_tokens"]}

    @cached_property
    def texts(self) -> list[str]:
        """The text of each token. That of a special token is empty."""
        return [self._subwords.decode([index]) for index in range(self.size)]

    @cached_property
    def punctuation(self) -> frozenset[int]:
        return frozenset(index for index, text in enumerate(self.texts) if text and not any(map(str.isalnum, text)))

    @cached_property
    def continuations(self) -> list[int]:
        return [index for index, text in enumerate(self.texts) if text[:1].isalnum()]

    def encode_prefix(self, text: str) -> list[int]:
        return self.ids_of(f" {text}")

    def ids_of(self, text: str) -> list[int]:
        """A text that spells out a special token is only text."""
        return list(self._subwords.encode(text, add_special_tokens=False, encode_special_tokens=True).ids)

    def encode(self, target: str) -> list[int]:
        ids = self.ids_of(f" {target}")  # The model's answers start with a space.
        return [*ids, END] if len(ids) <= self.max_words else ids[: self.max_words]

    def decode(self, ids: Iterable[int]) -> str:
        return tidy(self._subwords.decode(list(ids)).replace("\ufffd", ""))  # That stands for a part of a character.

    def spell(self, ids: Iterable[int]) -> list[str]:
        return self.decode(ids).split()

    def save(self, path: Path) -> None:
        write_json(path, {"format": FORMAT, "max_words": self.max_words, "subwords": self._stored}, indent=None)


def fit_length(tokenizer: SubwordTokenizer, targets: Sequence[str], max_words: int | str) -> dict[str, Any]:
    """Set the tokenizer's limit to suit the training captions, and return the same counts as for a vocabulary."""
    lengths = [len(tokenizer.ids_of(f" {target}")) for target in targets]
    tokenizer.max_words = length_limit(lengths, max_words)
    unknown = {"train": 0.0, "val": 0.0}  # Any text can be spelt with subwords.
    return {"size": tokenizer.size, **length_report(lengths, tokenizer.max_words), "unknown_percent": unknown}
