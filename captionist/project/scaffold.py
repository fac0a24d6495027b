"""Makes a project, and refreshes its code.

`.captionist.json` holds `format`, the `version` that the project has, and `files`: the git blob id
of each file as it was handed out. That tells the user's edits from a release's changes.
"""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import captionist
from captionist.core import paths
from captionist.core.errors import CaptionistError, say
from captionist.core.files import read_json, write_json
from captionist.project.data import check_place, point_at
from captionist.project.layout import refuse_taken, run_tool
from captionist.project.recipes import apply_recipe, recipe_values
from captionist.project.settings import add_new_params

FORMAT = 1
RECORD = ".captionist.json"
PACKAGE = Path(__file__).parent.parent
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent  # A wheel, or a checkout.
TOP_LEVEL = (
    "stages", "dvc.yaml", "requirements.txt", "data/README.md", "data/none", ".dvc/.gitignore", ".dvcignore",
    ".gitattributes", ".gitignore",
)  # fmt: skip
SETTINGS = ("params.yaml", ".dvc/config")  # Handed out once, and the user's from then on.


def create_project(folder: Path, data: Path | None, recipe: str | None) -> None:
    refuse_taken(folder, f"Name a new folder for the project, such as {folder.resolve()}-captioner.")
    if data:
        check_place(data, folder)
    if recipe:
        recipe_values(recipe)
    run_tool(Path.cwd(), "git", "--version")

    shipped = _shipped()
    for name, source in (shipped | {name: TEMPLATE / name for name in SETTINGS}).items():
        _copy(source, folder / name)
    run_tool(folder, "git", "init", "--quiet")
    if recipe:
        apply_recipe(folder, recipe)
    if data:
        point_at(folder, data)
    _record(folder, _blobs(folder, shipped))
    run_tool(folder, "git", "add", "--force", ".")
    if not str(folder.resolve()).isascii():
        say("DVC fails to queue experiments in a path with accents. Move the project if you need --queue or --temp.")
    identity = []
    try:
        run_tool(folder, "git", "var", "GIT_COMMITTER_IDENT")
    except CaptionistError:
        identity = ["-c", "user.name=Captionist", "-c", "user.email=captionist@localhost"]
        say("Git does not know you, and experiments need that: set `git config --global user.name` and `user.email`.")
    run_tool(folder, "git", *identity, "commit", "--quiet", "--message", "Start a Captionist project")


def upgrade_project(project: Path) -> list[str]:
    """Bring in the installed release. Edits are merged, or else kept with the new file beside them."""
    if project.resolve() == TEMPLATE.resolve() or not (project / RECORD).is_file():
        raise CaptionistError(f"{project} was not made by `captionist init`. Update a clone with git.")
    record, shipped, notes = read_json(project / RECORD), _shipped(), []
    if record["format"] > FORMAT:
        raise CaptionistError(
            f"This project is from Captionist {record['version']}. Install that release or a newer one."
        )
    old, new = record["files"], _blobs(project, shipped)
    ours = _blobs(project, {name: project / name for name in old | new if (project / name).is_file()})
    for name in sorted(old | new):
        if ours.get(name) == new.get(name) or (old.get(name) == new.get(name) and name in ours):
            continue
        if name not in new and ours[name] == old[name]:
            (project / name).unlink()
            notes.append(f"Removed {name}")
        elif name not in new:
            notes.append(f"Kept your {name}, which this release no longer uses")
        elif ours.get(name) in (None, old.get(name)):
            _copy(shipped[name], project / name)
            notes.append(f"Updated {name}")
        elif name in old and _merge(project, name, old[name], shipped[name]):
            notes.append(f"Updated {name}, with your edits")
        else:
            _copy(shipped[name], project / f"{name}.new")
            notes.append(f"Kept your {name}. Its edits clash with this release's: merge {name}.new into it")
    notes += [f"Added the param {key}" for key in add_new_params(project, TEMPLATE / paths.PARAMS)]
    _record(project, new)
    return notes


def _shipped() -> dict[str, Path]:
    tops = {"captionist": PACKAGE} | {name: TEMPLATE / name for name in TOP_LEVEL}
    return {
        Path(name, path.relative_to(top)).as_posix(): path
        for name, top in tops.items()
        for path in (top, *sorted(top.rglob("*")))
        if path.is_file()
        and "__pycache__" not in path.parts
        and not (top == PACKAGE and PACKAGE / "template" in path.parents)
    }


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _blobs(project: Path, files: dict[str, Path]) -> dict[str, str]:
    """Store the files in git's object store, and return their ids."""
    ids = run_tool(
        project, "git", "hash-object", "-w", "--no-filters", "--", *(path.resolve() for path in files.values())
    )
    return dict(zip(files, ids.split(), strict=True))


def _record(project: Path, blobs: dict[str, str]) -> None:
    write_json(project / RECORD, {"format": FORMAT, "version": captionist.__version__, "files": blobs})


def _merge(project: Path, name: str, base_blob: str, theirs: Path) -> bool:
    with tempfile.TemporaryDirectory() as folder, suppress(CaptionistError):
        base, merged = Path(folder, "base"), Path(folder, "merged")
        base.write_text(run_tool(project, "git", "cat-file", "blob", base_blob), encoding="utf-8", newline="\n")
        shutil.copyfile(project / name, merged)
        run_tool(project, "git", "merge-file", merged, base, theirs.resolve())
        shutil.copyfile(merged, project / name)
        return True
    return False
