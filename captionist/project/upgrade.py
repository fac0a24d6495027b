"""Brings the installed release into a project, and keeps the user's edits."""

import shutil
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import captionist
from captionist.errors import CaptionistError
from captionist.pipeline import paths
from captionist.project import template
from captionist.project.layout import run_tool
from captionist.project.migrations import migrate, migrate_params
from captionist.project.template import Record, copy_file, shipped_files, store_blobs


class Upgrade(NamedTuple):
    notes: list[str]
    clashes: list[str]  # What the user must still resolve.


def upgrade_project(project: Path) -> Upgrade:
    """Upgrade a project.

    Each step can be repeated and the record is written last, so an interrupted upgrade can simply be run again.
    """
    record = Record.load(project)
    if not record:
        raise CaptionistError(f"{project} was not made by `captionist init`. Update a clone with git.")
    if project.resolve() == template.TEMPLATE.resolve():
        raise CaptionistError("A project's own code cannot upgrade it. Run `captionist upgrade`, without `python -m`.")
    if record.is_newer:
        raise CaptionistError(
            f"This project is from Captionist {record.version}, and {captionist.__version__} is installed. "
            "Install that release or a newer one."
        )
    notes = migrate(project, record.format)
    files = _Files(project, record)
    for name in sorted(files.old | files.new):
        files.update(name)
    edited = [project / name for name in files.edited if name.endswith(".py")]
    notes += migrate_params(project, template.TEMPLATE / paths.PARAMS, edited)
    Record(files=files.bases, clashes=files.clashes).save(project)
    return Upgrade([*files.summary(), *notes], files.reports)


class _Files:
    """A three-way merge of what was handed out (`old`), the release (`new`) and the project (`ours`), by blob id."""

    def __init__(self, project: Path, record: Record) -> None:
        self.project, self.shipped, self.pending = project, shipped_files(), record.clashes
        self.old, self.new = record.files, store_blobs(project, self.shipped)
        names = [name for name in (*self.old, *self.new, *self.pending.values()) if (project / name).is_file()]
        self.ours = store_blobs(project, {name: project / name for name in names})
        self.edited = [
            name for name in self.old if self.ours.get(name) not in (None, self.old[name], self.new.get(name))
        ]
        self.bases = dict(self.new)  # What the next upgrade will take to have been handed out.
        self.clashes: dict[str, str] = {}
        self.reports: list[str] = []
        self.done: dict[str, list[str]] = {"Updated": [], "Removed": [], "Merged your edits into": []}

    def update(self, name: str) -> None:
        old, new, ours = self.old.get(name), self.new.get(name), self.ours.get(name)
        beside = self.pending.get(name)
        unresolved = beside in self.ours  # The user deletes the release's copy once it is merged.
        if ours == new:
            return
        if ours is None or (ours == old and not unresolved):
            self._replace(name)
        elif new is None:
            self.bases[name] = self.old[name]
            self.reports.append(f"{name} has your edits, but is no longer used. Carry them over, then delete it.")
        elif old == new and not unresolved:
            return
        elif old and not unresolved and self._merge(name, old):
            self.done["Merged your edits into"].append(name)
        else:
            if not (beside and unresolved and old == new):
                beside = self._put_beside(name)
            self.clashes[name] = beside
            self.reports.append(f"{name} has edits that clash. Merge {beside} into it, then delete {beside}.")

    def summary(self) -> list[str]:
        return [
            f"{action} {', '.join(names)}" if len(names) < 10 else f"{action} {len(names)} files"
            for action, names in self.done.items()
            if names
        ]

    def _replace(self, name: str) -> None:
        path = self.project / name
        if name in self.new:
            copy_file(self.shipped[name], path)
            self.done["Updated"].append(name)
            return
        path.unlink()
        self.done["Removed"].append(name)
        if [each.name for each in path.parent.iterdir()] == ["__pycache__"]:
            shutil.rmtree(path.parent / "__pycache__")
        with suppress(OSError):  # Only an empty folder goes.
            path.parent.rmdir()

    def _put_beside(self, name: str) -> str:
        """Copy the release's file beside the user's.

        An earlier copy is replaced only if it is unedited, since it may hold a half-done merge.
        """
        for number in count(1):
            beside = f"{name}.new{number if number > 1 else ''}"
            path = self.project / beside
            if not path.exists() or store_blobs(self.project, {name: path})[name] in (
                self.old.get(name),
                self.new[name],
            ):
                break
        copy_file(self.shipped[name], path)
        return beside

    def _merge(self, name: str, base_blob: str) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            base, merged = Path(folder, "base"), Path(folder, "merged")
            shutil.copyfile(self.project / name, merged)
            try:
                text = run_tool(self.project, "git", "cat-file", "blob", base_blob)
                base.write_text(text, encoding="utf-8", newline="\n")
                run_tool(self.project, "git", "merge-file", merged, base, self.shipped[name].resolve())
            except CaptionistError:
                return False
            copy_file(merged, self.project / name)
        return True
