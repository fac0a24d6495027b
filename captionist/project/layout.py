"""Finds the project, and runs git and DVC in it."""

import os
import subprocess
import sys
from pathlib import Path

from captionist.errors import CaptionistError
from captionist.pipeline import paths

DVC = (sys.executable, "-P", "-m", "dvc")  # -P keeps a project's files from being imported in place of DVC's.


def find_project(start: Path | None = None) -> Path | None:
    """The nearest project at or above `start`, which is the working folder unless it is given."""
    start = Path(os.path.abspath(start or Path.cwd()))
    marks = (paths.PIPELINE, "captionist/__init__.py")
    return next((each for each in (start, *start.parents) if all(os.path.isfile(each / m) for m in marks)), None)


def current_project() -> Path:
    if project := find_project():
        return project
    raise CaptionistError("This is not a Captionist project. Go into one, or make one with `captionist init DIR`.")


def run_tool(project: Path, tool: str, *arguments: str | Path) -> str:
    """The output of `git` or `dvc`."""
    command = DVC if tool == "dvc" else (tool, "-c", "core.fsmonitor=false")
    try:
        done = subprocess.run([*command, *arguments], cwd=project, capture_output=True, encoding="utf-8", check=False)
    except FileNotFoundError as error:
        raise CaptionistError(f"{tool} is needed, and is not on the PATH.") from error
    if done.returncode:
        raise CaptionistError(f"{tool} failed: {' '.join((done.stderr or done.stdout).split())}")
    return done.stdout


def project_model() -> Path:
    """The model of the project around the working folder, or that folder itself if it is a model."""
    if Path(paths.MANIFEST).is_file():
        return Path()
    project = find_project()
    return Path(os.path.relpath(project / paths.MODEL)) if project else paths.MODEL
