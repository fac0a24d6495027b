"""Edits `params.yaml` and keeps its comments, with the library that DVC's own `-S` uses."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, CommentedMap, CommentedSeq, YAMLError

from captionist.errors import CaptionistError
from captionist.pipeline import paths
from captionist.storage.files import write_text


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value with its dotted key."""
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def describe_change(key: str, old: Any, new: Any) -> str:
    return f"{key}: {written(old)} -> {written(new)}"


def written(value: Any) -> str:
    """A value as it stands on one line of YAML."""
    return _dump(_on_one_line([value])).strip()[1:-1]


def read_settings(path: Path) -> CommentedMap:
    """A YAML file with its comments, read as DVC reads it."""
    try:
        tree = _yaml().load(path)
    except YAMLError as error:
        raise CaptionistError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(tree, CommentedMap):
        raise CaptionistError(f"{path} holds no settings.")
    return tree


@contextmanager
def editing(project: Path) -> Iterator[CommentedMap]:
    """Yield the project's params, and save them if they were changed."""
    tree = read_settings(project / paths.PARAMS)
    before = _dump(tree)
    yield tree
    if (after := _dump(tree)) != before:
        write_text(project / paths.PARAMS, after)


def set_params(project: Path, values: Mapping[str, Any]) -> list[str]:
    """Set dotted keys, and say what changed."""
    with editing(project) as tree:
        old = dict(flatten(tree))
        if missing := [key for key in values if key not in old]:
            raise CaptionistError(f"{project / paths.PARAMS} lacks {missing[0]}. `captionist upgrade` adds it.")
        changed = {key: value for key, value in values.items() if old[key] != value}
        for key, value in changed.items():
            put_value(tree, key, value)
    return [describe_change(key, old[key], value) for key, value in changed.items()]


def section_of(tree: CommentedMap, key: str) -> tuple[CommentedMap, str]:
    """The section that holds a dotted key, and the key's name within it."""
    *sections, name = key.split(".")
    for section in sections:
        tree = tree[section]
    return tree, name


def put_value(tree: CommentedMap, key: str, value: Any) -> None:
    """Replace a value. Its comment stays as far from it as it was."""
    section, name = section_of(tree, key)
    value = _on_one_line(value)
    if comment := section.ca.items.get(name, [None] * 4)[2]:
        comment.column = max(0, comment.column + len(written(value)) - len(written(section[name])))
    section[name] = value


def _on_one_line(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    sequence = CommentedSeq(map(_on_one_line, value))
    sequence.fa.set_flow_style()
    return sequence


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 10**6
    yaml.representer.add_representer(
        type(None), lambda self, _: self.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml


def _dump(tree: Any) -> str:
    _yaml().dump(tree, text := io.StringIO())
    return text.getvalue()
