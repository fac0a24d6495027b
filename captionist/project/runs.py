"""Reads the files of a run: the workspace, an experiment or a git revision."""

import logging
import shutil
from pathlib import Path

from captionist.core import paths
from captionist.core.errors import CaptionistError
from captionist.core.files import atomic, write_text
from captionist.model.folder import read_manifest
from captionist.project.layout import refuse_dataset, refuse_replaced, refuse_taken

WORKSPACE = "workspace"


def fetch(project: Path, run: str, path: Path, target: Path) -> None:
    """Copy a file or folder of `run` to `target`."""
    if run == WORKSPACE:
        if not (project / path).exists():
            raise CaptionistError(f"The workspace has no {path}. `dvc repro` makes it.")
        (shutil.copytree if (project / path).is_dir() else shutil.copyfile)(project / path, target)
        return
    from dvc.api import DVCFileSystem
    from dvc.exceptions import DvcException
    from dvc.scm import RevError

    logging.getLogger("dvc").setLevel(logging.ERROR)
    try:
        files = DVCFileSystem(str(project), rev=run)
        files.get(f"/{path.as_posix()}", str(target), recursive=files.isdir(f"/{path.as_posix()}"))
        if not target.exists():
            raise FileNotFoundError
    except RevError as error:
        raise CaptionistError(
            f"{run!r} is no file, experiment or revision. `dvc exp list -A` names the experiments."
        ) from error
    except (DvcException, FileNotFoundError) as error:
        raise CaptionistError(
            f"{run} has no {path} here. Does it hold a finished run? If that ran elsewhere, try `dvc fetch -A`."
        ) from error


def keep_model(project: Path, run: str, folder: Path) -> None:
    """Copy a run's model to where DVC will not replace it."""
    refuse_taken(folder, "Name a new folder.")
    refuse_replaced(folder, project, "Name another folder, such as ../captioner.")
    refuse_dataset(folder, project)
    if run == WORKSPACE:
        read_manifest(project / paths.MODEL)
    with atomic(folder.absolute()) as partial:
        fetch(project, run, paths.MODEL, partial)
        read_manifest(partial)
        if folder.resolve().is_relative_to(project.resolve()):
            write_text(partial / ".gitignore", "*\n")  # It is too large for git.
        if folder.exists():
            folder.rmdir()
