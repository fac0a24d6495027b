"""Edits `params.yaml` in place, so that all else in it, comments included, stays as it was."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from captionist.core import paths
from captionist.core.errors import CaptionistError
from captionist.core.files import write_text
from captionist.core.params import read_yaml

Span = tuple[int, int, int]  # Where a key starts, where it ends, and where its value ends.


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def describe_change(key: str, old: Any, new: Any) -> str:
    return f"{key}: {_written(old)} -> {_written(new)}"


def set_params(project: Path, values: Mapping[str, Any]) -> list[str]:
    """Set dotted keys, and say what changed."""
    path = project / paths.PARAMS
    old, text = dict(flatten(read_yaml(path))), path.read_text(encoding="utf-8-sig")
    if missing := [key for key in values if key not in old]:
        raise CaptionistError(f"{path} lacks {missing[0]}. `captionist upgrade` adds it.")
    changed = {key: value for key, value in values.items() if old[key] != value}
    spans = _spans(text)
    for key in sorted(changed, key=spans.__getitem__, reverse=True):
        text = f"{text[: spans[key][1]]}: {_written(changed[key])}{text[spans[key][2] :]}"
    if changed:
        _save(path, text, old | changed)
    return [describe_change(key, old[key], value) for key, value in changed.items()]


def add_new_params(project: Path, template: Path) -> list[str]:
    """Add the keys that `template` has and the project lacks, each with its comment, at the end of its section."""
    path = project / paths.PARAMS
    old, text = dict(flatten(read_yaml(path))), path.read_text(encoding="utf-8-sig").rstrip("\n") + "\n"
    model, added = template.read_text(encoding="utf-8"), []
    for key, (start, _, end) in _spans(model).items():
        if key not in (ours := _spans(text)):
            entry, section = model[start : model.index("\n", end) + 1], key.rpartition(".")[0]
            siblings = [span for name, span in ours.items() if name.rpartition(".")[0] == section]
            first, _, last = max(siblings)
            place, indent = text.index("\n", last) + 1, text[text.rfind("\n", 0, first) + 1 : first]
            text = text[:place] + indent + entry + text[place:]
            added.append(key)
    if added:
        _save(path, text, dict(flatten(read_yaml(template))) | old)
    return added


def _written(value: Any) -> str:
    """On one line, and without quotes where YAML needs none."""
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    plain = yaml.safe_dump([value], allow_unicode=True, default_flow_style=True, width=10**6).strip()[1:-1]
    return json.dumps(value) if "\n" in plain else plain


def _spans(text: str) -> dict[str, Span]:
    def end(node: yaml.Node) -> int:
        if isinstance(node, yaml.CollectionNode) and not node.flow_style:  # Its own mark is past the next comments.
            return end(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
        return int(node.end_mark.index)

    def walk(node: yaml.Node, prefix: str) -> Iterator[tuple[str, Span]]:
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            yield prefix + key.value, (key.start_mark.index, key.end_mark.index, end(value))
            yield from walk(value, f"{prefix}{key.value}.")

    return dict(walk(yaml.compose(text, yaml.SafeLoader), ""))


def _save(path: Path, text: str, expected: Mapping[str, Any]) -> None:
    with suppress(yaml.YAMLError):
        if dict(flatten(yaml.safe_load(text))) == expected:
            return write_text(path, text)
    raise CaptionistError(f"{path} is laid out in a way that cannot be edited safely. Put each key on its own line.")
