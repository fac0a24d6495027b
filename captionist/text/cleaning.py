"""Cleans captions into words and lemmas.

`cleaned.json` maps each image to a list of `{"words", "lemmas", "target"}`, each a string of tokens
parted by spaces. `words` keep their spelling, `lemmas` pair up with them, and `target` is what the
model learns to write.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import TypedDict

from captionist.core.errors import CaptionistError
from captionist.core.parallel import progress
from captionist.text.words import COMMA, STOP, fold, split_words

NLTK_LANGUAGES = {
    "ar": "arabic", "da": "danish", "de": "german", "el": "greek", "en": "english", "es": "spanish",
    "fi": "finnish", "fr": "french", "hu": "hungarian", "id": "indonesian", "it": "italian", "nb": "norwegian",
    "nl": "dutch", "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish", "tr": "turkish",
    "zh": "chinese",
}  # fmt: skip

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


def lemmatizer(language: str, spacy_model: str | None) -> Lemmatizer:
    """spaCy's look-up table, or a trained pipeline. A word that neither knows is its own lemma."""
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
        return lambda captions: (
            [fold("-".join((token.lemma_ or token.text).split())) for token in document]
            for document in pipeline.pipe(Doc(pipeline.vocab, words) for words in captions)
        )

    table = load_lookups(language, ["lemma_lookup"], strict=False).get_table("lemma_lookup", {})

    @cache
    def lemma(word: str) -> str:
        found = table.get(word) or table.get(word.lower()) or word
        return fold("-".join((found if isinstance(found, str) else found[0]).split()))

    return lambda captions: ([lemma(word) for word in words] for words in captions)


def stop_words(source: str, language: str) -> frozenset[str]:
    if source == "none":
        return frozenset()
    try:
        if source == "spacy":
            from spacy.util import get_lang_class

            return frozenset(get_lang_class(language).Defaults.stop_words)
        from nltk.corpus import stopwords

        return frozenset(stopwords.words(NLTK_LANGUAGES[language]))
    except (ImportError, KeyError) as error:
        raise CaptionistError(f"{source} has no stop words for {language!r}. Set text.stop_words to none.") from error
    except LookupError as error:
        raise CaptionistError("NLTK's stop words are missing. Run `python -m nltk.downloader stopwords`.") from error


def targets_of(cleaned: Mapping[str, Sequence[Cleaned]], images: Iterable[str]) -> dict[str, list[str]]:
    return {image: [caption["target"] for caption in cleaned[image]] for image in images}
