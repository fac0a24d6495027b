"""From features to captions, on LiteRT. The stages, the command, the API and the app all write with this."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from queue import Empty, LifoQueue
from typing import TYPE_CHECKING

import numpy as np

from captionist.core.errors import CaptionistError
from captionist.core.litert import Graph
from captionist.core.parallel import CORES, progress, thread_map
from captionist.model import folder as layout
from captionist.model.folder import graph_paths, read_manifest
from captionist.search.beam import beam_search
from captionist.search.consensus import Consensus
from captionist.search.memory import Memory
from captionist.search.steps import Arrays, Begin, Hypothesis, ensemble, follow, stepper
from captionist.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from captionist.vision.store import Store

MAX_BEAM_WIDTH = 100
BATCH = 32


@dataclass(frozen=True)
class Caption:
    text: str
    confidence: float  # The geometric mean of the words' probabilities, from 0 to 1.
    words: tuple[str, ...] = field(repr=False)
    alternatives: tuple["Caption", ...] = field(default=(), repr=False)  # The runners-up, best first.
    attention: np.ndarray | None = field(default=None, repr=False, compare=False)  # (words, side, side)
    score: float = field(default=0, repr=False, compare=False)  # What the search ranked it by. Higher is better.

    def __str__(self) -> str:
        return self.text


class Writer:
    """A model folder's decoder. Threads may share one."""

    def __init__(self, folder: Path) -> None:
        self.manifest = read_manifest(folder)
        self.tokenizer = Tokenizer.load(folder / layout.TOKENIZER)
        self._files = [[path.read_bytes() for path in graph_paths(folder, n)] for n in range(self.manifest.members)]
        self._idle: LifoQueue[list[list[Graph]]] = LifoQueue()
        self._memory = Memory.load(folder / layout.MEMORY) if self.manifest.decoding.samples else None

    def write(
        self, features: Arrays, beam_width: int | None = None, best: int = 1, attention: bool = False
    ) -> list[Caption]:
        """A caption for each row of `features`, with up to `best` - 1 alternatives."""
        width = self.manifest.decoding.beam_width if beam_width is None else beam_width
        if not (1 <= width <= MAX_BEAM_WIDTH and 1 <= best <= MAX_BEAM_WIDTH):
            raise CaptionistError(f"The beam width and the number of captions must be from 1 to {MAX_BEAM_WIDTH}.")
        with self._graphs() as graphs:
            members = [stepper(start, step, self.manifest.contexts, features) for start, step in graphs]
            found = self._search(members, features, width)
            if best > width:  # Asking for alternatives never changes the caption itself.
                wider = self._search(members, features, best, plain=width == 1)
                found = [[*ours, *theirs] for ours, theirs in zip(found, wider, strict=True)]
            wanted = attention and self.manifest.attends
            maps = follow(ensemble(members)(), [each[0].tokens for each in found]) if wanted else [None] * len(found)
        return [self._caption(each, best, weights) for each, weights in zip(found, maps, strict=True)]

    def write_stored(self, store: "Store", images: Sequence[str], attention: bool = False) -> list[Caption]:
        """Captions for images whose features were extracted before, on all cores."""

        def write(start: int) -> list[Caption]:
            return self.write(store.batch(self.manifest.features, images[start : start + BATCH]), attention=attention)

        starts = range(0, len(images), BATCH)
        batches = progress(thread_map(write, starts, min(CORES, 8)), "Captioning", len(starts))
        return [caption for batch in batches for caption in batch]

    def _search(
        self, members: list[Begin], features: Arrays, width: int, plain: bool = False
    ) -> list[list[Hypothesis]]:
        """Consensus, if the model has it and there is a choice. `plain` keeps to beam search."""
        decoding, images, limit = self.manifest.decoding, len(features[0]), self.tokenizer.max_words

        def beams(begin: Begin) -> list[list[Hypothesis]]:
            return beam_search(begin(), images, width, limit, decoding.length_penalty, decoding.repeat_penalty)

        if not (self._memory and decoding.samples) or width == 1 or plain:
            return beams(ensemble(members))
        near = [self._memory.nearest(vector, decoding.neighbours) for vector in features[0] if decoding.neighbours]
        ranker = Consensus(self._memory.rarity, self.tokenizer.marks, decoding.samples, limit, decoding.repeat_penalty)
        return ranker.rank([*map(beams, members)], [member() for member in members], near)

    def _caption(self, found: list[Hypothesis], best: int, weights: np.ndarray | None) -> Caption:
        distinct: dict[str, Caption] = {}
        for each in found:
            text, confidence = self.tokenizer.decode(each.tokens), math.exp(each.log_probability / len(each.tokens))
            words = tuple(self.tokenizer.spell(each.tokens))
            distinct.setdefault(text, Caption(text, round(confidence, 4), words, score=round(each.score, 4)))
        first, *others = distinct.values()
        others = sorted(others[: best - 1], key=lambda each: -each.score)
        if weights is not None:
            side = math.isqrt(weights.shape[1])
            weights = weights[: len(first.words)].reshape(-1, side, side)
        return replace(first, alternatives=tuple(others), attention=weights)

    @contextmanager
    def _graphs(self) -> Iterator[list[list[Graph]]]:
        """Each member's two graphs, for this thread alone."""
        try:
            graphs = self._idle.get_nowait()
        except Empty:
            graphs = [[Graph(content) for content in pair] for pair in self._files]
        yield graphs
        self._idle.put(graphs)
