"""Writes captions as they come: text, JSON, JSON Lines or CSV."""

import csv
import json
from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any, TextIO

from tqdm import tqdm

from captionist.core.errors import printable
from captionist.model.writer import Caption

Result = tuple[str, Caption]


def write_results(results: Iterable[Result], form: str, best: int, file: TextIO) -> None:
    file.write({"csv": "image,caption,confidence\n", "json": "[\n"}.get(form, ""))
    held = ""  # JSON's last line, until it is known whether a comma follows.
    for image, caption in results:
        ranked = (caption, *caption.alternatives)
        with tqdm.external_write_mode(file) if file.isatty() else nullcontext():  # Step around the progress bar.
            if form == "csv":
                table = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
                table.writerows((_as_text(image), _as_text(each.text), each.confidence) for each in ranked)
            elif form == "text":
                file.writelines(f"{printable(image)}\t{printable(c.text)}\t{c.confidence:.2f}\n" for c in ranked)
            else:
                line = json.dumps({"image": image, **_fields(caption, best)}, ensure_ascii=False)
                file.write(f"{line}\n" if form == "jsonl" else held and f"{held},\n")
                held = f" {line}"
            file.flush()
    file.write(f"{held}\n]\n" if form == "json" else "")


def _fields(caption: Caption, best: int = 1) -> dict[str, Any]:
    others = {"alternatives": [_fields(each) for each in caption.alternatives]} if best > 1 else {}
    return {"caption": caption.text, "confidence": caption.confidence, **others}


def _as_text(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    return printable(f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell)
