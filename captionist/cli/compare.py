"""`captionist compare`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from captionist.cli.output import show, show_json
from captionist.project.comparison import compare
from captionist.scoring.scores import NAMES

VERDICTS = {True: "more than sampling noise", False: "within sampling noise", None: "too few images to tell"}


def compare_runs(first: str, second: str, references: Path | None, as_json: bool) -> None:
    result = compare(first, second, references)
    if as_json:
        show_json(result)
    else:
        show(*_lines(first, second, result))


def _lines(first: str, second: str, result: dict[str, Any]) -> Iterator[str]:
    yield from (f"A: {first}", f"B: {second}")
    if result["params"]:
        yield from ("", "Params that differ", *(f"  {change}" for change in result["params"]))
    for split, found in result["splits"].items():
        yield from ("", f"{split}: {found['images']:,} images")
        if found["only_first"] or found["only_second"]:
            alone = "{only_first:,} are in A alone, {only_second:,} in B alone".format(**found)
            yield f"  The sets differ, so only shared images count: {alone}."
        if found["changed_references"]:
            yield f"  The references of {found['changed_references']:,} images differ. Both are scored against one set."
        yield f"  {'':8}{'A':>7}{'B':>7}{'B - A':>8}   95% interval"
        for name, row in found["scores"].items():
            interval = "{:+.1f} to {:+.1f}".format(*row["interval"])
            figures = f"{row['first']:7.1f}{row['second']:7.1f}{row['difference']:+8.1f}"
            yield f"  {NAMES[name]:8}{figures}   {interval:18}{VERDICTS[row['beyond_noise']]}"
    split, found = next(iter(result["splits"].items()))
    if found["most_changed"]:
        yield from ("", f"Changed most ({split})")
    for row in found["most_changed"]:
        yield from (f"  {row['image']}: CIDEr {row['cider']:+.0f}", f"    A: {row['first']}", f"    B: {row['second']}")
    yield from ("", "The intervals cover the choice of images, not the training seed.")
