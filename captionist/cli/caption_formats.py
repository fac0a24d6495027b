"""Writes captions as they come: text, JSON, JSON Lines or CSV."""

import csv
import json
from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any, TextIO

from tqdm import tqdm

from captionist.errors import printable
from captionist.model.generator import Caption

Result = tuple[str, Caption]


def write_results(results: Iterable[Result], form: str, best: int, file: TextIO) -> None:
    """With several captions for each image, the score that ranked them is written too."""
    header = "image,caption,confidence,score\n" if best > 1 else "image,caption,confidence\n"
    file.write({"csv": header, "json": "[\n"}.get(form, ""))
    held = ""  # The last line of JSON is held back until we know whether a comma follows it.
    for image, caption in results:
        rows = [
            (each.text, [each.confidence, each.score] if best > 1 else [each.confidence])
            for each in (caption, *caption.alternatives)
        ]
        # In a terminal, the progress bar is cleared while a result is written.
        with tqdm.external_write_mode(file) if file.isatty() else nullcontext():
            if form == "csv":
                table = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
                table.writerows((_as_text(image), _as_text(text), *numbers) for text, numbers in rows)
            elif form == "text":
                for text, (confidence, *score) in rows:
                    cells = [printable(image), printable(text), f"{confidence:.2f}", *map("score {:.3f}".format, score)]
                    print(*cells, sep="\t", file=file)
            else:
                line = json.dumps({"image": image, **_fields(caption, best)}, ensure_ascii=False)
                file.write(f"{line}\n" if form == "jsonl" else held and f"{held},\n")
                held = f" {line}"
            file.flush()
    file.write(f"{held}\n]\n" if form == "json" else "")


def _fields(caption: Caption, best: int) -> dict[str, Any]:
    if best == 1:
        return {"caption": caption.text, "confidence": caption.confidence}
    first, *others = ({**_fields(each, 1), "score": each.score} for each in (caption, *caption.alternatives))
    return {**first, "alternatives": others}


def _as_text(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    return printable(f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell)
