"""The model folder and `Captioner`."""

import itertools
import shutil

import numpy as np
import pytest
from helpers import photo, python, run, run_stages
from PIL import Image

from captionist import Captioner
from captionist.errors import CaptionistError
from captionist.images.loading import ImageError
from captionist.pipeline import paths
from captionist.storage.files import read_json, write_json


@pytest.fixture(scope="module")
def captioner(trained):
    return Captioner.load(trained / "model")


def test_every_kind_of_source_gives_the_same_caption(captioner, colours):
    path = next(colours.glob("*_green.png"))
    image = Image.open(path)
    sources = [path, str(path), path.read_bytes(), image, np.asarray(image), np.asarray(image) / 255]
    alone = captioner.caption(path)
    assert captioner.caption(sources) == [alone] * len(sources)
    assert captioner.caption(np.stack([image, image])) == [alone] * 2
    assert "green" in alone.text and alone.text[0].isupper() and alone.text.endswith(".")
    assert 0.3 < alone.confidence <= 1


def test_alternatives_and_attention_leave_the_caption_as_it_is(captioner):
    for width in (1, None):
        plain, full = (captioner.caption(photo(0), beam_width=width, best=best, attention=best > 1) for best in (1, 3))
        assert (full.text, len({each.text for each in (full, *full.alternatives)})) == (plain.text, 3)
        assert full.attention.sum(axis=(1, 2)) == pytest.approx([1] * len(full.words), abs=1e-4)


def test_a_stream_is_lazy_and_goes_on_after_a_broken_image(captioner):
    results = list(itertools.islice(captioner.stream(itertools.cycle([photo(0), b"junk"])), 20))
    assert [isinstance(result, ImageError) for result in results] == [False, True] * 10
    with pytest.raises(ImageError, match=r"gone\.jpg cannot be read"):
        captioner.caption("gone.jpg")


def test_a_long_stream_keeps_its_order_and_prints_nothing(trained, captioner, capfd):
    photos = [photo(seed) for seed in range(7)]
    assert list(Captioner.load(trained / "model").stream(photos * 8)) == [*map(captioner.caption, photos)] * 8
    assert capfd.readouterr() == ("", "")


def test_an_exported_model_needs_no_cache_and_no_tensorflow(trained, tmp_path, captioner):
    run("captionist", "export", tmp_path / "kept", cwd=trained)
    assert "not empty" in run("captionist", "export", tmp_path / "kept", cwd=trained, check=False).stderr
    assert "DVC replaces" in run("captionist", "export", "model/kept", cwd=trained, check=False).stderr
    photo(0).save(tmp_path / "a.png")
    code = "import sys; sys.modules.update(tensorflow=None, keras=None, huggingface_hub=None)\n"
    code += "sys.addaudithook(lambda event, _: event == 'socket.connect' and 1 / 0)\n"
    code += "from captionist import Captioner; print(Captioner.load('kept').caption('a.png'))"
    done = python(code, tmp_path, env={"CAPTIONIST_CACHE": str(tmp_path / "empty")})
    assert done.output == f"{captioner.caption(photo(0))}\n"


def test_a_damaged_or_newer_model_gives_a_clear_error(trained, tmp_path):
    model = shutil.copytree(trained / "model", tmp_path / "copy")
    (model / "decoder/0-step.tflite").write_bytes(b"cut")
    with pytest.raises(CaptionistError, match=r"damaged \(decoder/0-step.tflite"):
        Captioner.load(model)
    write_json(model / "model.json", {"format": 99})
    with pytest.raises(CaptionistError, match="Install a newer release"):
        Captioner.load(model)


def test_captions_do_not_depend_on_references(trained, tmp_path):
    project = shutil.copytree(trained, tmp_path / "p")
    write_json(project / paths.CAPTIONS, {image: ["Zebras graze."] for image in read_json(project / paths.CAPTIONS)})
    run_stages(project, "evaluate", "evaluate")
    assert read_json(project / paths.PREDICTIONS) == read_json(trained / paths.PREDICTIONS)
    assert read_json(project / paths.SCORES)["test"]["bleu1"] == 0
