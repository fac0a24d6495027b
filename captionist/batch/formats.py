"""Writes captions as they come: text, JSON, JSON Lines or CSV."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any, TextIO

from tqdm import tqdm

from captionist.errors import printable
from captionist.model.generator import Caption
from captionist.text.cells import as_text

Record = Mapping[str, Any]  # One image's results, with the keys that they have in JSON.

COLUMNS = ("image", "caption", "confidence", "unfamiliar", "doubtful")
UNCAPTIONED: Record = {"caption": "", "confidence": None, "unfamiliar": None, "doubtful": []}


def record_of(caption: Caption, best: int) -> dict[str, Any]:
    """With several captions for each image, the score that ranked them is there too."""
    if best == 1:
        return caption.as_record()
    first, *others = ({**each.as_record(), "score": each.score} for each in (caption, *caption.alternatives))
    return {**first, "alternatives": others}


def kept_columns(headers: Iterable[str]) -> dict[str, str]:
    """The name that each column of an input table has in the results. One that is taken gets `input_` before it."""
    names = {header: header for header in headers}
    taken = {*COLUMNS, "score", "alternatives"}
    for header in names:
        while names[header].casefold() in taken:
            names[header] = f"input_{names[header]}"
        taken.add(names[header].casefold())
    return names


def encoding_of(form: str) -> str:
    return "utf-8-sig" if form == "csv" else "utf-8"  # Excel needs the mark to read UTF-8.


def write_records(records: Iterable[Record], form: str, columns: Sequence[str], file: TextIO) -> None:
    """In text and CSV, which have the given `columns`, each alternative is a row of its own."""
    table = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    if form == "csv":
        csv.writer(file, lineterminator="\n").writerow(map(as_text, columns))
    file.write("[\n" if form == "json" else "")
    held = ""  # The last line of JSON is held back until we know whether a comma follows it.
    for record in records:
        rows = [record, *({**record, **other} for other in record.get("alternatives", ()))]
        # In a terminal, the progress bar is cleared while a result is written.
        with tqdm.external_write_mode(file) if file.isatty() else nullcontext():
            if form == "csv":
                table.writerows([_csv_cell(row.get(column)) for column in columns] for row in rows)
            elif form == "text":
                for row in rows:
                    print(*(_text_cell(column, row.get(column)) for column in columns), sep="\t", file=file)
            else:
                line = json.dumps(record, ensure_ascii=False)
                file.write(f"{line}\n" if form == "jsonl" else held and f"{held},\n")
                held = f" {line}"
            file.flush()
    file.write(f"{held}\n]\n" if form == "json" else "")


def lines_of(record: Record) -> str:
    """The content of an image's own text file."""
    return "".join(f"{each['caption']}\n" for each in (record, *record.get("alternatives", ())))


def _csv_cell(value: Any) -> str | float:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return value
    text = " ".join(value) if isinstance(value, list) else str(value or "")
    return as_text("\n".join(map(printable, text.split("\n"))))


def _text_cell(column: str, value: Any) -> str:
    if not isinstance(value, str | float) and not value:
        return ""
    if isinstance(value, float):
        return f"{value:.2f}" if column == "confidence" else f"{column} {value:.3f}"
    return printable(column if value is True else f"check: {' '.join(value)}" if isinstance(value, list) else value)
