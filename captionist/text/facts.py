"""Facts: what is known of an image beforehand, such as its brand, and how a model is told them.

A pretrained model reads them in its prompt. A decoder that is trained from scratch gets them as further features,
and writes a slot word, such as `{BRAND}`, that is filled in afterwards.

`facts.json` holds `format`; `names`; and `common`, each fact's values that several training images have.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import regex

from captionist.errors import CaptionistError
from captionist.storage.files import read_json, write_json
from captionist.text.subwords import SubwordTokenizer
from captionist.text.tidying import UNSPACED, tidy
from captionist.text.tokenizer import Tokenizer
from captionist.text.vocabulary import WordTokenizer
from captionist.text.words import fold, split_words

FORMAT = 1
MAX_VALUE = 200  # Characters.
COMMON, MOST_COMMON = 5, 200  # A value gets a feature of its own if this many images have it, up to so many values.
HIDDEN = 7  # One training image in so many has each fact hidden, so that the model also learns to do without.
NO_TOKEN = -1  # Pads the prompts of a batch to one length.

Facts = Mapping[str, str]  # One image's, by name.

_WORD_PART = rf"[[\p{{L}}\p{{N}}]--{UNSPACED}]"


def pattern_of(value: str) -> "regex.Pattern[str]":
    """Finds a value as whole words, in any letter case."""
    return regex.compile(rf"(?V1i)(?<!{_WORD_PART}){regex.escape(value)}(?!{_WORD_PART})")


def slot_word(name: str) -> str:
    return "{" + "_".join(name.upper().split()) + "}"


def facts_to_learn(facts: Mapping[str, Facts], training: Iterable[str]) -> dict[str, Facts]:
    """The facts as training sees them, with some of the training images' hidden."""
    return {**facts} | {
        image: {
            name: value for name, value in facts[image].items() if zlib.crc32(ascii((image, name)).encode()) % HIDDEN
        }
        for image in training
        if image in facts
    }


def with_slots(target: str, facts: Facts) -> str:
    """A caption, which is split into words, with slot words in place of its facts' values."""
    for name, value in sorted(facts.items(), key=lambda fact: -len(fact[1])):
        if words := " ".join(split_words(value)):
            slot = slot_word(name)
            target = regex.sub(rf"(?i)(?<!\S){regex.escape(words)}(?!\S)", lambda _, slot=slot: slot, target)
    return target


def filled(text: str, facts: Facts) -> str:
    """A caption with the values in its slots, and with each value spelt as it was given."""
    for value in facts.values():
        text = pattern_of(value).sub(value.replace("\\", r"\\"), text)
    values = {slot_word(name): value for name, value in facts.items()}
    slots = rf"(?:(?<={UNSPACED}) )?({'|'.join(map(regex.escape, values))})(?: (?={UNSPACED}))?"
    return regex.sub(slots, lambda found: values[found[1]], text) if values else text


@dataclass(frozen=True)
class FactEncoder:
    names: list[str]
    common: dict[str, list[str]]

    @classmethod
    def fit(cls, names: list[str], training: Sequence[Facts]) -> "FactEncoder":
        counts = {name: Counter(facts[name].casefold() for facts in training if name in facts) for name in names}
        common = {
            name: sorted(value for value, count in counts[name].most_common(MOST_COMMON) if count >= COMMON)
            for name in names
        }
        return cls(names, common)

    def checked(self, given: Mapping[str, object]) -> dict[str, str]:
        """A user's facts under the model's own names, without those that are empty."""
        names, facts = {name.casefold(): name for name in self.names}, {}
        for name, cell in given.items():
            if name.casefold() not in names:
                known = f"Its facts are: {', '.join(self.names)}" if self.names else "Train it with data.facts"
                raise CaptionistError(f"The model does not know the fact {name!r}. {known}.")
            text = "" if cell is None or cell != cell else str(cell)  # Only NaN differs from itself.
            if len(text) > MAX_VALUE:
                raise CaptionistError(f"The fact {name!r} is over the limit of {MAX_VALUE} characters.")
            if value := tidy(text):
                facts[names[name.casefold()]] = value
        return facts

    def extend(self, features: list[np.ndarray], facts: Sequence[Facts], tokenizer: Tokenizer) -> list[np.ndarray]:
        """A batch's features together with its facts, in the form that the tokenizer's kind of model takes."""
        if not self.names:
            return features
        if isinstance(tokenizer, SubwordTokenizer):
            texts = ("".join(f"{name}: {own[name]}\n" for name in self.names if name in own) for own in facts)
            prompts = [*map(tokenizer.ids_of, texts)]
            longest = max(map(len, prompts))
            return [*features, np.array([ids + [NO_TOKEN] * (longest - len(ids)) for ids in prompts], np.int32)]
        flags = np.array([self._flags(own) for own in facts], np.float16)
        spread = [flags if array.ndim == 2 else flags[:, None].repeat(array.shape[1], axis=1) for array in features]
        return [np.concatenate(pair, axis=-1) for pair in zip(features, spread, strict=True)]

    def _flags(self, facts: Facts) -> list[bool]:
        """For each fact, whether it is known, and whether it has each of its common values."""
        values = {name: facts.get(name, "").casefold() for name in self.names}
        return [flag for name, value in values.items() for flag in (bool(value), *map(value.__eq__, self.common[name]))]

    def save(self, path: Path) -> None:
        write_json(path, {"format": FORMAT, **asdict(self)})

    @classmethod
    def load(cls, path: Path) -> "FactEncoder":
        """A model that was trained without facts has no such file."""
        stored = read_json(path) if path.exists() else {"names": [], "common": {}}
        return cls(stored["names"], stored["common"])


def slot_tokens(names: Sequence[str], tokenizer: Tokenizer) -> dict[str, int]:
    """The id of each fact's slot word, where the tokenizer has one."""
    ids = tokenizer.ids if isinstance(tokenizer, WordTokenizer) else {}
    return {name: ids[word] for name in names if (word := fold(slot_word(name))) in ids}
