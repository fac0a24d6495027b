"""Edits `params.yaml`, keeping its comments."""

import io
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, CommentedSeq, YAMLError

from captionist.core import paths
from captionist.core.errors import CaptionistError
from captionist.core.files import write_text


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def describe_change(key: str, old: Any, new: Any) -> str:
    return f"{key}: " + " -> ".join(json.dumps(value, ensure_ascii=False).strip('"') for value in (old, new))


def set_params(project: Path, values: Mapping[str, Any]) -> list[str]:
    """Set dotted keys, and say what changed."""
    tree, changes = _load(project / paths.PARAMS), []
    for key, value in values.items():
        *sections, name = key.split(".")
        place = tree.setdefault(sections[0], {}) if sections else tree
        if name not in place or place[name] != value:
            changes.append(describe_change(key, place.get(name), value))
            place[name] = _on_one_line(value) if isinstance(value, list) else value
    if changes:
        _save(project / paths.PARAMS, tree)
    return changes


def add_new_params(project: Path, template: Path) -> list[str]:
    """Add the keys that `template` has and the project lacks, with their comments."""
    tree = _load(project / paths.PARAMS)

    def add(ours: Any, theirs: Any, prefix: str) -> Iterator[str]:
        for place, (key, value) in enumerate(theirs.items()):
            if key not in ours:
                ours.insert(min(place, len(ours)), key, value)
                if key in theirs.ca.items:
                    ours.ca.items[key] = theirs.ca.items[key]
                yield prefix + key
            elif isinstance(value, Mapping):
                yield from add(ours[key], value, f"{key}.")

    if added := list(add(tree, _load(template), "")):
        _save(project / paths.PARAMS, tree)
    return added


def _on_one_line(values: list[Any]) -> CommentedSeq:
    """A list over several lines would garble the comment beside it."""
    sequence = CommentedSeq(values)
    sequence.fa.set_flow_style()
    return sequence


def _load(path: Path) -> Any:
    try:
        return YAML().load(path.read_bytes())
    except YAMLError as error:
        raise CaptionistError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error


def _save(path: Path, tree: Any) -> None:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 4096
    yaml.representer.add_representer(
        type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    yaml.dump(tree, text)
    write_text(path, text.getvalue())
