"""Points a project at a data set. DVC only ever reads it, unless the user runs `dvc add` on it."""

from pathlib import Path

from captionist.errors import CaptionistError
from captionist.images.folders import list_files
from captionist.pipeline import paths
from captionist.project.places import check_dataset_place
from captionist.project.settings import set_params
from captionist.project.template import FORMAT, Record


def check_dataset(data: Path, project: Path) -> None:
    check_dataset_place(data, project)
    list_files(data)


def point_at(project: Path, data: Path) -> list[str]:
    """A folder in the project is named from there, so that the project can move. Others get their full path."""
    folder, project = data.resolve(), project.resolve()
    inside = project in folder.parents
    if inside and (record := Record.load(project)) and record.format < FORMAT:
        raise CaptionistError(
            "This project's code cannot use a folder within it safely. Run `captionist upgrade` first."
        )
    if folder != project / paths.INPUT:  # That one is made if it is missing.
        check_dataset(data, project)
    return set_params(project, {"data.path": (folder.relative_to(project) if inside else folder).as_posix()})
