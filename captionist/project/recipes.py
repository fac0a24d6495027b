"""Recipes: named sets of params. Each is `default.yaml` with its own differences on top."""

from pathlib import Path
from typing import Any

from captionist.errors import CaptionistError, say
from captionist.model.folder import HOLDS_CAPTIONS
from captionist.pipeline import paths
from captionist.pipeline.params import read_yaml
from captionist.project.settings import flatten, set_params

FOLDER = Path(__file__).parent.parent / "recipes"


def recipe_summaries() -> dict[str, str]:
    """Each recipe's name, and the first line of its file."""
    files = sorted(FOLDER.glob("*.yaml"), key=lambda path: path.stem)
    return {path.stem: path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ") for path in files}


def recipe_values(name: str) -> dict[str, Any]:
    if name not in recipe_summaries():
        raise CaptionistError(f"There is no recipe {name!r}. Choose from: {', '.join(recipe_summaries())}.")
    return {key: value for each in ("default", name) for key, value in flatten(read_yaml(FOLDER / f"{each}.yaml"))}


def recipe_changes(project: Path, name: str) -> dict[str, Any]:
    """The params that must change for the project to follow a recipe."""
    values, current = recipe_values(name), dict(flatten(read_yaml(project / paths.PARAMS)))
    if current.get("encoder.name") != values["encoder.name"]:  # Local weights belong to one encoder.
        values["encoder.weights"] = paths.NO_FILE.as_posix()
    if values["decoding.samples"] and values["decoding.neighbours"]:
        say(HOLDS_CAPTIONS)
    if values["model.pretrained"] and current.get("language") != "en":
        say("The pretrained model knows only English. `captionist try default pretrained` shows which does better.")
    return {key: value for key, value in values.items() if key not in current or current[key] != value}


def apply_recipe(project: Path, name: str) -> list[str]:
    return set_params(project, recipe_changes(project, name))
