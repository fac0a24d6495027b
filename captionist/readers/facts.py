"""Takes each image's facts, such as its brand or its place, from the other cells of its rows."""

from collections import Counter
from collections.abc import Mapping, Sequence

from captionist.errors import CaptionistError
from captionist.readers.records import Problem, Row
from captionist.readers.tables.headings import heading
from captionist.text.cells import is_error
from captionist.text.facts import MAX_VALUE, pattern_of
from captionist.text.tidying import tidy

SAMPLE = 500  # Images that are enough to judge a column.
OFTEN = 0.3  # A column is suggested if its value is in the captions of this share of the images.

Rows = Mapping[str, Sequence[Row]]  # By image.


def read_facts(rows: Rows, names: Sequence[str]) -> tuple[dict[str, dict[str, str]], list[Problem]]:
    """The facts that each image has. An empty cell is no fact, and nor is one that the image's rows disagree on."""
    headers = (
        dict.fromkeys(header for own in rows.values() for row in own for header in row.cells or ()) if names else {}
    )
    if absent := [name for name in names if heading(name) not in map(heading, headers)]:
        raise CaptionistError(
            f"The fact {absent[0]!r} needs a column of that name in a table that names the images. "
            f"The columns beside the images and captions are: {', '.join(headers) or 'none'}."
        )
    facts: dict[str, dict[str, str]] = {}
    problems = []
    for name in names:
        columns = [header for header in headers if heading(header) == heading(name)]
        for image, own in rows.items():
            cells = [(tidy((row.cells or {}).get(column, "")), row) for row in own for column in columns]
            values = {value.casefold(): (value, row) for value, row in reversed(cells) if value and not is_error(value)}
            if not values:
                continue
            value, row = values.popitem()[1]
            if values:
                problems.append(Problem("unused fact", row.file, row.line, f"{image} has more than one {name}"))
            elif len(value) > MAX_VALUE:
                detail = f"the {name} of {image} is over the limit of {MAX_VALUE} characters"
                problems.append(Problem("unused fact", row.file, row.line, detail))
            else:
                facts.setdefault(image, {})[name] = value
    return facts, problems


def with_corrected_cells(rows: Rows, corrections: Rows) -> Rows:
    """A correction's cell replaces the image's own cell in that column, unless it is empty."""
    merged = dict(rows)
    for image, own in corrections.items():
        filled = {heading(name) for row in own for name, cell in (row.cells or {}).items() if cell}
        kept = [
            row._replace(cells={name: cell for name, cell in (row.cells or {}).items() if heading(name) not in filled})
            for row in rows.get(image, ())
        ]
        merged[image] = [*kept, *own]
    return merged


def suggest_facts(rows: Rows, captions: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """The columns whose values often occur in the captions, each with the per cent of images in which they do."""
    images = sorted(captions)[:: len(captions) // SAMPLE + 1]
    counts = Counter(
        header
        for image in images
        for header, value in ((rows[image][0].cells or {}) if image in rows else {}).items()
        if any(map(str.isalnum, value)) and len(value) <= MAX_VALUE
        if any(len(value) < len(text) and pattern_of(tidy(value)).search(text) for text in captions[image])
    )
    return {name: 100 * count // len(images) for name, count in counts.most_common() if count >= OFTEN * len(images)}
