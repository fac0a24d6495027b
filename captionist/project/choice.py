"""Chooses between the two kinds of model for a data set. `docs/recipes.md` has the measurements behind the rule."""

import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from captionist.dataset.contents import read_contents
from captionist.errors import CaptionistError
from captionist.readers.records import Hints
from captionist.scoring.treebank import treebank_tokens
from captionist.splits.given import given_splits
from captionist.text.cleaning import NLTK_LANGUAGES, stop_words

# Fine-tuning on more would take a laptop hours, and an LSTM would be close behind.
MOST_IMAGES, MOST_CAPTIONS = 5000, 10_000
FORMULAIC = 0.2  # Descriptions of everyday photos have half this share of recurring phrases, and product titles more.
DRAWS = 50  # The number of samples in which recurring phrases are counted.
PHRASES, FEWEST_CAPTIONS = 500, 10  # A sample is full when it has at least this many of each.
SAMPLE = 500  # Captions that are enough to tell their language.


class Choice(NamedTuple):
    recipe: str
    reason: str


def choose_recipe(captions: Sequence[Sequence[str]] | None, language: str) -> Choice:
    """`captions` is what `training_captions` returns."""
    if language != "en":
        return Choice("default", "the pretrained model knows only English")
    if captions is None:
        return Choice("default", "the captions cannot be read yet; `captionist check` on their folder says why")
    if not captions:
        return Choice("pretrained", "it learns from the fewest captions")
    count = sum(map(len, captions))
    if len(captions) > MOST_IMAGES or count > MOST_CAPTIONS:
        return Choice("default", f"{count:,} captions are enough to train an LSTM, which is much quicker")
    if recurring_share(captions) >= FORMULAIC:
        return Choice("default", "these captions repeat a few patterns, which an LSTM learns better")
    if not looks_english([texts[0] for texts in captions[:: len(captions) // SAMPLE + 1]]):
        return Choice("default", "the captions do not look English, which is all that the pretrained model knows")
    return Choice("pretrained", f"{count:,} varied captions are too few to teach an LSTM the language")


def training_captions(data: Path) -> list[list[str]] | None:
    """The captions of each image that is not held out. It is None if they cannot be read with the default params."""
    try:
        contents = read_contents(data, Hints())
        given, _ = given_splits(contents.matched, contents.index.paths, Hints())
    except CaptionistError:
        return None
    captions = sorted(contents.matched.captions.items())
    training = [texts for image, texts in captions if not given or given.get(image) == {"train"}]
    return training if training or (contents.no_captions and contents.index.paths) else None


def recurring_share(captions: Sequence[Sequence[str]]) -> float:
    """How formulaic captions are: the share of a sample's three-word phrases that occur in several of its captions.

    In a larger sample more phrases would recur, so its size is fixed. It takes one caption from each image.
    """
    draw, shares = random.Random(0), []
    for _ in range(DRAWS):
        sample: list[list[tuple[str, ...]]] = []
        for texts in draw.sample(captions, min(len(captions), PHRASES)):
            words = ["", *treebank_tokens(draw.choice(texts)), ""]  # A caption's start and end count as words.
            sample.append(list(zip(words, words[1:], words[2:], strict=False)))
            if sum(map(len, sample)) >= PHRASES and len(sample) >= FEWEST_CAPTIONS:
                break
        holders = Counter(phrase for own in sample for phrase in set(own))
        shares.append(fmean([holders[phrase] > 1 for own in sample for phrase in own] or [0]))
    return fmean(shares)


def looks_english(captions: Sequence[str]) -> bool:
    """False if most words are in another script, or if another language's stop words are much commoner."""
    words = [word for caption in captions for word in treebank_tokens(caption)]
    if 2 * sum(word.isascii() for word in words) < len(words):
        return False

    def stop_word_share(language: str) -> float:
        known = stop_words("spacy", language)
        return sum(word in known for word in words) / max(1, len(words))

    return max(map(stop_word_share, NLTK_LANGUAGES)) < stop_word_share("en") + 0.1
