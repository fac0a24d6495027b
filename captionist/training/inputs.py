"""Loads what the stages before training have made."""

from dataclasses import dataclass

import numpy as np

from captionist.pipeline import paths
from captionist.storage.files import read_json
from captionist.storage.store import Store
from captionist.text.cleaning import targets_of
from captionist.text.facts import FactEncoder, facts_to_learn
from captionist.text.tokenizer import Tokenizer
from captionist.training.data import Examples
from captionist.training.validation import Validation


@dataclass(frozen=True)
class TrainingData:
    """What a run learns from and is judged on."""

    tokenizer: Tokenizer
    examples: Examples
    validate: Validation

    @classmethod
    def load(cls, tokenizer: Tokenizer) -> "TrainingData":
        features = Store(paths.FEATURES)
        cleaned, splits = read_json(paths.CLEANED), read_json(paths.SPLITS)
        train, val = (
            {image: [tokenizer.encode(each["target"]) for each in cleaned[image]] for image in splits[split]}
            for split in ("train", "val")
        )
        encoder = FactEncoder.load(paths.FACT_ENCODER)
        facts = facts_to_learn(read_json(paths.FACTS)["images"], train)

        def add_facts(arrays: list[np.ndarray], images: list[str]) -> list[np.ndarray]:
            return encoder.extend(arrays, [facts.get(image, {}) for image in images], tokenizer)

        validate = Validation(Examples(val, features, None, add_facts), targets_of(cleaned, val), tokenizer)
        return cls(tokenizer, Examples(train, features, Store(paths.VIEWS), add_facts), validate)
