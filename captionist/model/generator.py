"""Generates captions from features. The stages, the command, the API and the app all use this."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from captionist.compute.threads import CORES, progress, thread_map
from captionist.errors import CaptionistError
from captionist.model import folder as layout
from captionist.model.folder import model_id, read_manifest
from captionist.model.saved_decoder import SavedDecoder
from captionist.model.saved_language_model import ARCHITECTURE, load_members
from captionist.search.beam import beam_search
from captionist.search.mbr import MBR
from captionist.search.neighbours import NeighbourIndex
from captionist.search.steering import guided, steered
from captionist.search.steps import Arrays, Begin, Hypothesis, Steppable, ensemble, follow
from captionist.text.facts import FactEncoder, Facts, filled, slot_tokens, with_slots
from captionist.text.loading import load_tokenizer
from captionist.text.prefix import Prefix
from captionist.text.tokenizer import END
from captionist.text.words import split_words
from captionist.trust.confidence import is_good, right_words, verdict
from captionist.trust.evidence import Evidence
from captionist.trust.familiarity import image_vectors
from captionist.trust.judge import Judge

if TYPE_CHECKING:
    from captionist.storage.store import Store

MAX_BEAM_WIDTH = 100
FLUENCY = 0.05  # The weight of its log-probability in a caption's match. Without it, a list of apt words would win.
UNKNOWN_LOG_PROBABILITY = -10  # For a word that the model cannot write.


@dataclass(frozen=True)
class Caption:
    text: str
    confidence: float  # The chance that the caption is good. See `trust.confidence`.
    words: tuple[str, ...] = field(repr=False)
    alternatives: tuple["Caption", ...] = field(default=(), repr=False)  # The next best captions, in order.
    attention: np.ndarray | None = field(default=None, repr=False, compare=False)  # (words, side, side)
    score: float = field(default=0, repr=False, compare=False)  # What the search ranked it by. Higher is better.
    unfamiliar: bool = False  # Whether the image is unlike the training images.
    doubtful: tuple[str, ...] = ()  # The words to check.
    evidence: Evidence | None = field(default=None, repr=False, compare=False)  # What the verdict rests on.
    match: float = field(default=0, repr=False, compare=False)  # See `trust.probe`.

    def __str__(self) -> str:
        return self.text

    def as_record(self) -> dict[str, Any]:
        """The keys that a caption has in JSON."""
        doubt = {"confidence": self.confidence, "unfamiliar": self.unfamiliar, "doubtful": list(self.doubtful)}
        return {"caption": self.text, **doubt}


class Generator:
    """Searches for captions with a model folder's decoders. Threads may share one."""

    def __init__(self, folder: Path, one_at_a_time: bool = False) -> None:
        self.manifest = manifest = read_manifest(folder)
        self.id = model_id(folder)
        self.tokenizer = load_tokenizer(folder / layout.TOKENIZER)
        self.facts = FactEncoder.load(folder / layout.FACTS)
        self.judge = Judge.load(folder / layout.TRUST)
        self._slots = slot_tokens(self.facts.names, self.tokenizer)
        self._pretrained = manifest.architecture == ARCHITECTURE
        # The images in one search, and the searches that run at once. A language model's caches are large.
        self.batch_size, self.workers = (4, min(CORES, 4)) if self._pretrained else (32, min(CORES, 8))
        self.members: list[Steppable] = (
            load_members(folder, manifest.members, CORES if one_at_a_time else 1)
            if self._pretrained
            else [SavedDecoder(folder, member, manifest.contexts) for member in range(manifest.members)]
        )
        self._index = NeighbourIndex.load(folder / layout.NEIGHBOURS) if self.manifest.decoding.samples else None

    def generate(
        self,
        features: Arrays,
        beam_width: int | None = None,
        best: int | None = 1,
        attention: bool = False,
        facts: Sequence[Facts] = (),
        prefix: str = "",
        consensus: bool = True,
    ) -> list[Caption]:
        """A caption for each row of `features` and of `facts`, with up to `best` - 1 alternatives, or with all."""
        width = self.manifest.decoding.beam_width if beam_width is None else beam_width
        if not (1 <= width <= MAX_BEAM_WIDTH and (best is None or 1 <= best <= MAX_BEAM_WIDTH)):
            raise CaptionistError(f"The beam width and the number of captions must be from 1 to {MAX_BEAM_WIDTH}.")
        facts = facts or [{}] * len(features[0])
        start, inputs = Prefix.of(prefix, self.tokenizer), self.facts.extend(features, facts, self.tokenizer)
        empty_slots = [[token for name, token in self._slots.items() if name not in own] for own in facts]
        vectors, members = image_vectors(features[0]), [member.begin(inputs) for member in self.members]
        if (probe := self.judge.probe) and (guidance := self.manifest.decoding.guidance):
            biases = guidance * np.array([probe.lift(probe.predict(vector)) for vector in vectors], np.float32)
            members = [guided(member, probe.tokens, biases) for member in members]
        members = [steered(member, start.tokens, self.tokenizer.continuations, empty_slots) for member in members]
        limit = self.tokenizer.max_words + len(start.tokens)
        found = self._search(members, features, width, limit, plain=not consensus)
        witnesses = [
            self.judge.witness(vector, candidates, self.tokenizer, own, len(start.tokens))
            for vector, candidates, own in zip(vectors, found, facts, strict=True)
        ]
        # A second, wider search finds the alternatives, so that asking for them never changes the caption itself.
        if best and best > width:
            wider = self._search(members, features, best, limit, plain=width == 1 or not consensus)
            found = [[*ours, *theirs] for ours, theirs in zip(found, wider, strict=True)]
        maps: Sequence[np.ndarray | None] = [None] * len(found)
        if attention and self.manifest.attends:
            maps = [each.attention for each in follow(ensemble(members)(), [own[0].tokens for own in found])]
        rows = zip(found, maps, facts, witnesses, strict=True)
        return [self._caption(each, best, weights, own, start, witness) for each, weights, own, witness in rows]

    def likelihood(self, features: Arrays, facts: Facts, caption: str) -> float:
        """The geometric mean of the probabilities that the model gives to the tokens of someone's caption."""
        tokens = self.tokenizer.encode(
            caption if self._pretrained else with_slots(" ".join(split_words(caption)), facts)
        )
        inputs = self.facts.extend(features, [facts], self.tokenizer)
        (followed,) = follow(ensemble([member.begin(inputs) for member in self.members])(), [tokens])
        return math.exp(followed.log_probabilities.clip(min=UNKNOWN_LOG_PROBABILITY).mean())

    def generate_stored(
        self,
        store: "Store",
        images: Sequence[str],
        facts: Mapping[str, Facts],
        attention: bool = False,
        best: int | None = 1,
    ) -> list[Caption]:
        """Captions for images whose features were extracted before, on all cores."""

        def generate(start: int) -> list[Caption]:
            batch = images[start : start + self.batch_size]
            own = [facts.get(image, {}) for image in batch]
            return self.generate(store.batch(self.manifest.features, batch), best=best, attention=attention, facts=own)

        starts = range(0, len(images), self.batch_size)
        batches = progress(thread_map(generate, starts, self.workers), "Captioning", len(starts))
        return [caption for batch in batches for caption in batch]

    def _search(
        self, members: list[Begin], features: Arrays, width: int, limit: int, plain: bool = False
    ) -> list[list[Hypothesis]]:
        """Beam search, then MBR if the model uses it and there are several beams. `plain` leaves MBR out."""
        decoding, images = self.manifest.decoding, len(features[0])

        def beams(begin: Begin) -> list[list[Hypothesis]]:
            return beam_search(begin(), images, width, limit, decoding.length_penalty, decoding.repeat_penalty)

        if not (self._index and decoding.samples) or width == 1 or plain:
            return beams(ensemble(members))
        near = [self._index.nearest(vector, decoding.neighbours) for vector in features[0] if decoding.neighbours]
        mbr = MBR(self._index.frequencies, self.tokenizer.punctuation, decoding.samples, limit, decoding.repeat_penalty)
        ranked = mbr.rank([*map(beams, members)], [member() for member in members], near)
        return [*map(self._reranked, ranked, image_vectors(features[0]))]

    def _reranked(self, candidates: list[Hypothesis], vector: np.ndarray) -> list[Hypothesis]:
        if not (probe := self.judge.probe) or not self.manifest.decoding.guidance:
            return candidates
        fits = probe.matches(vector, (set(each.tokens) - self.tokenizer.punctuation - {END} for each in candidates))
        pairs = [(each, fit + FLUENCY * each.log_probability) for each, fit in zip(candidates, fits, strict=True)]
        scored = [
            replace(each, match=match, score=each.score + float(probe.reranking) * match) for each, match in pairs
        ]
        return sorted(scored, key=lambda each: -each.score)

    def _caption(
        self,
        found: list[Hypothesis],
        best: int | None,
        weights: np.ndarray | None,
        facts: Facts,
        prefix: Prefix,
        witness: Callable[[Hypothesis], Evidence],
    ) -> Caption:
        distinct: dict[object, Caption] = {}
        for each in found:
            text = prefix.put_into(self.tokenizer.decode(each.tokens), partial(filled, facts=facts))
            if (key := text if best else each.tokens) not in distinct:  # Other tokens may spell the same text.
                words = tuple(filled(word, facts) for word in self.tokenizer.spell(each.tokens))
                evidence = witness(each)
                doubt = verdict(evidence, self.judge.calibration)._asdict()
                distinct[key] = Caption(
                    text, words=words, score=round(each.score, 4), evidence=evidence, match=each.match, **doubt
                )
            if len(distinct) == best:
                break
        first, *others = distinct.values()
        others = sorted(others, key=lambda each: -each.score)
        if weights is not None:
            side = math.isqrt(weights.shape[1])
            weights = weights[: len(first.words)].reshape(-1, side, side)
        return replace(first, alternatives=tuple(others), attention=weights)


def judged(caption: Caption, references: Sequence[str]) -> dict[str, Any]:
    """A caption's record, with whether it is good in the sense that its confidence predicts."""
    words = caption.evidence.words if caption.evidence else []
    return {**caption.as_record(), "good": is_good(right_words(words, references))}
