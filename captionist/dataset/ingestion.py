"""Reads and checks a data set. `ingest` and `captionist check` both run this."""

import posixpath
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import regex

from captionist.cache.scratch import GetOrCompute, always_compute
from captionist.dataset.contents import hints_of, read_contents
from captionist.pipeline.params import Data
from captionist.readers.corrections import Corrections
from captionist.readers.facts import read_facts, suggest_facts, with_corrected_cells
from captionist.readers.image_names import ImageIndex
from captionist.readers.matching import Matched
from captionist.readers.records import BY_FOLDER, EMBEDDED, Hints, Problem, Source
from captionist.readers.tables.headings import heading
from captionist.splits.assignment import add_to_splits, assign_splits, families, split_hash
from captionist.splits.copies import identical_pairs, near_pairs
from captionist.splits.fingerprints import Fingerprint, fingerprints
from captionist.splits.given import UNLISTED, given_splits, marks_of
from captionist.text.tidying import UNSPACED

MIN_IMAGES, MIN_TRAINING_IMAGES = 10, 5
EXAMPLES = 3
_CHARACTER = regex.compile(UNSPACED)


@dataclass(frozen=True)
class Dataset:
    """Images go by their path within the data set's folder."""

    captions: dict[str, list[str]]
    checksums: dict[str, str]
    splits: dict[str, list[str]]
    facts: dict[str, dict[str, str]]
    suggested_facts: dict[str, int]  # See `readers.facts.suggest_facts`.
    sources: dict[str, str]  # The files that were read, and their layouts.
    passed_over: list[str]  # The files and the columns of text that were not used.
    found: dict[str, int]  # Captioned images and their captions, before any were left out.
    problems: list[Problem]
    error: str | None  # Why the data set cannot be trained on, if it cannot.

    def examples(self) -> list[dict[str, Any]]:
        """The first few images with their captions, in which a person can see a misread."""
        return [{"image": image, "captions": self.captions[image]} for image in sorted(self.captions)[:EXAMPLES]]

    def summary(self) -> dict[str, Any]:
        lengths = [_length(caption) for captions in self.captions.values() for caption in captions] or [0]
        return {
            "images": len(self.captions),
            "captions": sum(map(len, self.captions.values())),
            "splits": {split: len(images) for split, images in self.splits.items()},
            "found": self.found,
            "words": {"fewest": min(lengths), "mean": round(fmean(lengths), 2), "most": max(lengths)},
            "suggested_facts": self.suggested_facts,
            "problem_counts": dict(sorted(Counter(problem.kind for problem in self.problems).items())),
        }


def _length(caption: str) -> int:
    return caption.count(" ") + 1 if caption.isascii() else len(_CHARACTER.sub(" x ", caption).split())


def read_dataset(
    root: Path,
    hints: Hints,
    limit: int | None = None,
    val_share: float = 0.1,
    test_share: float = 0.1,
    get_or_compute: GetOrCompute = always_compute,
    project: Path | None = None,
) -> Dataset:
    contents = read_contents(root, hints, project)
    index, sources, matched = contents.index, contents.sources, contents.matched
    corrections = contents.corrections.read() if contents.corrections else Corrections()
    if contents.no_captions and not corrections.rows:
        raise contents.no_captions
    corrected = {image: corrections.captions_of(image) for image in corrections.rows}
    if len(matched.captions) < MIN_IMAGES:  # There are no splits to keep, so the corrections are the data set.
        matched.captions |= {image: texts for image, texts in corrected.items() if texts}
    captions = {image: texts for image, texts in (matched.captions | corrected).items() if texts}
    added = captions.keys() - matched.captions.keys()

    given, split_problems = given_splits(matched, index.paths, hints)
    problems = matched.problems
    problems += corrections.problems
    found = {"images": len(captions), "captions": sum(map(len, captions.values()))}
    uncaptioned = sorted(index.paths - matched.mentioned - corrected.keys())
    problems += [Problem("uncaptioned image", image, None, "left out") for image in uncaptioned]

    facts, fact_problems = read_facts(with_corrected_cells(matched.rows, corrections.rows), hints.facts)
    suggested = suggest_facts(matched.rows, matched.captions)
    problems += split_problems + fact_problems
    names = sorted(matched.captions.keys() - {each.file for each in split_problems if each.kind == UNLISTED})
    # Copies are paired with the first of them. Added images go last, so that the data set's own pairs stay the same.
    names = [*(sorted(sorted(names, key=split_hash)[:limit]) if limit else names), *sorted(added)]
    prints: dict[str, Fingerprint] = {}
    for name, result in zip(names, fingerprints(root, names, get_or_compute), strict=True):
        if isinstance(result, Fingerprint):
            prints[name] = result
        else:
            problems.append(Problem("broken image", name, None, str(result)))

    pairs = [*identical_pairs(prints), *(near_pairs(root, prints) if hints.find_copies else ())]
    problems += [
        Problem("duplicate image", later, None, f"a copy of {earlier}") for later, earlier in dict(pairs).items()
    ]
    groups = {name: f"{posixpath.dirname(name)}/" for name in prints} if hints.group == BY_FOLDER else matched.groups
    # The images that corrections add or leave out take no part in the splitting, so that they move no other image.
    own = {name: each for name, each in prints.items() if name not in added}
    own_pairs = [pair for pair in pairs if added.isdisjoint(pair)]
    splits, overlaps = assign_splits(families(own, own_pairs, groups), given, val_share, test_share)
    if added:
        marks = marks_of(matched, index.paths) if given else {}
        overlaps += add_to_splits(splits, added, families(prints, pairs, groups), marks)
    splits = {split: [image for image in images if image in captions] for split, images in splits.items()}
    problems += overlaps

    used = sorted(image for images in splits.values() for image in images)
    return Dataset(
        captions={image: captions[image] for image in used},
        checksums={image: prints[image].checksum for image in used},
        splits=splits,
        facts={image: facts[image] for image in used if image in facts},
        suggested_facts={
            name: share for name, share in suggested.items() if heading(name) not in map(heading, hints.facts)
        },
        sources=_layouts(sources) | ({str(hints.corrections): "corrections"} if corrected else {}),
        passed_over=_passed_over(sources),
        found=found,
        problems=problems,
        error=_unusable(root, matched, index, len(names), len(prints)) or _too_small(splits, hints),
    )


