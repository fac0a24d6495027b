"""Runs a recipe as a DVC experiment, and leaves the workspace as it is."""

import os
import subprocess
import sys
from itertools import count
from pathlib import Path

from captionist.project.layout import DVC, run_tool
from captionist.project.recipes import recipe_changes
from captionist.project.settings import written


def run_trial(project: Path, recipe: str) -> str | None:
    """The experiment's name, or None if it failed. DVC's own output goes to standard error."""
    taken = run_tool(project, "git", "for-each-ref", "--format=%(refname:lstrip=-1)", "refs/exps").split()
    name = next(name for number in count(1) if (name := f"try-{recipe}-{number}") not in taken)
    changes = [f"--set-param={key}={written(value)}" for key, value in recipe_changes(project, recipe).items()]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])  # Stages run `python`.
    command = [*DVC, "exp", "run", "--temp", "--name", name, *changes]
    done = subprocess.run(command, cwd=project, env={**os.environ, "PATH": path}, stdout=sys.stderr, check=False)
    return None if done.returncode else name
