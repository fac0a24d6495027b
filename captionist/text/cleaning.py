"""Cleans captions into words and lemmas.

`cleaned.json` maps each image to a list of `{"words", "lemmas", "target"}`, each a string of tokens
parted by spaces. `words` keep their spelling, `lemmas` pair up with them, and `target` is what the
model learns to write.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import TypedDict

from captionist.compute.threads import progress
from captionist.errors import CaptionistError
from captionist.text.words import COMMA, STOP, fold, split_words

NLTK_LANGUAGES = {
    "ar": "arabic", "da": "danish", "de": "german", "el": "greek", "en": "english", "es": "spanish",
    "fi": "finnish", "fr": "french", "hu": "hungarian", "id": "indonesian", "it": "italian", "nb": "norwegian",
    "nl": "dutch", "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish", "tr": "turkish",
}  # fmt: skip
# Languages that are split into characters here, so that what is meant for words cannot apply.
UNSPACED_LANGUAGES = {
    "zh": "Chinese", "yue": "Cantonese", "ja": "Japanese", "th": "Thai", "lo": "Lao", "km": "Khmer", "my": "Burmese",
}  # fmt: skip

# Some data sets come already split into tokens, as in `a dog 's ball .`
_LOOSE_MARK = re.compile(r" (?=(?:[.,!?;]|'s|n't)(?: |$))")

Lemmatizer = Callable[[Iterable[list[str]]], Iterator[list[str]]]


class Cleaned(TypedDict):
    words: str
    lemmas: str
    target: str


def clean_captions(
    captions: Mapping[str, Sequence[str]], lemmatize: Lemmatizer, stop_words: frozenset[str], learn_lemmas: bool
) -> dict[str, list[Cleaned]]:
    images = [image for image, texts in captions.items() for _ in texts]
    spelt = [" ".join(split_words(text)) for texts in captions.values() for text in texts]
    dropped = stop_words | {STOP, COMMA} if learn_lemmas else stop_words
    cleaned: dict[str, list[Cleaned]] = {image: [] for image in captions}
    rows = zip(images, spelt, lemmatize(map(str.split, spelt)), strict=True)
    for image, text, lemmas in progress(rows, "Cleaning captions", len(images)):
        words = text.split()
        pairs = zip(words, lemmas if learn_lemmas else words, strict=True)
        target = " ".join(token for word, token in pairs if fold(word) not in dropped)
        cleaned[image].append({"words": text, "lemmas": " ".join(lemmas), "target": target})
    return cleaned


def as_written(captions: Mapping[str, Sequence[str]]) -> dict[str, list[Cleaned]]:
    """For a pretrained model, which learns captions with all their capitals and punctuation, and needs no lemmas."""
    return {
        image: [{"words": text, "lemmas": "", "target": _LOOSE_MARK.sub("", text)} for text in texts]
        for image, texts in captions.items()
    }


def lemmatizer(language: str, spacy_model: str | None, needed: bool = False) -> Lemmatizer:
    """spaCy's look-up table, or a trained pipeline. A word that neither knows is its own lemma.

    If lemmas are `needed`, because the model is to learn them, a language that has none is refused.
    """
    if needed:
        _refuse_unspaced(language, "text.lemmas to false")
    import spacy
    from spacy.lookups import load_lookups
    from spacy.tokens import Doc

    if spacy_model:
        try:
            pipeline = spacy.load(spacy_model, exclude=["parser", "ner"])
        except OSError as error:
            raise CaptionistError(
                f"text.spacy_model is {spacy_model!r}, which is not installed. "
                f"Run `python -m spacy download {spacy_model}`, or set it to null."
            ) from error
        assigned = {each for name in pipeline.pipe_names for each in pipeline.get_pipe_meta(name).assigns}
        if needed and "token.lemma" not in assigned and not pipeline.has_pipe("attribute_ruler"):
            raise CaptionistError(f"text.spacy_model is {spacy_model!r}, which gives no lemmas. Name one that does.")
        return lambda captions: (
            [fold("-".join((token.lemma_ or token.text).split())) for token in document]
            for document in pipeline.pipe(Doc(pipeline.vocab, words) for words in captions)
        )

    table = load_lookups(language, ["lemma_lookup"], strict=False).get_table("lemma_lookup", {})
    if needed and not len(table):
        raise CaptionistError(
            f"spaCy has no table of lemmas for the language {language!r}. "
            "Set text.spacy_model to a trained pipeline for it, or text.lemmas to false."
        )

    @cache
    def lemma(word: str) -> str:
        found = table.get(word) or table.get(word.lower()) or word
        return fold("-".join((found if isinstance(found, str) else found[0]).split()))

    return lambda captions: ([lemma(word) for word in words] for words in captions)


def stop_words(source: str, language: str) -> frozenset[str]:
    if source == "none":
        return frozenset()
    _refuse_unspaced(language, "text.stop_words to none")
    try:
        if source == "spacy":
            from spacy.util import get_lang_class

            words = get_lang_class(language).Defaults.stop_words
        else:
            from nltk.corpus import stopwords

            words = stopwords.words(NLTK_LANGUAGES[language])
    except (ImportError, KeyError):
        words = set()
    except LookupError as error:
        raise CaptionistError("NLTK's stop words are missing. Run `python -m nltk.downloader stopwords`.") from error
    if not words:
        raise CaptionistError(f"{source} has no stop words for {language!r}. Set text.stop_words to none.")
    return frozenset(words)


def function_words(language: str) -> frozenset[str]:
    """Words that say nothing about an image: spaCy's stop words, if it has any for the language, without numbers."""
    from spacy.attrs import LIKE_NUM
    from spacy.util import get_lang_class

    try:
        words = stop_words("spacy", language)
    except CaptionistError:
        return frozenset()
    is_number = get_lang_class(language).Defaults.lex_attr_getters.get(LIKE_NUM, str.isdigit)
    return frozenset(word for word in words if not is_number(word))


def _refuse_unspaced(language: str, fix: str) -> None:
    if language in UNSPACED_LANGUAGES:
        raise CaptionistError(
            f"{UNSPACED_LANGUAGES[language]} ({language}) is split into characters, so lemmas and stop words "
            f"cannot apply to it. Set {fix}."
        )


def targets_of(cleaned: Mapping[str, Sequence[Cleaned]], images: Iterable[str]) -> dict[str, list[str]]:
    return {image: [caption["target"] for caption in cleaned[image]] for image in images}
