"""The column names that people use."""

import re

IMAGE = re.compile(r"(image|img|photo|picture|pic|file|bild|datei)s?(file)?(name|path|id|url)?|path|name|id|url")
CAPTION = re.compile(
    r"(?:image|img|photo)?(caption|text|sentence|description|desc|paragraph|comment|alttext|alt|prompt|reference|raw"
    r"|beschreibung|bildunterschrift)s?(?:text)?\d*"
)
SPLIT = re.compile(r"split|set|subset|partition|datasplit")
SURELY_SPLIT = ("split", "partition", "datasplit")  # A "set" may also be a set of toys.
VAGUE = ("name", "id", "url")  # These count as image columns only if no better column is there.


def heading(cell: object) -> str:
    """`Image name ` and `image_name` are one heading."""
    return re.sub(r"[\W_]+", "", str(cell).casefold())


def is_known(cell: object) -> bool:
    return any(pattern.fullmatch(heading(cell)) for pattern in (IMAGE, CAPTION, SPLIT))
