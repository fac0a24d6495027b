"""The folder that a training stage writes.

It holds `blueprint.json`, which is a `DecoderConfig` or a `LoraConfig`, and a checkpoint for each member of the
ensemble, `0.h5`, `1.h5`, …, with its best weights by each kept criterion.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from captionist.decoder.config import DecoderConfig
from captionist.storage.files import read_json, write_json
from captionist.training.checkpoints import Checkpoint


@dataclass(frozen=True)
class LoraConfig:
    rank: int  # It is 0 for a model that is not tuned at all.


@dataclass(frozen=True)
class Run:
    config: DecoderConfig | LoraConfig
    members: Sequence[Checkpoint]

    def save(self, folder: Path) -> None:
        for index, member in enumerate(self.members):
            member.save(folder / f"{index}.h5")
        write_json(folder / "blueprint.json", asdict(self.config))

    @classmethod
    def load(cls, folder: Path) -> "Run":
        members = [Checkpoint.load(folder / f"{index}.h5") for index in range(len(list(folder.glob("*.h5"))))]
        stored = read_json(folder / "blueprint.json")
        return cls(LoraConfig(**stored) if "rank" in stored else DecoderConfig(**stored), members)
