"""Makes a project."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from captionist.errors import CaptionistError, say
from captionist.pipeline.params import LANGUAGE_CODE
from captionist.project.data import check_dataset, point_at
from captionist.project.inputs import make_input_folder
from captionist.project.layout import run_tool
from captionist.project.places import refuse_taken
from captionist.project.recipes import apply_recipe, recipe_values
from captionist.project.settings import set_params
from captionist.project.template import SETTINGS, TEMPLATE, Record, copy_file, shipped_files, store_blobs


def check_new_project(folder: Path, data: Path | None, recipe: str | None, language: str) -> None:
    refuse_taken(folder, f"Name a new folder for the project, such as {folder.resolve()}-captioner.")
    if data:
        check_dataset(data, folder)
    if recipe:
        recipe_values(recipe)
    if not re.fullmatch(LANGUAGE_CODE, language):
        raise CaptionistError(f"--language is {language!r}. It must be an ISO 639-1 code, such as en, de or ja.")
    run_tool(Path.cwd(), "git", "--version")


def create_project(
    folder: Path, data: Path | None, recipe: str | None, language: str = "en", facts: Sequence[str] = ()
) -> None:
    """Make a project. If any step fails, nothing is left behind."""
    check_new_project(folder, data, recipe, language)
    existed, shipped = folder.exists(), shipped_files()
    try:
        _fill(folder, shipped, data, recipe, {"language": language, "data.facts": list(facts)})
    except BaseException:  # The folder was empty, so all that is in it is ours.
        for path in list(folder.iterdir()) if existed else [folder]:
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(missing_ok=True)
        raise
    if not str(folder.resolve()).isascii():
        say("DVC fails to queue experiments in a path with accents. Move the project if you need --queue or --temp.")


def _fill(
    folder: Path, shipped: dict[str, Path], data: Path | None, recipe: str | None, params: dict[str, object]
) -> None:
    for name, source in (shipped | {name: TEMPLATE / name for name in SETTINGS}).items():
        copy_file(source, folder / name)
    run_tool(folder, "git", "init", "--quiet")
    set_params(folder, params)
    if recipe:
        apply_recipe(folder, recipe)
    if data:
        point_at(folder, data)
    Record(files=store_blobs(folder, shipped)).save(folder)
    run_tool(folder, "git", "add", "--force", ".")
    identity = []
    try:
        run_tool(folder, "git", "var", "GIT_COMMITTER_IDENT")
    except CaptionistError:
        identity = ["-c", "user.name=Captionist", "-c", "user.email=captionist@localhost"]
        say("Git does not know you, and experiments need that: set `git config --global user.name` and `user.email`.")
    run_tool(folder, "git", *identity, "commit", "--quiet", "--message", "Start a Captionist project")
    if not data:
        make_input_folder(folder)
