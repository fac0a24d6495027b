"""Compares two sets of captions on the images that they share."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from captionist.dataset.references import read_predictions, references_for
from captionist.errors import CaptionistError
from captionist.pipeline import paths
from captionist.project.layout import current_project
from captionist.project.runs import fetch, true_params
from captionist.project.settings import describe_change
from captionist.readers.records import Hints
from captionist.scoring.intervals import intervals
from captionist.scoring.scores import CIDER, References, pooled
from captionist.storage.files import read_json

MOST_CHANGED = 5
FEW_IMAGES = 30  # Below this, bootstrap intervals are too narrow to call a difference real.


@dataclass(frozen=True)
class Side:
    params: dict[str, Any]  # Empty for a file.
    captions: dict[str, dict[str, str]]  # By split, then image. A file's are under "".
    references: dict[str, list[str]]


def compare(first: str, second: str, references: Path | None) -> dict[str, Any]:
    """`params` that differ, and for each split in `splits` the paired differences: second minus first."""
    a, b = _load(first), _load(second)
    changes = [
        describe_change(key, value, b.params[key])
        for key, value in a.params.items()
        if b.params.get(key, value) != value
    ]
    known, splits = a.references | b.references, {}
    for split in [name for name in a.captions | b.captions if name] or [""]:
        ours, theirs = (side.captions.get(split, side.captions.get("", {})) for side in (a, b))
        if len(images := sorted(ours.keys() & theirs.keys())) < 2:
            continue
        if known and not references:
            texts = [known[image] for image in images]
        else:
            texts = references_for(images, references or _project_references(), Hints())
        splits[split or "all"] = {
            "images": len(images),
            "only_first": len(ours) - len(images),
            "only_second": len(theirs) - len(images),
            "changed_references": sum(
                a.references.get(image, known.get(image)) != known.get(image) for image in images
            ),
            **_differences(images, [ours[image] for image in images], [theirs[image] for image in images], texts),
        }
    if not splits:
        raise CaptionistError(
            f"{first} and {second} have fewer than two scored images in common, so they cannot be compared."
        )
    return {"params": changes, "splits": splits}


def compare_on_validation(runs: list[str]) -> dict[str, dict[str, Any]]:
    """Each run's paired differences from the one with the best CIDEr, best first. They must share their images."""
    sides = {run: _load(run) for run in runs}
    images = sorted(sides[runs[0]].captions["val"])
    texts = [sides[runs[0]].references[image] for image in images]
    captions = {run: [side.captions["val"][image] for image in images] for run, side in sides.items()}
    ranked = sorted(runs, key=lambda run: -References(texts).statistics(captions[run])[:, CIDER].mean())
    return {
        run: {"images": len(images), **_differences(images, captions[ranked[0]], captions[run], texts)}
        for run in ranked
    }


def _project_references() -> Path:
    try:
        return current_project() / paths.CAPTIONS
    except CaptionistError:
        raise CaptionistError("Outside a project, name the references with --references PATH.") from None


def _load(name: str) -> Side:
    if Path(name).is_file():
        return Side({}, {"": read_predictions(Path(name))}, {})
    if name.lower().endswith((".json", ".jsonl", ".csv")):
        raise CaptionistError(f"{name} does not exist.")
    with tempfile.TemporaryDirectory() as folder:
        fetch(current_project(), name, paths.EVALUATION, Path(folder, "evaluation"))
        evaluation = read_json(Path(folder, "evaluation"))
    return Side(
        true_params(current_project(), name, paths.EVALUATION),
        {split: {row["image"]: row["caption"] for row in rows} for split, rows in evaluation.items()},
        {row["image"]: row["references"] for rows in evaluation.values() for row in rows},
    )


def _differences(images: list[str], first: list[str], second: list[str], texts: list[list[str]]) -> dict[str, Any]:
    references = References(texts)
    before, after = references.statistics(first), references.statistics(second)
    ours, theirs = pooled(before.mean(axis=0)), pooled(after.mean(axis=0))
    scores = {
        name: {
            "first": round(float(ours[name]), 3),
            "second": round(float(theirs[name]), 3),
            "difference": round(float(theirs[name] - ours[name]), 3),
            "interval": [low, high],
            "beyond_noise": (low > 0 or high < 0) if len(images) >= FEW_IMAGES else None,
        }
        for name, (low, high) in intervals(after, before).items()
    }
    gains = 100 * (after[:, CIDER] - before[:, CIDER])
    changed = [
        {"image": images[row], "cider": round(float(gains[row]), 1), "first": first[row], "second": second[row]}
        for row in np.argsort(-np.abs(gains), kind="stable")[:MOST_CHANGED]
        if gains[row]
    ]
    return {"scores": scores, "most_changed": changed}
