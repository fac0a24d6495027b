"""Flattens a record of a labelling or training tool into the cells of one row."""

import re
from collections import defaultdict
from typing import Any

from captionist.readers.image_names import has_image_suffix
from captionist.readers.tables.headings import CAPTION, heading

ASKERS, ANSWERERS = ("human", "user"), ("gpt", "assistant", "model", "bot")
_IMAGE_MARK = re.compile(r"<image(?:_\d+)?>|(?:Picture \d+: )?<img>(.*?)</img>")


def flattened(record: dict[str, Any]) -> dict[str, Any]:
    if isinstance(record.get("data"), dict) and isinstance(record.get("annotations", record.get("completions")), list):
        return _label_studio(record)
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, list) and value and isinstance(value[0], dict) and _speaker(value[0]):
            flat = _conversation(value) | flat
        elif isinstance(value, dict) and key in ("data", "meta", "metadata", "fields", "attributes", "json"):
            flat = value | flat
        else:
            flat[key] = value
    return flat


def _label_studio(task: dict[str, Any]) -> dict[str, Any]:
    """What people typed into a task's text areas. Cancelled work, drafts and a model's predictions are left out."""
    texts = defaultdict(list)
    for annotation in task.get("annotations") or task.get("completions") or []:
        for result in [] if annotation.get("was_cancelled") else annotation.get("result") or []:
            if result.get("type") == "textarea" and not {"x", "points"} & result["value"].keys():  # Not of a region.
                texts[result.get("from_name", "caption")].append(result["value"].get("text"))
    data = {(f"task {key}" if CAPTION.fullmatch(heading(key)) else key): value for key, value in task["data"].items()}
    return data | ({"caption": next(iter(texts.values()))} if len(texts) == 1 else texts)


def _speaker(turn: dict[str, Any]) -> str:
    speaker = heading(str(turn.get("from") or turn.get("role") or ""))
    return speaker if speaker in (*ASKERS, *ANSWERERS, "system") else ""


def _conversation(turns: list[dict[str, Any]]) -> dict[str, Any]:
    """The first prompt and its answer, since later turns ask about details, and any images that the prompt names."""
    found: dict[str, Any] = {}
    for turn in turns:
        content = turn.get("value", turn.get("content")) or ""
        parts = [{"text": content}] if isinstance(content, str) else content
        text = " ".join(part.get("text") or "" for part in parts)
        if _speaker(turn) in ANSWERERS:
            return found | {"answer": _IMAGE_MARK.sub("", text)}
        if _speaker(turn) in ASKERS:
            values = [
                value.get("url") if isinstance(value, dict) else value for part in parts for value in part.values()
            ]
            images = [*filter(has_image_suffix, [*values, *_IMAGE_MARK.findall(text)])]
            found = {"prompt": _IMAGE_MARK.sub("", text).strip() or "Describe"} | ({"images": images} if images else {})
    return found
