"""Where stages read and write, from the project's root. `dvc.yaml` names the same places."""

import os
from pathlib import Path

PARAMS, PIPELINE, LOCK = Path("params.yaml"), Path("dvc.yaml"), Path("dvc.lock")
NO_FILE = Path("data/none")
INPUT = Path("data/input")  # The user's folder, which a new project's `data.path` names.
INPUT_NOTE = INPUT / "README.txt"
DERIVED, PREDICTIONS = Path("data/derived"), Path("data/predictions.json")
MODEL, METRICS, REPORT = Path("model"), Path("metrics"), Path("report")

MANIFEST = "model.json"  # The file that marks a model folder.

LOCATED = DERIVED / "located.txt"
PRESET_LINK, SPACY_LINK = DERIVED / "links/preset", DERIVED / "links/spacy_model"
BUILTIN = DERIVED / "builtin"
CAPTIONS = DERIVED / "captions.json"  # Image → captions as they were written.
IMAGES = DERIVED / "images.json"  # Image → SHA-256.
SPLITS = DERIVED / "splits.json"  # Split → images.
FACTS = DERIVED / "facts.json"  # `names`, and `images`: image → name → value.
PROBLEMS = DERIVED / "problems.txt"
CLEANED = DERIVED / "cleaned.json"
RESIZED = DERIVED / "resized.h5"
FEATURES = DERIVED / "features.h5"
ENCODER = DERIVED / "encoder"  # The converted encoder that made the features.
VIEWS = DERIVED / "views.h5"
TOKENIZER = DERIVED / "tokenizer.json"
FACT_ENCODER = DERIVED / "fact_encoder.json"
EMBEDDINGS = DERIVED / "embeddings.npy"
TRAINED = DERIVED / "trained"
REFINED = DERIVED / "refined"
CALIBRATION = DERIVED / "calibration.json"  # Image → caption, for the validation images that `export` captioned.
EVALUATION = DERIVED / "evaluation.json"  # Split → each scored image, with its caption and references.

DATA_METRICS = METRICS / "data.json"
VOCABULARY_METRICS = METRICS / "vocabulary.json"
EMBEDDING_METRICS = METRICS / "embeddings.json"
TRAINING_METRICS = METRICS / "training.json"
HISTORY = METRICS / "history.csv"
SELF_CRITICAL_METRICS = METRICS / "self_critical.json"
SCORES = METRICS / "scores.json"
DIAGNOSTICS = METRICS / "diagnostics.json"

# DVC or Captionist may replace these at any time, so a user's files must never be kept in them.
REPLACED = (DERIVED, PREDICTIONS, MODEL, METRICS, REPORT, Path(".scratch"), Path(".dvc"))


def dataset_folder(data_path: Path, project: Path = Path()) -> Path:
    """Where the images are. The built-in set stands in while a new project's own folder is still empty."""
    if data_path == INPUT:
        visible = (path for path in (project / INPUT).glob("*") if not path.name.startswith("."))
        if all(path.name == INPUT_NOTE.name for path in visible):
            return project / BUILTIN
    return project / data_path


def main_project() -> Path:
    """The project's own folder, also in a queued run, which works in a copy."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()
