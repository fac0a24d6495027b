"""The column names that people use."""

import re
import unicodedata

IMAGE = re.compile(
    r"(?:product)?(image|img|photo|picture|pic|file|bild|datei)s?(file)?(name|path|id|url|src)?s?\d*|path|name|id|url"
)
CAPTION = re.compile(
    r"(?:image|img|photo)?(caption|text|report|sentence|description|desc|paragraph|comment|alttext|alt|prompt|reference|raw"
    r"|beschreibung|bildunterschrift)s?(?:text)?\d*"
)
PROMPT = re.compile(r"prompt|question|instruction|query|prefix|input|user")
ANSWER = re.compile(r"(answer|response|output|completion|suffix|assistant|target)s?")
FLAG = re.compile(r"(is|was)?(rejected|precanned|canned|cancell?ed|spam|deleted|invalid)")  # On a caption not to use.
SPLIT = re.compile(r"split|set|subset|partition|datasplit")
SURELY_SPLIT = ("split", "partition", "datasplit")  # A "set" may also be a set of toys.
VAGUE = ("name", "id", "url")  # These count as image columns only if no better column is there.


def heading(cell: object) -> str:
    """`Image name ` and `image_name` are one heading."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", str(cell)).casefold())


def is_known(cell: object) -> bool:
    return any(pattern.fullmatch(heading(cell)) for pattern in (IMAGE, CAPTION, SPLIT))
