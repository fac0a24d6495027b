"""Captions images with a saved model."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, repeat, takewhile, zip_longest
from pathlib import Path
from typing import TypedDict, Unpack, cast, overload

import numpy as np
from PIL import Image

from captionist.compute.threads import thread_map
from captionist.errors import CaptionistError
from captionist.images.loading import ImageError, ImageSource, load_pixels
from captionist.model import folder as layout
from captionist.model.generator import Caption, Generator
from captionist.model.pretrained import model_folder
from captionist.text.facts import Facts
from captionist.vision.runtime import Encoder, Features

__all__ = ["Caption", "Captioner", "ImageError"]

BATCH = 8  # The most images in one search. With more, captions would come in bursts.
FIRST_BATCHES = (1, 1, 2, 4)  # These are small, so that the first caption comes soon.

GivenFacts = Mapping[str, object]
Encoded = tuple[Features, Facts]


class Options(TypedDict, total=False):
    beam_width: int | None
    best: int
    attention: bool
    facts: GivenFacts | Iterable[GivenFacts] | None
    prefix: str
    consensus: bool


class Captioner:
    """Images are paths, the bytes of files, PIL images, or arrays of (height, width[, channels])."""

    def __init__(self, generator: Generator, encoder: Encoder) -> None:
        self._generator, self._encoder = generator, encoder
        self.id: str = generator.id  # It differs between any two models.
        self.attends: bool = generator.manifest.attends
        self.beam_width: int = generator.manifest.decoding.beam_width
        self.facts: list[str] = generator.facts.names  # The names of the facts that the model takes.

    @classmethod
    def load(cls, folder: str | os.PathLike[str] = "model", one_at_a_time: bool = False) -> "Captioner":
        """Load a model folder, or the untuned model that is named `pretrained`.

        With `one_at_a_time`, all cores work on each image. That is quicker for single images and slower for many,
        and it gives the same captions.
        """
        path = model_folder(Path(folder))
        return cls(Generator(path, one_at_a_time), Encoder(path / layout.ENCODER, one_at_a_time))

    @overload
    def caption(self, images: ImageSource, **options: Unpack[Options]) -> Caption: ...  # type: ignore[overload-overlap]

    @overload
    def caption(self, images: Iterable[ImageSource], **options: Unpack[Options]) -> list[Caption]: ...

    def caption(
        self, images: ImageSource | Iterable[ImageSource], **options: Unpack[Options]
    ) -> Caption | list[Caption]:
        """A caption for one image, or a list for several. An image that cannot be read raises `ImageError`.

        The options are those of `stream`.
        """
        captions = []
        for result in self.stream(images, **options):
            if isinstance(result, ImageError):
                raise result
            captions.append(result)
        return captions[0] if _is_one(images) else captions

    def stream(
        self,
        images: ImageSource | Iterable[ImageSource],
        *,
        beam_width: int | None = None,
        best: int = 1,
        attention: bool = False,
        facts: GivenFacts | Iterable[GivenFacts] | None = None,
        prefix: str = "",
        consensus: bool = True,
    ) -> Iterator[Caption | ImageError]:
        """Captions in order, reading only a little ahead. An image that cannot be read yields its error.

        `facts` is one mapping of names to values for all the images, or a mapping for each image. Every caption
        starts with `prefix`. Without `consensus`, the search is plain beam search.
        """
        sources: Iterable[ImageSource] = [images] if _is_one(images) else images  # type: ignore[assignment,list-item]
        generator = self._generator

        def decode(batch: list[Encoded | ImageError]) -> list[Caption | ImageError]:
            whole = [each for each in batch if not isinstance(each, ImageError)]
            features = [np.array([each[name] for each, _ in whole]) for name in generator.manifest.features]
            known = [own for _, own in whole]
            found = generator.generate(features, beam_width, best, attention, known, prefix, consensus) if whole else []
            return [each if isinstance(each, ImageError) else found.pop(0) for each in batch]

        encoded = thread_map(self._encode, self._with_facts(sources, facts), self._encoder.workers)
        sizes = chain(FIRST_BATCHES, repeat(min(BATCH, generator.batch_size)))
        batches = takewhile(bool, (list(islice(encoded, size)) for size in sizes))
        for results in thread_map(decode, batches, generator.workers):
            yield from results

    def assess(
        self, image: ImageSource, captions: Sequence[str], facts: GivenFacts, best: int
    ) -> tuple[Caption, float]:
        """The model's own caption, and the likelihood of the least likely of `captions`."""
        known, encoded = self._generator.facts.checked(facts), self._encoder(load_pixels(image, self._encoder.size))
        features = [encoded[name][None] for name in self._generator.manifest.features]
        (own,) = self._generator.generate(features, best=best, facts=[known])
        return own, min((self._generator.likelihood(features, known, text) for text in captions), default=1)

    def _with_facts(
        self, sources: Iterable[ImageSource], facts: GivenFacts | Iterable[GivenFacts] | None
    ) -> Iterator[tuple[ImageSource, Facts]]:
        check = self._generator.facts.checked
        if facts is None or hasattr(facts, "items"):
            yield from zip(sources, repeat(check({} if facts is None else cast(GivenFacts, facts))))
            return
        for source, own in zip_longest(sources, cast(Iterable[GivenFacts], facts)):
            if source is None or not hasattr(own, "items"):
                raise CaptionistError("facts must be one mapping of names to values, or a mapping for each image.")
            yield source, check(own)

    def _encode(self, item: tuple[ImageSource, Facts]) -> Encoded | ImageError:
        source, facts = item
        try:
            return self._encoder(load_pixels(source, self._encoder.size)), facts
        except ImageError as error:
            name = os.fspath(source) if isinstance(source, str | os.PathLike) else "The image"
            return ImageError(f"{name} cannot be read: {error}")


def _is_one(images: object) -> bool:
    return (
        images.ndim != 4
        if isinstance(images, np.ndarray)
        else isinstance(images, str | os.PathLike | bytes | Image.Image)
    )
