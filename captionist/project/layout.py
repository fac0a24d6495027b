"""Finds the project, runs its tools, and knows where users' files would not be safe."""

import os
import subprocess
import sys
from pathlib import Path

from captionist import find_project
from captionist.core import paths
from captionist.core.errors import CaptionistError


def current_project() -> Path:
    if project := find_project():
        return project
    raise CaptionistError("This is not a Captionist project. Go into one, or make one with `captionist init DIR`.")


def run_tool(project: Path, tool: str, *arguments: str | Path) -> str:
    """The output of `git` or `dvc`."""
    command = [sys.executable, "-m", "dvc"] if tool == "dvc" else [tool]
    try:
        done = subprocess.run([*command, *arguments], cwd=project, capture_output=True, encoding="utf-8", check=False)
    except FileNotFoundError as error:
        raise CaptionistError(f"{tool} is needed, and is not on the PATH.") from error
    if done.returncode:
        raise CaptionistError(f"{tool} failed: {(done.stderr or done.stdout).strip()}")
    return done.stdout


def refuse_taken(folder: Path, instead: str) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise CaptionistError(f"{folder} is not empty. {instead}")


def refuse_replaced(path: Path, project: Path, instead: str) -> None:
    for place in paths.REPLACED:
        if path.resolve().is_relative_to((project / place).resolve()):
            raise CaptionistError(f"{path} is within {place}/, which DVC replaces. {instead}")


def refuse_dataset(path: Path, project: Path) -> None:
    """What is written into the data set would be read back as references."""
    from captionist.core.params import read_yaml

    data = (project / str(read_yaml(project / paths.PARAMS)["data"]["path"])).resolve()
    if path.resolve().is_relative_to(data):
        raise CaptionistError(
            f"{path} is within the project's data set, where it would be read back as data. "
            f"Choose a place outside {data}, such as {os.path.relpath(project / 'captions')}."
        )
