"""The word-level tokenizer, whose vocabulary is built from the training captions.

`tokenizer.json` holds `format`; `words`, in their usual spelling, where a word's id is its index;
`max_words`, the longest caption; `full_stop`, the mark that most captions end with, or nothing; and
`capital`, whether most start with one. Format 1 has no `capital`, and always wrote one.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from captionist.errors import CaptionistError
from captionist.storage.files import read_json, write_json
from captionist.text.lengths import length_limit, length_report
from captionist.text.tokenizer import END, UNKNOWN
from captionist.text.words import COMMA, STOP, fold, join_words, split_words, written_words

FORMAT = 2
SPECIALS = ("<pad>", "<start>", "<end>", "<unk>")
MAX_UNKNOWN_RATE = 0.03  # `min_count: auto` lets at most this share of the text be unknown.


@dataclass(frozen=True)
class WordTokenizer:
    words: list[str]
    max_words: int
    full_stop: str = STOP
    capital: bool = True

    @cached_property
    def ids(self) -> dict[str, int]:
        return {fold(word): index for index, word in enumerate(self.words)}

    @cached_property
    def punctuation(self) -> frozenset[int]:
        return frozenset(self.ids[mark] for mark in (STOP, COMMA) if mark in self.ids)

    @property
    def continuations(self) -> list[int]:
        return []

    def encode_prefix(self, text: str) -> list[int]:
        return [self.ids.get(fold(word), UNKNOWN) for word in split_words(text)]

    def encode(self, target: str) -> list[int]:
        ids = [self.ids.get(word, UNKNOWN) for word in folded(target)]
        return [*ids, END] if len(ids) <= self.max_words else ids[: self.max_words]

    def spell(self, ids: Iterable[int]) -> list[str]:
        return written_words((self.words[index] for index in ids if index != END), self.capital)

    def decode(self, ids: Iterable[int]) -> str:
        return join_words(self.spell(ids), self.full_stop)

    def save(self, path: Path) -> None:
        write_json(path, {"format": FORMAT, **asdict(self)})

    @classmethod
    def load(cls, path: Path) -> "WordTokenizer":
        stored = read_json(path)
        return cls(stored["words"], stored["max_words"], stored["full_stop"], stored.get("capital", True))


def folded(target: str) -> list[str]:
    """A target's words without the last mark, for which the end token stands."""
    words = [fold(word) for word in target.split()]
    return words[:-1] if words and words[-1] in (STOP, COMMA) else words


def build_tokenizer(targets: Sequence[str], min_count: int | str, max_words: int | str) -> WordTokenizer:
    """A vocabulary of the training captions `targets`, commonest words first."""
    counts = Counter(word for target in targets for word in folded(target))
    if not isinstance(min_count, int):
        budget = MAX_UNKNOWN_RATE * counts.total()
        min_count = next(n for n in range(5, 0, -1) if sum(c for c in counts.values() if c < n) <= budget)
    kept = sorted((word for word, count in counts.items() if count >= min_count), key=lambda w: (-counts[w], w))
    if not set(kept) - {STOP, COMMA}:
        raise CaptionistError(
            f"No word occurs {min_count} times in the training captions. Lower text.min_count, or keep stop words."
        )
    max_words = length_limit([len(folded(target)) for target in targets], max_words)
    spellings = _usual_spellings(targets)
    texts = [target.split() for target in targets if target]
    ended = sum(fold(words[-1]) == STOP for words in texts)
    lower_case = sum(words[0].islower() for words in texts)
    return WordTokenizer(
        [*SPECIALS, *(spellings[word] for word in kept)],
        max_words,
        full_stop=spellings[STOP] if 2 * ended >= len(texts) else "",
        capital=2 * lower_case <= len(texts),
    )


def _usual_spellings(targets: Iterable[str]) -> dict[str, str]:
    """Each word's commonest spelling.

    A word that opens a sentence has a capital anyway, so it cannot tell `dog` from `Dog`. It votes for whichever of
    the two is commoner within sentences. If neither occurs there, it votes for the capital only where most words
    have one, as in titles.
    """
    within: dict[str, Counter[str]] = defaultdict(Counter)
    opening: Counter[str] = Counter()
    for target in targets:
        for before, word in pairwise([STOP, *target.split()]):
            if fold(before) == STOP and word == word.capitalize() != word.lower():
                opening[word] += 1
            else:
                within[fold(word)][fold(word) if word in "!?！？;；" else word] += 1
    capitals = sum(
        count * (word[0].isupper() - word[0].islower()) for c in within.values() for word, count in c.items()
    )
    for word, count in opening.items():
        votes = within[fold(word)]
        choices = (word, word.lower()) if capitals > 0 else (word.lower(), word)
        votes[max(choices, key=votes.__getitem__)] += count
    return {word: max(sorted(votes), key=votes.__getitem__) for word, votes in within.items()}


def vocabulary_report(tokenizer: WordTokenizer, train: Sequence[str], val: Sequence[str]) -> dict[str, Any]:
    """Counts that describe the vocabulary. Git tracks this report, so it holds no word of any caption."""

    def unknown(targets: Sequence[str]) -> float:
        words = [word for target in targets for word in folded(target)]
        return round(100 * sum(word not in tokenizer.ids for word in words) / max(1, len(words)), 2)

    return {
        "size": len(tokenizer.words),
        **length_report([len(folded(target)) for target in train], tokenizer.max_words),
        "unknown_percent": {"train": unknown(train), "val": unknown(val)},
    }
