"""Matches the rows of all caption files to image files, whatever format they came from."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from captionist.readers.image_names import Fit, ImageIndex, plain_name
from captionist.readers.markup import plain_caption
from captionist.readers.records import Problem, Row, Source
from captionist.readers.split_names import HELD_OUT

MAX_CAPTION = 5000  # Characters. The longest Stanford paragraph has under 2,000.
MAX_MARKUP = 20 * MAX_CAPTION  # A longer cell is not even parsed.

Written = tuple[str, str, str]  # A name, the folder of the file that holds it, and its split.


@dataclass
class Matched:
    captions: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    given: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    training_is_listed: bool = False  # Whether some list, apart from the captions, names the training images.
    files: dict[str, str] = field(default_factory=dict)  # Each image's first caption file.
    groups: dict[str, str] = field(default_factory=dict)
    rows: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))  # Those that have other cells.
    missing: dict[str, Problem] = field(default_factory=dict)  # By the name as it is written.
    mentioned: set[str] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)


def match(sources: Sequence[Source], index: ImageIndex) -> Matched:
    matched = Matched(problems=[problem for source in sources for problem in source.problems])
    homes = [source.home for source in sources]
    rows = [
        (source.name, row, (plain_name(row.image), home, row.split))
        for source, home in zip(sources, homes, strict=True)
        for row in source.rows
    ]
    found = find_all({written for *_, written in rows}, index)
    seen: set[tuple[str, str]] = set()

    def report(kind: str, row: Row, detail: str) -> None:
        matched.problems.append(Problem(kind, row.file, row.line, detail))

    def mark(images: list[str], split: str) -> None:
        """Record a split. If a held-out name could be several images, all of them are held out."""
        if split and (len(images) == 1 or split in HELD_OUT):
            for image in images:
                matched.given[image].add(split)

    for file, row, written in rows:
        mark(images := found[written], row.split)
        if len(images) != 1:
            if images:
                report("ambiguous image", row, f"{written[0]} could be {' or '.join(images[:3])}. Write its folder too")
            else:
                report("missing image", row, written[0] or "the row names none")
            matched.missing.setdefault(written[0], matched.problems[-1])
            continue
        image = images[0]
        matched.mentioned.add(image)
        if row.cells:
            matched.rows[image].append(row)
        caption = plain_caption(row.caption) if len(row.caption) < MAX_MARKUP else row.caption
        if len(caption) > MAX_CAPTION:
            report("long caption", row, f"{len(caption):,} characters for {image}; the limit is {MAX_CAPTION:,}")
        elif not any(map(str.isalnum, caption)):
            report("empty caption", row, image)
        else:
            if (image, caption) in seen:
                report("duplicate caption", row, f"{image} has it already; both are kept")
            matched.captions[image].append(caption)
            seen.add((image, caption))
            matched.files.setdefault(image, file)
            if row.group:
                matched.groups[image] = row.group

    for source, home in zip(sources, homes, strict=True):
        for row in source.listed:
            mark(images := index.find(row.image, home, row.split)[0], row.split)
            matched.training_is_listed |= row.split == "train" and bool(images)
            if len(images) == 1 and row.cells:
                matched.rows[images[0]].append(row)
            if len(images) != 1 and plain_name(row.image) not in matched.missing:
                report("ambiguous image" if images else "missing image", row, row.image)
    return matched


def find_all(names: set[Written], index: ImageIndex) -> dict[Written, list[str]]:
    """Find the image for each name.

    A loose match is dropped if another name fits the same file, so that `cats/1.jpg` is never taken for
    `dogs/1.jpg`.
    """
    found = {written: index.find(*written) for written in names}
    claims: dict[str, dict[str, Fit]] = defaultdict(dict)
    for (name, home, _), (images, fit) in found.items():
        if len(images) == 1:
            claims[images[0]][posixpath.dirname(posixpath.join(home, name))] = fit

    def yields(images: list[str], fit: Fit) -> bool:
        rivals = claims[images[0]].values() if len(images) == 1 else ()
        return len(rivals) > 1 and (fit == Fit.MOVED or fit > min(rivals))

    return {written: [] if yields(images, fit) else images for written, (images, fit) in found.items()}
