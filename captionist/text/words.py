"""Splits a caption into the words that a model learns, and joins words back into sentences."""

from collections.abc import Iterable

import regex

from captionist.core.writing import UNSPACED, tidy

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
    words: list[str] = []
    for word in _WORD.findall(_LOOSE_CLITIC.sub("", tidy(caption).replace("’", "'"))):
        if word not in _MARKS or (words and words[-1] not in _MARKS):
            words.append(word)
    return words


def fold(word: str) -> str:
    """The form that all spellings of a word share."""
    return _MARKS.get(word) or word.lower()


def join_words(words: Iterable[str], full_stop: str = STOP) -> str:
    """Sentences with capitals and a full stop. `iPhone` stays as it is."""
    written: list[str] = []
    for word in words:
        opens = not written or fold(written[-1]) == STOP
        if word not in _MARKS or (written and written[-1] not in _MARKS):
            written.append(word[0].upper() + word[1:] if opens and word.islower() else word)
    if written and written[-1] in _MARKS:
        written.pop()
    text = _TIGHT.sub("", " ".join(written))
    return text if not text or text.endswith(full_stop) else text + full_stop
