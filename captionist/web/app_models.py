"""The models that the app offers, each with a line that says what it is."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from captionist.errors import CaptionistError
from captionist.model.captioner import Captioner
from captionist.model.folder import CHECKPOINTS, model_id, read_manifest
from captionist.model.pretrained import model_folder
from captionist.pipeline import paths
from captionist.project.runs import WORKSPACE, earlier_runs, fetch, true_params
from captionist.project.settings import written

MOST_DIFFERENCES = 4


@dataclass
class Model:
    name: str
    about: str
    folder: Path
    shown: bool = True  # Whether the app starts with it.
    params: dict[str, Any] = field(default_factory=dict)
    _loaded: Captioner | None = None
    _loading: threading.Lock = field(default_factory=threading.Lock)

    def captioner(self) -> Captioner:
        """The folder's present model. While DVC is replacing that, it is the one that was loaded before."""
        with self._loading:
            try:
                if not self._loaded or self._loaded.id != model_id(self.folder):
                    self._loaded = Captioner.load(self.folder, one_at_a_time=True)
            except (CaptionistError, OSError, ValueError):
                if not self._loaded:
                    raise
            return self._loaded


def find_models(project: Path | None, names: Sequence[str], copies: Path) -> list[Model]:
    """The project's model and the named ones. Those of past runs are copied into the folder `copies`."""

    def of_run(run: str, about: str) -> Model:
        assert project
        folder = copies / str(len(list(copies.iterdir())))
        fetch(project, run, paths.MODEL, folder)
        return Model(run, about, folder, params=true_params(project, run, paths.MODEL))

    models = []
    for name in names:
        folder = model_folder(Path(name))
        is_run = project and not folder.exists()
        models.append(of_run(name, "An experiment or commit") if is_run else Model(name, "A model folder", folder))
        read_manifest(models[-1].folder)
    ids = {model_id(model.folder) for model in models}
    own = (project or Path()) / paths.MODEL
    if not ((own / paths.MANIFEST).exists() and model_id(own) in ids):
        if project or not names:
            models.insert(0, Model(paths.MODEL.name, "The project's present model", own))
            if project and names:
                with suppress(CaptionistError):
                    models[0].params = true_params(project, WORKSPACE, paths.MODEL)
    elif project and len(names) == 1 and models[0].params:  # An experiment leaves its own model in the workspace.
        for run in earlier_runs(project, names[0]):
            with suppress(CaptionistError):
                if model_id((earlier := of_run(run, f"The run before {names[0]}")).folder) not in ids:
                    models.insert(0, earlier)
                    break
    _add_differences(models)
    return [each for model in models for each in (model, *_checkpoints(model))]


def _add_differences(models: Sequence[Model]) -> None:
    runs = [model for model in models if model.params]
    for model in runs:
        keys = [key for key, value in model.params.items() if any(run.params.get(key, value) != value for run in runs)]
        model.about += "".join(f", {key}: {written(model.params[key])}" for key in keys[:MOST_DIFFERENCES])


def _checkpoints(model: Model) -> Iterator[Model]:
    for folder in sorted(model.folder.glob(f"{CHECKPOINTS}/*")):
        yield Model(f"{model.name}: best {folder.name}", f"The epoch with the best {folder.name}", folder, shown=False)
