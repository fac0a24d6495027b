"""Captions as a download, in the formats that `captionist caption -o` writes."""

import io
import zipfile
from collections.abc import Sequence
from pathlib import Path

from starlette.responses import Response

from captionist.batch.formats import Record, encoding_of, lines_of, write_records
from captionist.batch.targets import mirrored
from captionist.errors import CaptionistError

SUFFIXES = {"csv": "csv", "json": "json", "jsonl": "jsonl", "text": "txt", "txt": "zip"}


def download(records: Sequence[Record], form: str, columns: Sequence[str]) -> Response:
    if form not in SUFFIXES:
        raise CaptionistError(f"The format must be one of: {', '.join(SUFFIXES)}.")
    if form == "txt":
        names = mirrored([Path(record["image"]) for record in records], [Path()], Path(), ".txt")
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for record in records:
                archive.writestr(names[Path(record["image"])].as_posix(), lines_of(record))
        content = packed.getvalue()
    else:
        write_records(records, form, columns, text := io.StringIO())
        content = text.getvalue().encode(encoding_of(form), "backslashreplace")
    headers = {"Content-Disposition": f'attachment; filename="captions.{SUFFIXES[form]}"'}
    return Response(content, media_type="application/octet-stream", headers=headers)
