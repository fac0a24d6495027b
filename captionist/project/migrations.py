"""Carries a project's params, and the ownership of its data, from one release to the next."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from ruamel.yaml import CommentedMap

from captionist.errors import CaptionistError, quoted
from captionist.images.folders import is_image
from captionist.pipeline import paths
from captionist.project.inputs import make_input_folder
from captionist.project.layout import run_tool
from captionist.project.settings import editing, flatten, put_value, read_settings, section_of, set_params, written

RENAMED: dict[str, str] = {}  # A param's former dotted key, and its present one.
FORMER_BUILTIN = Path("data/builtin")


def migrate_params(project: Path, template: Path, edited_code: Sequence[Path]) -> list[str]:
    """Add, rename and drop params to match `template`. One that the user's `edited_code` names is theirs, and stays."""
    model, notes = read_settings(template), []
    words = {word for file in edited_code for word in re.findall(r"\w+", file.read_text("utf-8", "replace"))}
    with editing(project) as tree:
        before, wanted = dict(flatten(tree)), dict(flatten(model))
        _add_missing(tree, model)
        carried = {new: old for old, new in RENAMED.items() if old in before and new not in before}
        for key in wanted:
            if key in carried:
                put_value(tree, key, before[carried[key]])
                notes.append(f"Renamed the param {carried[key]} to {key}")
            elif key not in before:
                notes.append(f"Added the param {key}: {written(wanted[key])}")
        for key in before:
            if key not in wanted and (key in RENAMED or key.rpartition(".")[2] not in words):
                _remove(tree, key)
                if key not in carried.values():
                    notes.append(f"Dropped the param {key}, which was {written(before[key])}")
    return notes


def _add_missing(tree: CommentedMap, model: CommentedMap) -> None:
    """Add the keys that `tree` lacks, each in the place and with the comment that it has in `model`."""
    for place, (name, value) in enumerate(model.items()):
        if name not in tree:
            tree.insert(min(place, len(tree)), name, value)
            if name in model.ca.items:
                tree.ca.items[name] = model.ca.items[name]
        elif isinstance(value, CommentedMap) and isinstance(tree[name], CommentedMap):
            _add_missing(tree[name], value)


def _remove(tree: CommentedMap, key: str) -> None:
    section, name = section_of(tree, key)
    del section[name]
    if not section and "." in key:
        _remove(tree, key.rpartition(".")[0])


def migrate(project: Path, stored_format: int) -> list[str]:
    """The steps that a project of `stored_format` needs, before its code is replaced."""
    if stored_format > 1:
        return []
    params = dict(flatten(read_settings(project / paths.PARAMS)))
    notes = [*_release_originals(project), *_leave_builtin(project, str(params.get("data.path")))]
    if params.get("decoding.neighbours") == 30:  # The default of format 1, which nobody had to choose.
        (change,) = set_params(project, {"decoding.neighbours": 0})
        notes.append(f"{change}, so that new models hold no training captions")
    return notes


def _release_originals(project: Path) -> list[str]:
    """Format 1 ran `dvc add` on image folders under `data/`, which let DVC rewind them."""
    notes = []
    for pointer in sorted((project / "data").glob("*.dvc")):
        folder, name = pointer.with_suffix(""), pointer.with_suffix("").relative_to(project)
        if not folder.exists():
            raise CaptionistError(
                f"Only DVC has {name}. Bring it back with `dvc pull {quoted(name)}` or `dvc checkout {quoted(name)}`, "
                f"or delete {name}.dvc if you no longer need it. Then upgrade again."
            )
        if any(is_image(path.name) for path in folder.rglob("*")):
            _disown(project, name)
            pointer.unlink()
            notes.append(f"DVC no longer owns {name}, so no DVC command will change it")
    return notes


def _leave_builtin(project: Path, data_path: str) -> list[str]:
    """Format 1's `data.path` named a stage's output. If the user has changed that folder, it becomes theirs."""
    changed = False
    if (project / FORMER_BUILTIN).exists() and "data/builtin" in (project / paths.PIPELINE).read_text("utf-8"):
        status = json.loads(run_tool(project, "dvc", "status", "--json", "fetch")).get("fetch", [])
        outs = [each["changed outs"] for each in status if "changed outs" in each]
        changed = any(state != "not in cache" for each in outs for state in each.values())
        changed |= not (project / paths.LOCK).is_file()
        _disown(project, FORMER_BUILTIN)
    if Path(data_path) != FORMER_BUILTIN:
        return []
    if changed:
        return [f"{FORMER_BUILTIN} holds files of yours. It stays the data set, and DVC no longer replaces it"]
    make_input_folder(project)
    (change,) = set_params(project, {"data.path": paths.INPUT.as_posix()})
    return [f"{change}. The built-in set is used while that is empty, and {FORMER_BUILTIN} can be deleted"]


def _disown(project: Path, path: Path) -> None:
    """Turn links into DVC's cache into real files, and make DVC forget the path.

    DVC remembers what it has checked out. Once no stage names such a path, `dvc checkout` would delete it.
    """
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo(str(project)) as repo:
            repo.cache.local.unprotect(str(project / path))
            repo.state.links.pop(str(path), None)
    except DvcException as error:
        raise CaptionistError(f"DVC could not let go of {path}: {error}") from error
