"""Lets DVC see the user's own files, without ever owning them.

A queued or temporary run works in a fresh copy of what git tracks, which leaves out all of `data/`. There the
`locate` stage links back to the main project. Its output is neither cached nor in git, so DVC runs it in every
fresh copy. The links are only ever deps, and DVC deletes only outputs.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from captionist.errors import CaptionistError
from captionist.pipeline import paths
from captionist.project.places import check_dataset_place, is_git_ignored, refuse_replaced
from captionist.storage.files import write_text

INPUT_NOTE = """Put your images and their captions in this folder, then run `dvc repro`.
Until you do, the project uses the built-in set that data.builtin names.
The folder is yours: it is only ever read, and stays out of git and of DVC's cache.
"""


def make_input_folder(project: Path) -> None:
    if not os.path.lexists(project / paths.INPUT):
        write_text(project / paths.INPUT_NOTE, INPUT_NOTE)


def make_corrections_file(path: Path, project: Path) -> None:
    """DVC needs each dep to exist, so a missing file is started with its header."""
    refuse_replaced(
        project / path, project, "Set data.corrections to a file of your own, such as data/corrections.csv."
    )
    place = (project / path).resolve()
    if place.is_dir() or place.suffix.lower() != ".csv":
        raise CaptionistError(f"data.corrections is {path}. It must name a .csv file, which need not exist yet.")
    if place.is_relative_to(project.resolve()) and not is_git_ignored(place, project):
        raise CaptionistError(
            f"data.corrections is {path}, which git would track, and `dvc exp apply` would then rewind. "
            "Keep it under data/, or outside the project."
        )
    if not place.exists():
        write_text(place, "image,caption\n", overwrite=False)


def locate_inputs(dataset: Path, files: Mapping[str, Path | None], names: Mapping[Path, str]) -> list[str]:
    """Make the data set and `files`, which are keyed by their params, readable from the working folder.

    `names` are of models, and may be those of local folders. DVC cannot take such a name as a dep, so each is keyed
    by a link that it takes instead. Returns the names that are local.
    """
    main = paths.main_project()
    check_dataset_place(main / dataset, main)
    if dataset == paths.INPUT:
        make_input_folder(main)
    local = {link: Path(name) for link, name in names.items() if name and (main / name).is_dir()}
    for param, path in {"data.path": dataset, **files}.items():
        if path and not (main / path).exists() and not path.exists():
            raise CaptionistError(f"{param} is {path}, which does not exist.")
    for path in filter(None, (dataset, *files.values(), *local.values())):
        refuse_replaced(main / path, main, "Move it to a folder of your own under data/, or outside the project.")
        if not path.exists():
            _link_back(path, main)
    for link in names:
        link.parent.mkdir(parents=True, exist_ok=True)
        if link.is_symlink() or link.is_file():
            link.unlink()
        if link in local:
            _link(link, main / local[link])
        else:
            write_text(link, "No local folder is named.\n")
    return [path.as_posix() for path in local.values()]


def _link_back(path: Path, main: Path) -> None:
    """Link to `path` in the main project.

    Git must ignore the link. Otherwise it would be committed with the experiment, and would later replace the real
    folder.
    """
    if ".." in path.parts or not is_git_ignored(path, Path()):
        raise CaptionistError(
            f"A queued run cannot see {path}. Move it under data/, or name it by its full path, "
            f"{(main / path).resolve()}."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    _link(path, main / path)


def _link(link: Path, target: Path) -> None:
    try:
        link.symlink_to(target, target.is_dir())
    except OSError as error:
        raise CaptionistError(
            f"A link to {target} could not be made ({error.strerror}). On Windows, turn on Developer Mode, or give "
            "full paths in data.path, embeddings.file and encoder.weights."
        ) from error
