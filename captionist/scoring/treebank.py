"""The tokens that are scored: lower case, split as the Penn Treebank does, without punctuation.

This follows coco-caption, oddities included, since scores must be comparable with published ones.
Scripts without spaces, which it leaves in one piece, are split into characters.
"""

from functools import lru_cache

import regex

from captionist.text.tidying import UNSPACED, tidy

# These keep their full stop. The second kind do so only with a capital, since they are also ordinary words.
_ABBREVIATIONS = """mr mrs ms dr drs prof sen rep gov gen col lt maj sgt cpl pvt capt adm rev hon pres messrs mme mlle
    jr sr bros esq st ste ave blvd rd mt ft inc co corp ltd plc pty dept univ assn bldg etc vs cf al est ext sq tel
    jan feb mar apr jun jul aug sep sept oct nov dec mon tue tues wed thu thurs fri
    ala ariz calif colo conn ct fla ga ind kan kans ky md mich minn mo mont neb nev okla penn tenn va vt wis wyo"""
_CAPITALISED_ABBREVIATIONS = "Ark Del Ill La Mass Miss Ore Pa Tex Wash"
# Before one of these, a single letter's full stop ends a sentence, and is not that of an initial.
_OPENERS = """A About According Additionally After An As At But Earlier He Her Here However If In It Last Many More Now
    Once One Other Our She Since So Some Such That The Their Then There These They This We What When While Yet You"""


def _either(words: str) -> str:
    return "|".join(words.split())


_ACCENTED = r"&[aeiouAEIOU](?:acute|grave|uml);"
_LETTER = rf"(?:[[\p{{L}}\p{{M}}\p{{Nd}}\u200c\u200d]--{UNSPACED}--[\ufe0f]]|{_ACCENTED})"
_CLITIC = r"(?i:n't|'(?:s|m|d|re|ve|ll))(?!\p{L})"
_TOKEN = regex.compile(
    rf"""{UNSPACED}\p{{M}}*
    | </?[A-Za-z!?][^<>]*> | https?://[^"<>|()]*[^"<>|().!?{{}},-] | \w[\w.+-]*@[\w-]+(?:\.[\w-]+)* | @[A-Za-z_]\w*
    | &\#\d+; | [<>]?[:;=][-o*']?[()DPdpO\\{{@|\[\]](?![A-Za-z])                             # Emoticons
    | {_CLITIC} | (?i: 'n' | 'n(?!\p{{L}}) | '[2-9]0s | 'em | 'till? | 'cause | 't(?=is|was) | y'(?=\p{{L}}) )
    | (?i: c'mon | li'l | e'er | s'mores | ev'ry | nat'l | ol'(?!\p{{L}}) | c\+\+ | [cf]\# )
    | \p{{L}}+? (?=(?i:n't)\b)
    | \p{{L}}+ [aeiouyAEIOUY] (?!{_CLITIC}) '[aeiouA-Z]\p{{L}}*                               # ma'am
    | (?:[A-Za-z]\.){{2,}} (?:-{_LETTER}+)*
    | (?: [A-Za-z] | (?i:{_either(_ABBREVIATIONS)}) | {_either(_CAPITALISED_ABBREVIATIONS)} ) \. (?!\p{{L}})
    | (?i:nos?|figs?|ca|pp) \. (?=\0)
    | [A-Z]+ (?:[&+][A-Z]+)+                                                                # AT&T, but not b&w
    | [-+]? \d* (?:[.,:]\d+)+ (?:-{_LETTER}+)* | (?<!-)[-+]\d+
    | (?:(?i:[old])'(?=\p{{L}}{{2}}))? {_LETTER}+ (?: (?: [-/_] | (?<=\p{{L}})[.!?](?=\p{{L}}) ) {_LETTER}+ )*
    | \#\p{{L}}+ | [?!]{{2,}} | [\p{{S}}\p{{No}}%&\#*@/\\()\[\]{{}}--[`\U00010000-\U0010ffff]]""",
    regex.VERBOSE | regex.VERSION1,
)
_ENTITIES = {"amp": "&", "lt": " < ", "gt": " > ", "quot": '"', "apos": "'", "nbsp": " ", "mdash": " ", "ndash": " "}
_ENTITY = regex.compile(rf"&({'|'.join(_ENTITIES)});", regex.IGNORECASE)
_ENDS_SENTENCE = regex.compile(rf"(?<=(?:^|\s)[A-Za-z])\.(?= (?:{_either(_OPENERS)}) )")
_BEFORE_NUMBER = regex.compile(r"\.(?= \d)")
_BRACKETS = str.maketrans({"(": "-lrb-", ")": "-rrb-"})
_RESPELT = {
    "[": ["-lsb-"], "]": ["-rsb-"], "{": ["-lcb-"], "}": ["-rcb-"], "£": ["#"], "€": ["$"], "¢": ["cents"],
    "½": ["1/2"], "¼": ["1/4"], "¾": ["3/4"],
    "cannot": ["can", "not"], "gonna": ["gon", "na"], "wanna": ["wan", "na"], "gotta": ["got", "ta"],
    "gimme": ["gim", "me"], "lemme": ["lem", "me"],
}  # fmt: skip


def treebank_tokens(text: str) -> list[str]:
    text = tidy(text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: _ENTITIES[entity[1].lower()], text)
    if ". " in text:  # Chunks are split one by one, so a NUL tells one that a number follows it, as in "No. 5".
        text = _BEFORE_NUMBER.sub(".\0", _ENDS_SENTENCE.sub("", text))
    return [token for chunk in text.split() for token in _split(chunk)]


@lru_cache(2**17)
def _split(chunk: str) -> tuple[str, ...]:
    tokens = (token.lower().translate(_BRACKETS) for token in _TOKEN.findall(chunk.replace("’", "'")))
    return tuple(part for token in tokens for part in _RESPELT.get(token, [token]))
