"""All that a model knows about its own reliability.

`trust.h5` has the attribute `format`; `stop_words`; and a group for each of `familiarity`, `probe` and `calibration`,
with a data set for each field of that part's class. An untuned model has only the stop words, and a model of format 1
has no such file.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import h5py
import numpy as np

from captionist.search.steps import Hypothesis
from captionist.storage.hdf5 import new_hdf5
from captionist.text.facts import Facts, slot_word
from captionist.text.tokenizer import Tokenizer
from captionist.text.words import split_words
from captionist.trust.confidence import Calibration
from captionist.trust.evidence import Evidence, agreement_among, gather_evidence
from captionist.trust.familiarity import Familiarity
from captionist.trust.probe import WordProbe

FORMAT = 1
PARTS = {"familiarity": Familiarity, "probe": WordProbe, "calibration": Calibration}


@dataclass(frozen=True)
class Judge:
    stop_words: frozenset[str] = frozenset()
    familiarity: Familiarity | None = None
    probe: WordProbe | None = None
    calibration: Calibration | None = None

    def witness(
        self, vector: np.ndarray, candidates: Sequence[Hypothesis], tokenizer: Tokenizer, facts: Facts, given: int
    ) -> Callable[[Hypothesis], Evidence]:
        """A function that gathers the evidence for any caption of one image, whose first `given` tokens are sure."""
        probed = {}
        if self.probe:
            opinions = zip(self.probe.predict(vector).tolist(), self.probe.priors.tolist(), strict=True)
            probed = dict(zip(self.probe.tokens.tolist(), opinions, strict=True))
        return partial(
            gather_evidence,
            tokenizer=tokenizer,
            given=given,
            passed_over=self.stop_words.union(_spellings(facts)),
            agreement=agreement_among(candidates),
            probed=probed,
            strangeness=self.familiarity.strangeness(vector) if self.familiarity else 0,
        )

    def save(self, path: Path) -> None:
        with new_hdf5(path) as file:
            file.attrs["format"] = FORMAT
            file.create_dataset("stop_words", data=sorted(self.stop_words), dtype=h5py.string_dtype())
            for name in PARTS:
                if part := getattr(self, name):
                    file.create_group(name).update(asdict(part))

    @classmethod
    def load(cls, path: Path) -> "Judge":
        if not path.exists():
            return cls()
        with h5py.File(path, "r", locking=False) as file:
            parts = {
                name: kind(**{key: array[()] for key, array in file[name].items()})
                for name, kind in PARTS.items()
                if name in file
            }
            return cls(frozenset(file["stop_words"].asstr()[:]), **parts)


def _spellings(facts: Facts) -> Iterable[str]:
    """The ways in which the words of these facts may stand in a caption before its slots are filled."""
    for name, value in facts.items():
        yield slot_word(name)
        for word in (*value.split(), *split_words(value)):
            yield from (word, word.lower(), word.upper(), word.title())
