"""The model named `pretrained`, which needs no training and no project."""

import subprocess
import sys
from pathlib import Path

from captionist.cache.conversions import converted_once
from captionist.cache.keys import ROOT, cache_key
from captionist.errors import CaptionistError, say

NAME = "pretrained"
WRITER = "captionist.training.untuned"


def model_folder(name: Path) -> Path:
    """The folder that `name` stands for. A real folder comes first, even if it is named `pretrained`."""
    if name != Path(NAME) or name.is_dir():
        return name
    return converted_once(cache_key(WRITER), _write)


def _write(folder: Path) -> None:
    """Converting needs TensorFlow, which a process of its own keeps out of the caller's memory."""
    say("Preparing the pretrained model. This is done once, and takes a few minutes.")
    command = [sys.executable, "-m", WRITER, str(folder.absolute())]
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        raise CaptionistError(done.stdout.strip() or "The pretrained model could not be prepared. Try again.")
