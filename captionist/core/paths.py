"""Where stages read and write, from the project's root. `dvc.yaml` names the same places."""

from pathlib import Path

PARAMS, PIPELINE = Path("params.yaml"), Path("dvc.yaml")
NO_FILE = Path("data/none")
BUILTIN, DERIVED, PREDICTIONS = Path("data/builtin"), Path("data/derived"), Path("data/predictions.json")
MODEL, METRICS, REPORT = Path("model"), Path("metrics"), Path("report")

CAPTIONS = DERIVED / "captions.json"  # Image → captions as they were written.
IMAGES = DERIVED / "images.json"  # Image → SHA-256.
SPLITS = DERIVED / "splits.json"  # Split → images.
PROBLEMS = DERIVED / "problems.txt"
CLEANED = DERIVED / "cleaned.json"
RESIZED = DERIVED / "resized.h5"
FEATURES = DERIVED / "features.h5"
VIEWS = DERIVED / "views.h5"
TOKENIZER = DERIVED / "tokenizer.json"
EMBEDDINGS = DERIVED / "embeddings.npy"
TRAINED = DERIVED / "trained"
REFINED = DERIVED / "refined"
EVALUATION = DERIVED / "evaluation.json"  # Split → each scored image, with its caption and references.

DATA_METRICS = METRICS / "data.json"
VOCABULARY_METRICS = METRICS / "vocabulary.json"
EMBEDDING_METRICS = METRICS / "embeddings.json"
TRAINING_METRICS = METRICS / "training.json"
HISTORY = METRICS / "history.csv"
SELF_CRITICAL_METRICS = METRICS / "self_critical.json"
SCORES = METRICS / "scores.json"
DIAGNOSTICS = METRICS / "diagnostics.json"

REPLACED = (BUILTIN, DERIVED, MODEL, METRICS, REPORT, Path(".scratch"), Path(".dvc"))  # No place for users' files.
