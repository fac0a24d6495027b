"""Captions the photos in the background. Results are kept in the project's scratch folder for the next review."""

import json
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from captionist.cache.keys import cache_key
from captionist.cache.scratch import GetOrCompute, scratch
from captionist.compute.threads import thread_map
from captionist.errors import CaptionistError, error_message
from captionist.images.loading import ImageError
from captionist.images.packs import pack_of
from captionist.model.captioner import Captioner
from captionist.model.pretrained import NAME
from captionist.review.photos import Photo
from captionist.storage.files import digest

CANDIDATES = 4


class Suggestions:
    """`done` grows by a record for each photo. `status` is a sentence while the model loads, or if it has failed."""

    def __init__(self, project: Path, model: Path, photos: Sequence[Photo]) -> None:
        self.done: list[dict[str, Any]] = []
        self.status = "Preparing the pretrained model, which takes a few minutes the first time."
        self.status = self.status if model == Path(NAME) else "Loading the model."
        self._stopped = threading.Event()
        threading.Thread(target=self._work, args=(project, model, photos), daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _work(self, project: Path, model: Path, photos: Sequence[Photo]) -> None:
        try:
            captioner = Captioner.load(model)
            self.status = ""
            with scratch("suggestions", project) as get_or_compute:
                wanted = takewhile(lambda _: not self._stopped.is_set(), photos)
                for record in suggest(captioner, wanted, get_or_compute):
                    self.done.append(record)
        except (CaptionistError, OSError) as error:
            self.status = f"No captions can be suggested, but you can type your own. {error_message(error)}"


def suggest(captioner: Captioner, photos: Iterable[Photo], get_or_compute: GetOrCompute) -> Iterator[dict[str, Any]]:
    return thread_map(partial(_suggestion, captioner, cache_key(__name__, captioner.id), get_or_compute), photos)


def _suggestion(captioner: Captioner, method: str, get_or_compute: GetOrCompute, photo: Photo) -> dict[str, Any]:
    facts = {name: value for name, value in photo.facts.items() if name in captioner.facts}

    def compute() -> bytes:
        caption, likelihood = captioner.assess(photo.path, photo.own, facts, CANDIDATES)
        others = [each.text for each in caption.alternatives]
        return json.dumps({**caption.as_record(), "alternatives": others, "likelihood": likelihood}).encode()

    try:
        status = (pack_of(photo.path) or photo.path).stat()
        key = digest(method, photo.name, status.st_size, status.st_mtime_ns, photo.own, facts)
        return {"name": photo.name, **json.loads(get_or_compute(key, compute))}
    except (ImageError, FileNotFoundError) as error:
        return {"name": photo.name, "error": f"This photo cannot be read: {error_message(error)}."}
