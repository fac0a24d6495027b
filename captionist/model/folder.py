"""The model folder.

`model.json` holds `format`; `architecture`; `features`, the encoder's outputs that the decoder takes;
`contexts` (see `search.steps.stepper`); `attends`; `members`; `decoding`; and `files`, each other
file's CRC-32. Those are `tokenizer.json`, `encoder/` (see `vision.conversion`), `decoder/N-start.tflite`
and `decoder/N-step.tflite` for each member, `memory.h5` (see `search.neighbours`), `trust.h5` (see `trust.judge`)
and `facts.json` (see `text.facts`).

If the architecture is `smolvlm`, the decoder is `language_model/` (see `model.saved_language_model`), with
`decoder/N-adapters.npz` for each member. An untuned model has no members.
"""

import zlib
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from captionist.errors import CaptionistError
from captionist.pipeline import paths
from captionist.storage.files import digest, files_in, read_json, write_json

FORMAT = 2  # Format 1 has no pretrained models, facts or `trust.h5`, and its tokenizer is of format 1 too.
HOLDS_CAPTIONS = (
    "With decoding.neighbours above 0, the model holds the training captions and a vector for each training image. "
    "Set it to 0 for a model that you will share."
)
MANIFEST = paths.MANIFEST
TOKENIZER = "tokenizer.json"
FACTS = "facts.json"
ENCODER = "encoder"
LANGUAGE_MODEL = "language_model"
TRUST = "trust.h5"
NEIGHBOURS = "memory.h5"
CHECKPOINTS = "checkpoints"


@dataclass(frozen=True)
class Decoding:
    """The params under `decoding`."""

    beam_width: int
    length_penalty: float
    repeat_penalty: float
    samples: int
    neighbours: int
    guidance: float = 0  # Format 1 has none.

    @property
    def holds_captions(self) -> bool:
        return bool(self.samples and self.neighbours)


@dataclass(frozen=True)
class Decoders:
    """What kind of decoders a model folder holds."""

    architecture: str
    features: list[str]
    contexts: int
    attends: bool
    members: int


@dataclass(frozen=True)
class Manifest(Decoders):
    decoding: Decoding


def graph_paths(folder: Path, member: int) -> tuple[Path, Path]:
    return folder / f"decoder/{member}-start.tflite", folder / f"decoder/{member}-step.tflite"


def adapters_path(folder: Path, member: int) -> Path:
    return folder / f"decoder/{member}-adapters.npz"


def write_manifest(folder: Path, manifest: Manifest) -> None:
    files = {
        path.relative_to(folder).as_posix(): _checksum(path) for path in files_in(folder) if path != folder / MANIFEST
    }
    write_json(folder / MANIFEST, {"format": FORMAT, **asdict(manifest), "files": files})


def read_manifest(folder: Path) -> Manifest:
    """The manifest of a folder whose files are all whole."""
    if not (folder / MANIFEST).is_file():
        raise CaptionistError(f"There is no model in {folder}. {_remedy(folder)}")
    try:
        stored = read_json(folder / MANIFEST)
        if stored["format"] > FORMAT:
            raise CaptionistError(
                f"The model in {folder} has format {stored['format']}, and this Captionist reads up to {FORMAT}. "
                "Install a newer release."
            )
        for name, checksum in stored["files"].items():
            if _checksum(folder / name) != checksum:
                raise ValueError(f"{name} has changed")
        values = {field.name: stored[field.name] for field in fields(Manifest)}
        values["decoding"] = Decoding(**stored["decoding"])
        return Manifest(**values)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise CaptionistError(f"The model in {folder} is damaged ({error}). {_remedy(folder)}") from error


def model_id(folder: Path) -> str:
    """A short name for a model's content. The manifest has the checksum of every other file."""
    return digest(read_json(folder / MANIFEST))[:12]


def _checksum(path: Path) -> int:
    data = path.read_bytes()
    return zlib.crc32(data.replace(b"\r\n", b"\n") if path.suffix == ".json" else data)  # Git may change line ends.


def _remedy(folder: Path) -> str:
    project = folder.absolute().parent
    if folder.name != paths.MODEL.name or not (project / paths.PIPELINE).is_file():
        return "Name a whole copy of a project's model/, or a folder from `captionist export`."
    if (project / paths.LOCK).is_file():
        return "`dvc checkout --force model` brings back the last finished one, and `dvc repro` trains one."
    return "`dvc repro` trains one."
