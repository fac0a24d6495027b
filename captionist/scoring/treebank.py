"""The tokens that are scored: lower case, split as the Penn Treebank does, without punctuation.

This follows coco-caption, oddities included, since scores must be comparable with published ones.
Scripts without spaces, which it leaves in one piece, are split into characters.
"""

from functools import lru_cache

import regex

from captionist.core.writing import UNSPACED, tidy

_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--{UNSPACED}]"
_CLITIC = r"(?:n't|'(?:s|m|d|re|ve|ll))(?!\p{L})"
_TOKEN = regex.compile(
    rf"""{UNSPACED}\p{{M}}*
    | {_CLITIC} | 'n'? (?!\p{{L}}) | '\d0s
    | (?:[a-z]\.){{2,}} | (?:mrs?|ms|dr|st|jr|sr|mt|etc|vs|inc|co|ave|blvd|ft)\.
    | \p{{L}}+? (?=n't\b)
    | \d* (?:[.,:]\d+)+ (?:-{_LETTER}+)*
    | (?:[old]'(?=\p{{L}}{{2}}))? {_LETTER}+ (?: (?: [-/_] | (?<=\p{{L}})[.!?&](?=\p{{L}}) ) {_LETTER}+ )*
    | \#\p{{L}}+ | [?!]{{2,}} | [\p{{S}}%&\#*@/()\[\]{{}}--[`]]""",
    regex.VERBOSE | regex.VERSION1,
)
_RESPELT = {
    "(": ["-lrb-"], ")": ["-rrb-"], "[": ["-lsb-"], "]": ["-rsb-"], "{": ["-lcb-"], "}": ["-rcb-"], "`": [],
    "cannot": ["can", "not"], "gonna": ["gon", "na"], "wanna": ["wan", "na"], "gotta": ["got", "ta"],
}  # fmt: skip


def treebank_tokens(text: str) -> list[str]:
    return [token for chunk in tidy(text).lower().split() for token in _split(chunk)]


@lru_cache(2**17)
def _split(chunk: str) -> tuple[str, ...]:
    return tuple(part for token in _TOKEN.findall(chunk.replace("’", "'")) for part in _RESPELT.get(token, [token]))
