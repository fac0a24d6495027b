"""Fits a model's probe and familiarity on the training images, and its confidence on the validation images."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from captionist.model import folder as layout
from captionist.model.folder import Manifest, write_manifest
from captionist.model.generator import Caption, Generator
from captionist.scoring.scores import CIDER, References
from captionist.storage.store import Store
from captionist.text.cleaning import function_words
from captionist.text.facts import Facts
from captionist.text.tokenizer import END, UNKNOWN, Tokenizer
from captionist.text.vocabulary import WordTokenizer
from captionist.trust.confidence import Calibration, verdict
from captionist.trust.familiarity import Familiarity, image_vectors
from captionist.trust.judge import Judge
from captionist.trust.probe import WordProbe
from captionist.vision.encoders import EncoderRecord

MOST_TRAINING, MOST_VALIDATION = 10_000, 1000  # More images would take longer and change little.
# With more images than this, the probe needs no help from the text tower, which takes a minute for so many words.
FEW_IMAGES, MOST_WORDS = 2000, 1000
RERANKINGS = (0, 0.1, 0.25, 0.6, 1.5, 4)
FEWEST_TO_CHOOSE = 30  # On fewer validation images, the best weight would be chance.

Item = TypeVar("Item")


def calibrate(
    folder: Path,
    manifest: Manifest,
    encoder: EncoderRecord,
    tokenizer: Tokenizer,
    language: str,
    targets: Mapping[str, Sequence[str]],
    references: Mapping[str, Sequence[str]],
    facts: Mapping[str, Facts],
    features: Store,
) -> dict[str, Caption]:
    """Finish a model folder with `trust.h5` and the manifest, and return the validation captions that this took.

    `targets` are the training images' cleaned captions, and `references` the validation images' captions.
    """

    def vectors(images: Sequence[str]) -> np.ndarray:
        return np.concatenate([image_vectors(features.read(manifest.features[0], image)[None]) for image in images])

    def save(judge: Judge) -> None:
        judge.save(folder / layout.TRUST)
        write_manifest(folder, manifest)

    training, validation = _some(list(targets), MOST_TRAINING), _some(list(references), MOST_VALIDATION)
    seen, unseen = vectors(training), vectors(validation)
    ignored = {END, UNKNOWN, *tokenizer.punctuation}
    tokens = [[set(tokenizer.encode(text)) - ignored for text in targets[image]] for image in training]
    probe, stop_words = WordProbe.fit(seen, tokens), function_words(language)
    if (
        encoder.name == "siglip2"
        and manifest.features[0] == "pooled"
        and len(training) < FEW_IMAGES
        and manifest.decoding.guidance
    ):
        probe = _with_text(probe, encoder, tokenizer, stop_words, seen)
    judge = Judge(stop_words, Familiarity.fit(seen, unseen), probe)
    save(judge)

    found = Generator(folder).generate_stored(features, validation, facts, best=None)
    texts = [references[image] for image in validation]
    reranking, captions = _best_reranking([(each, *each.alternatives) for each in found], texts)
    evidence = [caption.evidence for caption in captions if caption.evidence]
    calibration = Calibration.fit(evidence, texts)
    save(replace(judge, probe=replace(probe, reranking=reranking), calibration=calibration))
    rows = zip(validation, captions, evidence, strict=True)
    return {image: replace(caption, **verdict(own, calibration)._asdict()) for image, caption, own in rows}


def _with_text(
    probe: WordProbe, encoder: EncoderRecord, tokenizer: Tokenizer, stop_words: frozenset[str], images: np.ndarray
) -> WordProbe:
    from captionist.training.word_vectors import word_vectors  # Only this needs TensorFlow.

    spelt = enumerate(tokenizer.words if isinstance(tokenizer, WordTokenizer) else [])
    words = dict([(token, word) for token, word in spelt if word[0].isalnum() and word not in stop_words][:MOST_WORDS])
    vectors = word_vectors(encoder, [*words.values()])
    return probe if vectors is None else probe.with_text(dict(zip(words, vectors, strict=True)), images)


def _best_reranking(
    candidates: Sequence[Sequence[Caption]], references: Sequence[Sequence[str]]
) -> tuple[float, list[Caption]]:
    """The weight of the probe's match that gives the best CIDEr, and the captions that it chooses."""
    chosen = {
        weight: [max(own, key=lambda each: each.score + weight * each.match) for own in candidates]
        for weight in (RERANKINGS if len(candidates) >= FEWEST_TO_CHOOSE else [0])
    }
    scorer = References(references)
    weight = max(chosen, key=lambda weight: scorer.statistics([each.text for each in chosen[weight]])[:, CIDER].sum())
    return weight, chosen[weight]


def _some(items: list[Item], most: int) -> list[Item]:
    return items[:: -(-len(items) // most)]
