"""Reads the files of a run: the workspace, an experiment or a git revision."""

import json
import logging
import shutil
import tempfile
from pathlib import Path
from typing import Any

from captionist.errors import CaptionistError, is_disk_full, say
from captionist.pipeline import paths
from captionist.project.layout import run_tool
from captionist.project.lock import params_used, why_outdated
from captionist.project.settings import flatten, read_settings

WORKSPACE = "workspace"


def fetch(project: Path, run: str, path: Path, target: Path) -> None:
    """Copy a file or folder of `run` to `target`. The copy is writable, and is never a link into DVC's cache."""
    if run == WORKSPACE:
        if not (project / path).exists():
            raise CaptionistError(f"The workspace has no {path}. `dvc repro` makes it.")
        if (project / path).is_dir():
            shutil.copytree(project / path, target, copy_function=shutil.copyfile)
        else:
            shutil.copyfile(project / path, target)
        return
    from dvc.api import DVCFileSystem
    from dvc.scm import RevError

    logging.getLogger("dvc").setLevel(logging.ERROR)
    try:
        files = DVCFileSystem(str(project), rev=run, config={"cache": {"type": "copy"}})
        files.get(f"/{path.as_posix()}", str(target), recursive=files.isdir(f"/{path.as_posix()}"))
        if not target.exists():
            raise FileNotFoundError
    except RevError as error:
        raise CaptionistError(
            f"{run!r} is not a file, an experiment or a revision. `dvc exp list -A` names the experiments."
        ) from error
    except Exception as error:  # What is missing from the cache shows as errors of several of DVC's packages.
        if is_disk_full(error):
            raise
        raise CaptionistError(
            f"{run} has no {path} here. Does it hold a finished run? If that ran elsewhere, `dvc fetch -A` brings "
            "its model from a remote, and `dvc repro` on that revision makes the rest again."
        ) from error


def true_params(project: Path, run: str, output: Path) -> dict[str, Any]:
    """The params that made `output` in `run`. A workspace whose params have changed since is refused."""
    with tempfile.TemporaryDirectory() as folder:
        fetch(project, run, paths.PARAMS, Path(folder, "params"))
        params = read_settings(Path(folder, "params"))
        if run == WORKSPACE and not (project / paths.LOCK).is_file():
            return dict(flatten(params))
        fetch(project, run, paths.LOCK, Path(folder, "lock"))
        lock = read_settings(Path(folder, "lock"))
    reason = why_outdated(lock, params, output)
    if reason and run == WORKSPACE:
        raise CaptionistError(f"`dvc repro` is due: {reason}. Run it, or name a finished run, such as HEAD.")
    if reason:
        say(f"{run} was committed while `dvc repro` was due: {reason}. Its results are of the former params.")
    elif run == WORKSPACE and (changed := _changed_inputs(project)):
        say(f"`dvc repro` is due: {changed[0]} has changed since the workspace's run.")
    return dict(flatten(params)) | params_used(lock, output)


def _changed_inputs(project: Path) -> list[str]:
    """The data and code that DVC finds modified."""
    try:
        status = json.loads(run_tool(project, "dvc", "status", "--json"))
    except CaptionistError:  # DVC is busy with a run, or cannot read the data.
        return []
    deps = [each["changed deps"] for changes in status.values() for each in changes if "changed deps" in each]
    return [path for each in deps for path, state in each.items() if state == "modified"]


def earlier_runs(project: Path, run: str) -> list[str]:
    """The experiments on the last commit that came before `run`, the latest first, and then that commit."""
    head = run_tool(project, "git", "rev-parse", "HEAD").strip()
    options = ["--sort=-committerdate", "--format=%(refname:lstrip=4)", f"refs/exps/{head[:2]}/{head[2:]}"]
    names = run_tool(project, "git", "for-each-ref", *options).split()
    return [*names[names.index(run) + 1 :], "HEAD"] if run in names else ["HEAD", "HEAD~1"]
