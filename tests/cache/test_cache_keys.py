"""Each cache's key changes with all the code that really runs, and with each file and setting that is read."""

import re
import runpy
import shutil
import sys
import threading
from contextlib import chdir, contextmanager, nullcontext, suppress
from pathlib import Path

import pytest
from helpers import ROOT, photo

from benchmarks.tiny_smolvlm import tiny_smolvlm, tiny_text_tower
from captionist import Captioner
from captionist.cache import conversions, keys, scratch
from captionist.language_model import conversion as language_conversion
from captionist.pipeline import paths
from captionist.project.settings import set_params
from captionist.review.photos import Photo
from captionist.review.suggestions import suggest
from captionist.splits.fingerprints import fingerprints
from captionist.storage.files import file_digest
from captionist.storage.store import Store, write_store
from captionist.training import word_vectors
from captionist.vision import conversion
from captionist.vision.encoders import find_encoder
from captionist.vision.extraction import extract_features
from captionist.vision.resizing import resize_images


class KeyFound(Exception):
    pass


@contextmanager
def files_that_run():
    names = set()

    def note(frame, event, _):
        if event == "call" and frame.f_code.co_name != "<module>":
            names.add(frame.f_code.co_filename)

    found = []
    threading.settrace(note), sys.settrace(note)
    try:
        yield found
    finally:
        threading.settrace(None), sys.settrace(None)
    found += [Path(name).relative_to(ROOT) for name in names if name.startswith(str(ROOT / "captionist"))]


class Case:
    """The inputs of all caches, in a copy of a finished project. Each method runs one cache's work."""

    def __init__(self, project, encoder, monkeypatch):
        self.project, self.monkeypatch, self.size, self.precision, self.finish = project, monkeypatch, 32, "auto", True
        self.preset = shutil.copytree(encoder.removeprefix("keras-hub:"), project / "data/preset")
        set_params(project, {"epochs": 1, "encoder.weights": "data/preset"})
        (project / paths.PRESET_LINK).unlink(), (project / paths.PRESET_LINK).touch()
        self.smolvlm = tiny_smolvlm(project / "data/smolvlm")
        self.text_tower, self.word = tiny_text_tower(project / "data/text"), "red"
        self.captioner = Captioner.load(project / "model")
        self.draw(0)

    def draw(self, seed):
        photo(seed).save(self.project / "a.png")
        pixels = photo(seed).resize((32, 32))
        write_store(self.project / "pixels.h5", ["a"], {"pixels": (32, 32, 3)}, "uint8", [{"pixels": pixels}])

    def change_weights(self):
        file = self.preset / "image_converter.json"
        file.write_text(re.sub(r'"scale": [\d.]+', '"scale": 0.01', file.read_text()))

    def get_or_compute(self, key, compute):
        self.key = key
        if not self.finish:
            raise KeyFound
        return compute()

    def record(self):
        return find_encoder(f"keras-hub:{self.preset}", self.size, self.precision)

    def fingerprints(self):
        list(fingerprints(self.project, ["a.png"], self.get_or_compute))

    def pixels(self):
        checksums = {"a.png": file_digest(self.project / "a.png")}
        resize_images(self.project, checksums, self.size, self.project / "out.h5", self.get_or_compute)

    def features(self):
        extract_features(self.record(), Store(self.project / "pixels.h5"), self.project / "out.h5", self.get_or_compute)

    def words(self):
        self.monkeypatch.setattr(word_vectors, "scratch", lambda kind: nullcontext(self.get_or_compute))
        word_vectors.word_vectors(find_encoder("siglip2", weights=self.text_tower), [self.word])

    def suggestions(self):
        asked = Photo("a.png", "a.png", self.project / "a.png", [self.word], {}, {})
        list(suggest(self.captioner, [asked], self.get_or_compute))

    def encoders(self):
        self._watch_entries(conversions)
        conversion.converted(self.record())

    def language_models(self):
        self._watch_entries(conversions)
        self.monkeypatch.setattr(language_conversion, "_convert_in_own_process", language_conversion._convert)
        language_conversion.converted_language_model(
            find_encoder("smolvlm-256m", precision=self.precision, weights=self.smolvlm)
        )

    def change_language_model(self):
        file = self.smolvlm / "config.json"
        file.write_text(file.read_text().replace("100000", "10000"))

    def unfinished(self):
        self._watch_entries(scratch)
        with chdir(self.project):
            runpy.run_module("stages.train", run_name="__main__", alter_sys=True)

    def _watch_entries(self, module):
        self.monkeypatch.setattr(module, "entry", lambda folder, key: self.get_or_compute(key, lambda: folder / key))


def redraw(case):
    case.draw(1)


def other_model(case):
    case.captioner = Captioner.load(ROOT / "tests/fixtures/model-1")


def other_word(case):
    case.word = "blue"


def other_embeddings(case):
    with (case.project / paths.EMBEDDINGS).open("ab") as file:
        file.write(b"0")


CHANGES = {
    "fingerprints": [redraw],
    "pixels": [redraw, lambda case: setattr(case, "size", 48)],
    "features": [redraw, Case.change_weights, lambda case: setattr(case, "precision", "int8")],
    "words": [other_word, lambda case: tiny_text_tower(case.text_tower, seed=1)],
    "suggestions": [other_word, redraw, other_model],
    "encoders": [
        Case.change_weights,
        lambda case: setattr(case, "size", 48),
        lambda case: setattr(case, "precision", "int8"),
    ],
    "language_models": [Case.change_language_model, lambda case: setattr(case, "precision", "float32")],
    "unfinished": [other_embeddings, Case.change_weights, lambda case: set_params(case.project, {"model.dropout": 0})],
}


@pytest.mark.parametrize("cache", [*scratch.KINDS, "encoders", "language_models", "unfinished"])
def test_a_key_covers_all_that_decides_its_value(cache, trained, encoder, tmp_path, monkeypatch):
    case = Case(shutil.copytree(trained, tmp_path / "p", symlinks=True), encoder, monkeypatch)
    monkeypatch.setattr(keys, "ROOT", case.project)
    with files_that_run() as files:
        getattr(case, cache)()
    case.finish, seen = False, [case.key]

    def key():
        with suppress(KeyFound):
            getattr(case, cache)()
        return case.key

    def assert_new_key(cause):
        seen.append(key())
        assert seen[-1] not in seen[:-1], cause

    assert key() == seen[0] and len(files) > 3
    for change in CHANGES[cache]:
        change(case)
        assert_new_key(change)
    if cache == "features":  # Each edit would convert the encoder again, which has a case of its own.
        folder = conversion.converted(case.record())
        monkeypatch.setattr("captionist.vision.extraction.converted", lambda record: folder)
    for name in files:
        (case.project / name).write_text((case.project / name).read_text() + "# An edit.\n")
        assert_new_key(name)
    monkeypatch.setattr(keys, "version", lambda package: "0")
    assert_new_key("another release of the libraries")
