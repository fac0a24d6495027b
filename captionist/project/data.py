"""Points a project at a data set, in a way that queued and temporary runs can follow."""

from pathlib import Path

from captionist.core import paths
from captionist.core.errors import CaptionistError
from captionist.dataset.folder import list_files
from captionist.project.layout import refuse_replaced, run_tool
from captionist.project.settings import set_params


def check_place(data: Path, project: Path) -> None:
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
    list_files(data)


def point_at(project: Path, data: Path) -> list[str]:
    """A folder outside goes by its absolute path. One inside is tracked by DVC, and so kept out of git."""
    folder, project = data.resolve(), project.resolve()
    if folder == project / paths.BUILTIN:
        return set_params(project, {"data.path": paths.BUILTIN.as_posix()})
    check_place(data, project)
    if folder.is_relative_to(project):
        if folder.parent != project / "data":
            raise CaptionistError(
                f"Git ignores what is that deep in data/. Move {data} to {Path('data', folder.name)}."
            )
        folder = folder.relative_to(project)
        run_tool(project, "dvc", "add", "--no-relink", "--", folder)
        run_tool(project, "git", "add", "--", f"{folder}.dvc")
    return set_params(project, {"data.path": folder.as_posix()})
