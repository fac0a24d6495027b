"""Exports a model as a folder that someone else can install and run: with a README, requirements and code."""

import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template

import captionist
from captionist.errors import CaptionistError, say
from captionist.model.folder import ENCODER, FACTS, HOLDS_CAPTIONS, Manifest, model_id, read_manifest
from captionist.pipeline import paths
from captionist.project.lock import why_outdated
from captionist.project.places import refuse_dataset, refuse_replaced, refuse_taken
from captionist.project.runs import WORKSPACE, fetch, true_params
from captionist.project.settings import read_settings
from captionist.project.template import TEMPLATE, copy_file, shipped_files
from captionist.storage.files import atomic, read_json, write_text
from captionist.text.facts import FactEncoder

CODE = "code"
# What `captionist caption`, `captionist serve` and `Captioner` import. A test installs no more than these.
PACKAGES = (
    "ai-edge-litert anyio diskcache filelock h5py numpy openpyxl packaging pillow pillow-heif platformdirs pydantic "
    "python-multipart pyyaml regex starlette tokenizers tqdm typer uvicorn webencodings"
).split()
PYPROJECT = f"""[build-system]
requires = ["hatchling>=1.27"]
build-backend = "hatchling.build"

[project]
name = "captionist-captioning"
version = "{captionist.__version__}"
description = "Captionist's code, without the packages that training needs"
license = "MIT"
requires-python = ">=3.11,<3.14"
scripts = {{ captionist = "captionist:main" }}

[tool.hatch.build]
ignore-vcs = true
packages = ["captionist"]
"""


def keep_model(project: Path, run: str, folder: Path) -> None:
    """Copy a run's model to where DVC will not replace it."""
    refuse_taken(folder, "Name a new folder.")
    refuse_replaced(folder, project, "Name another folder, such as ../captioner.")
    refuse_dataset(folder, project)
    if run == WORKSPACE:
        read_manifest(project / paths.MODEL)
    with atomic(folder) as partial:
        fetch(project, run, paths.MODEL, partial)
        params, manifest = true_params(project, run, paths.MODEL), read_manifest(partial)
        _add_code(partial)
        write_text(partial / "README.md", _readme(partial, manifest, params, _metrics(project, run)))
        if folder.resolve().is_relative_to(project.resolve()):
            write_text(partial / ".gitignore", "*\n")  # It is too large for git.
        if folder.exists():
            folder.resolve().rmdir()
    if manifest.decoding.holds_captions:
        say(HOLDS_CAPTIONS)


def _add_code(folder: Path) -> None:
    for name, source in shipped_files().items():
        if name.startswith("captionist/"):
            copy_file(source, folder / CODE / name)
    copy_file(TEMPLATE / "LICENSE", folder / CODE / "LICENSE")
    write_text(folder / CODE / "pyproject.toml", PYPROJECT)
    pins = (TEMPLATE / "requirements.txt").read_text(encoding="utf-8").splitlines()
    lines = [*(pin for pin in pins if pin.partition("==")[0] in PACKAGES), f"./{CODE}"]
    write_text(folder / "requirements.txt", "".join(f"{line}\n" for line in lines))


def _metrics(project: Path, run: str) -> dict[str, Any]:
    """The run's counts and scores. Any that are missing, or that belong to another model, are left out."""
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        lock: Mapping[str, Any] = {}
        with suppress(CaptionistError):
            fetch(project, run, paths.LOCK, Path(folder, "lock"))
            lock = read_settings(Path(folder, "lock"))
        for path in (paths.DATA_METRICS, paths.SCORES, paths.DIAGNOSTICS):
            with suppress(CaptionistError):
                fetch(project, run, path, Path(folder, path.name))
                if path == paths.DATA_METRICS or not why_outdated(lock, {}, paths.PREDICTIONS):
                    found[path.stem] = read_json(Path(folder, path.name))
    return found


def _readme(folder: Path, manifest: Manifest, params: Mapping[str, Any], metrics: Mapping[str, Any]) -> str:
    text = Path(__file__).with_name("model_card.md").read_text(encoding="utf-8")
    built_in = metrics.get("data", {}).get("builtin")
    card = Template(text, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True).render(
        id=model_id(folder),
        version=captionist.__version__,
        model=manifest,
        encoder=read_json(folder / ENCODER / "encoder.json"),
        facts=[re.sub(r"[^\w -]", "_", name) for name in FactEncoder.load(folder / FACTS).names],
        source=built_in or re.sub(r"[^\w .-]", "_", Path(params["data.path"]).name),
        language=params["language"],
        data=metrics.get("data"),
        scores=metrics.get("scores", {}),
        checks=metrics.get("diagnostics", {}),
    )
    return str(card)
