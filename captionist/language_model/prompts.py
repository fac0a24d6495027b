"""Keeps each image's keys and values after the prompt, so that later epochs need not compute them again.

They take 2 MB or more for each image, so they are kept in a temporary file and not in memory.
"""

import os
import threading
from collections.abc import Sequence
from functools import lru_cache
from tempfile import TemporaryFile
from weakref import finalize

import numpy as np

from captionist.cache.scratch import scratch_folder
from captionist.compute.threads import thread_map
from captionist.model.saved_language_model import SavedLanguageModel
from captionist.search.steps import Arrays
from captionist.storage.files import digest
from captionist.text.facts import NO_TOKEN

MOST_BYTES = 2.5e9  # About 1,200 images of the 256M model. The prompts of any others are read again in each epoch.


class PromptCache:
    """Threads may share one."""

    def __init__(self, model: SavedLanguageModel, recent: int) -> None:
        """The `recent` latest prompts are also kept in memory, for when the file is full."""

        def prefill(image_tokens: bytes, facts: tuple[int, ...]) -> np.ndarray:
            return model.prefill(np.frombuffer(image_tokens, np.float16).reshape(-1, model.config.width), facts)

        self._prefill = lru_cache(recent)(prefill)
        scratch_folder().mkdir(exist_ok=True)  # The system's own temporary folder is often held in memory.
        self._file = TemporaryFile(dir=scratch_folder())  # noqa: SIM115  It is closed with this object.
        finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._offsets: dict[str, int] = {}

    def read(self, features: Arrays) -> list[np.ndarray]:
        return list(thread_map(lambda own: self._read_one(*own), zip(*features, strict=True)))

    def _read_one(self, image_tokens: np.ndarray, facts: Sequence[int] = ()) -> np.ndarray:
        prompt = image_tokens.astype(np.float16).tobytes(), tuple(token for token in facts if token != NO_TOKEN)
        key = digest(*prompt)
        with self._lock:
            if key in self._offsets:
                self._file.seek(self._offsets[key])
                return np.asarray(np.load(self._file))
        cache = self._prefill(*prompt)
        with self._lock:
            if (end := self._file.seek(0, os.SEEK_END)) < MOST_BYTES:
                np.save(self._file, cache)
                self._offsets[key] = end
        return cache
