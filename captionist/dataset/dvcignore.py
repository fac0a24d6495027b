"""Refuses a data set that `.dvcignore` partly hides."""

import os
from pathlib import Path

from captionist.errors import CaptionistError
from captionist.images.folders import list_files


def refuse_ignored(root: Path, project: Path) -> None:
    """DVC would not notice changes to files that the project's `.dvcignore` hides. Its rules act only within it."""
    project, root = project.resolve(), Path(os.path.abspath(root))
    if not root.is_relative_to(project):
        return
    from dvc.fs import localfs
    from dvc.ignore import DvcIgnoreFilter

    rules = DvcIgnoreFilter(localfs, str(project))
    if hidden := next((name for name in list_files(root) if rules.is_ignored_file(str(root / name))), None):
        raise CaptionistError(
            f"A rule in .dvcignore hides {root / hidden} from DVC, which would then miss changes to it. "
            "Remove the rule, or move such files out of the data set."
        )