def _layouts(sources: list[Source]) -> dict[str, str]:
    lists = {
        each.name: "splits" if any(row.split for row in each.listed) else "facts" for each in sources if each.listed
    }
    return lists | {
        source.name.replace(f"*{EMBEDDED}", "the images"): source.layout for source in sources if source.rows
    }


def _passed_over(sources: list[Source]) -> list[str]:
    used = {source.name for source in sources if source.rows or source.listed}
    columns = (f"the column {name} of {source.name}" for source in sources for name in source.passed_over)
    return list(dict.fromkeys([*columns, *(source.name for source in sources if source.name not in used)]))


def read_configured(
    root: Path, data: Data, project: Path | None, get_or_compute: GetOrCompute = always_compute
) -> Dataset:
    return read_dataset(root, hints_of(data), data.limit, data.val_share, data.test_share, get_or_compute, project)


def _unusable(root: Path, matched: Matched, index: ImageIndex, tried: int, whole: int) -> str | None:
    """If most of a data set is unusable, a message that names the likely cause."""

    def example(*kinds: str) -> Problem:
        return next(problem for problem in matched.problems if problem.kind in kinds)

    missing, usable = len(matched.missing), len(matched.captions)
    unreadable = sum(problem.kind == "unreadable row" for problem in matched.problems)
    if not index.paths and not usable:
        return f"{root} holds captions but no images. Put the images in it, or in a folder below it."
    if missing > len(matched.mentioned):
        return (
            f"{missing:,} of the {missing + len(matched.mentioned):,} images that the captions name cannot be found "
            f"({next(iter(matched.missing.values()))}; the folder has files such as {min(index.paths)}). "
            "Is the download whole, and is data.image_column right?"
        )
    if unreadable > sum(map(len, matched.captions.values())):
        return f"Most rows cannot be read ({example('unreadable row')})."
    if 2 * usable < len(matched.mentioned):
        first = example("empty caption", "long caption")
        return f"Most images have no usable caption ({first}). Is data.caption_column right?"
    if 2 * whole < tried:
        return (
            f"{tried - whole:,} of {tried:,} images cannot be read ({example('broken image')}). "
            "Is the download whole? Git LFS leaves small text files in place of images until `git lfs pull`."
        )
    return None


def _too_small(splits: dict[str, list[str]], hints: Hints) -> str | None:
    images, training = sum(map(len, splits.values())), len(splits["train"])
    if images < MIN_IMAGES:
        return f"The data set is too small: it has {images} usable images and needs {MIN_IMAGES}. Hundreds are better."
    if training < MIN_TRAINING_IMAGES or not splits["val"]:
        cause = (
            "data.group keeps its images in too few groups" if hints.group else "the rest are held out, or are copies"
        )
        return f"The data set is too small to split: {training} of {images} images are for training, and {cause}."
    return None
