"""Facts about written text on which reading, cleaning and scoring must agree."""

import unicodedata

import regex

# Scripts written without spaces. They are split into single characters, as the field scores them.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"

# Markers that other tools wrap captions in. The plain words "start" and "end" are not among them.
_MARKER = regex.compile(
    r"</?(?:start|end|sos|eos|bos|pad|s)>|\[(?:start|end|cls|sep|pad)\]|\b(?:start|end)seq\b", regex.IGNORECASE
)
_INVISIBLE = regex.compile(r"\x1b\[[\d;]*m|[\p{Cc}\p{Cs}\u200b\ufeff]")


def tidy(text: str) -> str:
    """One line in one Unicode spelling, without markers."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub(" ", text).replace("\xad", ""))
    if "<" in text or "[" in text or "seq" in text.lower():
        text = _MARKER.sub(" ", text)
    return " ".join(text.split())
