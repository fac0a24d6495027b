"""Splits a caption into the words that a model learns, and joins words back into sentences."""

from collections.abc import Iterable

import regex

from captionist.text.tidying import UNSPACED, tidy

STOP, COMMA = ".", ","
_MARKS = {**dict.fromkeys(".!?。！？।۔", STOP), **dict.fromkeys(",;，、；،", COMMA)}

_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--{UNSPACED}--[\ufe0f]]"
_WORD = regex.compile(
    rf"""{UNSPACED}\p{{M}}*
    | (?:\p{{L}}\.){{2,}} | (?:Mrs?|Ms|Dr|St)\.                       # U.S. ends no sentence
    | [\p{{Sc}}\#]? (?=[\p{{L}}\p{{N}}]) {_LETTER}+
      (?: (?: [-'/&_°] | (?<=\d)[.,:](?=\d) | \.(?=(?:com|org|net)\b) ) {_LETTER}+ )*    # USB-C, Levi's, 3.5mm
      (?: [%°\p{{Sc}}] | \++ )?
    | [{"".join(_MARKS)}&%\p{{Sc}}]""",
    regex.VERBOSE | regex.VERSION1,
)
_LOOSE_CLITIC = regex.compile(r" (?=(?:'s|n't)\b)")  # Some data sets come already split: `dog 's`.
_TIGHT = regex.compile(rf" (?=[{''.join(_MARKS)}])|(?<={UNSPACED}\p{{M}}*|[。，、！？；]) (?={UNSPACED})")


def split_words(caption: str) -> list[str]:
    """The words as they are spelt, with the marks that end clauses and sentences."""
    return _without_stray_marks(_WORD.findall(_LOOSE_CLITIC.sub("", tidy(caption).replace("’", "'"))))


def fold(word: str) -> str:
    """The form that all spellings of a word share."""
    return _MARKS.get(word) or word.lower()


def written_words(words: Iterable[str], capital: bool = True) -> list[str]:
    """The words with a capital at the start of each sentence, if `capital`. `iPhone` stays as it is."""
    written: list[str] = []
    opens, after_word = True, False
    for word in words:
        written.append(word[0].upper() + word[1:] if capital and opens and word.islower() else word)
        if word not in _MARKS or after_word:  # A stray mark is dropped later, so it ends no sentence.
            opens = fold(word) == STOP
        after_word = word not in _MARKS
    return written


def join_words(words: Iterable[str], full_stop: str = STOP) -> str:
    """One text that ends with `full_stop`, which may be empty. Stray marks are dropped."""
    kept = _without_stray_marks(words)
    if kept and kept[-1] in _MARKS:
        kept.pop()
    text = _TIGHT.sub("", " ".join(kept))
    return text if not text or text.endswith(full_stop) else text + full_stop


def _without_stray_marks(words: Iterable[str]) -> list[str]:
    """Drop each punctuation mark that does not follow a word."""
    kept: list[str] = []
    for word in words:
        if word not in _MARKS or (kept and kept[-1] not in _MARKS):
            kept.append(word)
    return kept
