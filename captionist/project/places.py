"""Says where a user's files are safe, and where ours may be written."""

from pathlib import Path

from captionist.errors import CaptionistError
from captionist.pipeline import paths
from captionist.project.layout import run_tool


def refuse_taken(folder: Path, instead: str) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise CaptionistError(f"{folder} is not empty. {instead}")


def refuse_replaced(path: Path, project: Path, instead: str) -> None:
    for place in paths.REPLACED:
        if path.resolve().is_relative_to((project / place).resolve()):
            raise CaptionistError(f"{path} is within {place}, which DVC replaces. {instead}")


def refuse_dataset(path: Path, project: Path) -> None:
    """Refuse an output within the data set, where it would be read back as reference captions."""
    from captionist.pipeline.params import read_data_path

    data = (project / read_data_path(project)).resolve()
    if path.resolve().is_relative_to(data):
        raise CaptionistError(
            f"{path} is within the project's data set, where it would be read back as data. "
            f"Choose a place outside {data}, such as {project / 'captions'}."
        )


def check_dataset_place(data: Path, project: Path) -> None:
    """Refuse a place where runs would change the data set, or where git would take it in."""
    folder, project = data.resolve(), project.resolve()
    if project.is_relative_to(folder):
        raise CaptionistError(
            f"The project would be inside its own data set, {folder}, and each run would change that. "
            f"Put it beside the data, such as in {folder.parent / f'{folder.name}-captioner'}."
        )
    instead = f"Move the data set to {Path('data', 'photos')}, or anywhere outside the project."
    refuse_replaced(folder, project, instead)
    if folder.is_relative_to(project) and project / "data" not in folder.parents:
        raise CaptionistError(f"{data} holds, or is among, the project's own files. {instead}")
    if "${" in str(folder):
        raise CaptionistError(f"DVC cannot follow a path with ${{ in it. Rename {folder}.")


def is_git_ignored(path: Path, project: Path) -> bool:
    try:
        return bool(run_tool(project, "git", "check-ignore", "--", path))
    except CaptionistError:  # Git reports "not ignored" as a failure.
        return False
