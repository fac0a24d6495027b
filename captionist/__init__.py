"""Captionist: a reproducible image-captioning pipeline.

A project carries its own copy of this package, which its stages run. So that the command, the
app and `from captionist import Captioner` never disagree with those stages, the package's
modules come from that copy whenever Python starts inside a project.
"""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from captionist.model.captioner import Caption, Captioner

__all__ = ["Caption", "Captioner"]
__version__ = "0.1.0.dev0"

for _name, _value in {
    "DVC_NO_ANALYTICS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "TF_CPP_MIN_LOG_LEVEL": "3",
}.items():
    os.environ.setdefault(_name, _value)


def find_project() -> Path | None:
    """The nearest project at or above the working folder. Another user's code is never run."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        code = folder / "captionist" / "__init__.py"
        if os.path.isfile(folder / "dvc.yaml") and os.path.isfile(code):
            trusted = sys.platform == "win32" or code.stat().st_uid == os.getuid()
            return folder if trusted or code == Path(__file__) else None
    return None


if _project := find_project():
    __path__ = [str(_project / "captionist")]


def main() -> None:
    """The `captionist` command."""
    if sys.argv[1:2] in (["init"], ["upgrade"]):  # These hand out the installed code.
        __path__[:] = [str(Path(__file__).parent)]
    from captionist.cli.commands import run

    run()


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'captionist' has no attribute {name!r}")
    from captionist.model import captioner

    return getattr(captioner, name)
