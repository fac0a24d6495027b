"""A decoder that was trained from scratch, as a model folder holds it."""

from pathlib import Path

from captionist.compute.litert import GraphPool
from captionist.model.folder import graph_paths
from captionist.search.steps import Arrays, Begin, stepper


class SavedDecoder:
    """One member of the ensemble, which can be stepped. Threads may share one."""

    def __init__(self, folder: Path, member: int, contexts: int) -> None:
        self._start, self._step = (GraphPool(path.read_bytes()) for path in graph_paths(folder, member))
        self._contexts = contexts

    def begin(self, features: Arrays) -> Begin:
        return stepper(self._start, self._step, self._contexts, features)
