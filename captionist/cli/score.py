"""`captionist score`."""

from pathlib import Path

from captionist.cli.output import show, show_json
from captionist.dataset.references import read_predictions, references_for
from captionist.readers.records import Hints
from captionist.scoring import extras
from captionist.scoring.scores import NAMES, References


def score_captions(predictions: Path, references: Path, hints: Hints, meteor: bool, as_json: bool) -> None:
    predicted = read_predictions(predictions)
    texts = references_for(list(predicted), references, hints)
    scores = References(texts).score(list(predicted.values()))
    if meteor:
        scores["meteor"] = extras.meteor(list(predicted.values()), texts)
    if as_json:
        show_json(scores)
    else:
        show(f"{'Images':8}{len(texts):7}")
        show(*(f"{NAMES.get(name, name.upper()):8}{value:7.2f}" for name, value in scores.items()))
