"""The model folder, `Captioner` and `captionist caption`."""

import csv
import itertools
import json
import shutil

import numpy as np
import pytest
from helpers import photo, python, run, run_stages, write_files
from PIL import Image

from captionist import Captioner
from captionist.core import paths
from captionist.core.errors import CaptionistError
from captionist.core.files import read_json, write_json
from captionist.core.images import ImageError


@pytest.fixture(scope="module")
def captioner(trained):
    return Captioner.load(trained / "model")


@pytest.fixture
def caption(trained, tmp_path):
    red, blue = photo(1, colour="red"), photo(2, colour="blue")
    write_files(tmp_path, {"in/a.jpg": red, "in/a.png": blue, "in/deep/b.JPG": blue, "in/notes.txt": "Mine."})
    return lambda *arguments, **options: run(
        "captionist", "caption", *arguments, "--model", trained / "model", cwd=tmp_path, **options
    )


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


def test_formats(caption, tmp_path):
    rows = json.loads(caption("in", "--json").stdout)
    assert [row["image"] for row in rows] == ["in/a.jpg", "in/a.png", "in/deep/b.JPG"]
    assert [json.loads(line) for line in caption("in", "--format", "jsonl").stdout.splitlines()] == rows
    assert caption("in/a.jpg").stdout == "{image}\t{caption}\t{confidence:.2f}\n".format(**rows[0])
    caption("in", "-o", "out.csv", "--best", 2)
    table = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [row["caption"] for row in table[::2]] == [row["caption"] for row in rows]
    caption("in", "--format", "txt", "-o", "texts", "--heatmaps", "maps")
    texts = [(tmp_path / "texts" / name).read_text() for name in ("a.jpg.txt", "a.png.txt", "deep/b.txt")]
    assert texts == [f"{row['caption']}\n" for row in rows]
    assert Image.open(tmp_path / "maps/deep/b.attention.png").width > 448


def test_several_captions_come_with_the_scores_that_ordered_them(caption):
    for row in json.loads(caption("in", "--json", "--best", 5).stdout):
        scores = [each["score"] for each in (row, *row["alternatives"])]
        assert scores == sorted(scores, reverse=True) and len(set(scores)) > 1
    assert caption("in/a.jpg", "--best", 3).stdout.count("\tscore ") == 3


def test_a_broken_image_is_named_and_the_rest_are_captioned(caption, tmp_path):
    write_files(tmp_path, {"in/0.jpg": b""})
    done = caption("in", "--json", check=False)
    assert (done.returncode, len(json.loads(done.stdout))) == (1, 3)
    assert "0.jpg cannot be read" in done.stderr


def test_nothing_is_overwritten_unasked_or_written_into_the_data_set(caption, tmp_path, colours):
    write_files(tmp_path, {"in/deep/b.txt": "Mine."})
    assert "--overwrite" in caption("in", "--format", "txt", "-o", "in", check=False).stderr
    assert "--overwrite" in caption("in", "-o", "in/notes.txt", check=False).stderr
    assert [path.read_text() for path in (tmp_path / "in").rglob("*.txt")] == ["Mine."] * 2
    caption("in", "-o", "in/notes.txt", "--overwrite")
    assert "a.jpg" in (tmp_path / "in/notes.txt").read_text()
    assert (
        "read back as data"
        in caption(colours, "--format", "txt", "-o", colours / "x", "--overwrite", check=False).stderr
    )


def test_file_names_stay_text_in_terminals_and_spreadsheets(caption, tmp_path):
    write_files(tmp_path, {"=SUM(1,2).jpg": None, "\x1b[31m[bold].jpg": None})
    assert caption("=SUM(1,2).jpg", "--format", "csv").stdout.splitlines()[1].startswith('"\'=SUM(1,2).jpg",')
    assert caption("\x1b[31m[bold].jpg").stdout.startswith("\\x1b[31m[bold].jpg\t")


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


def test_two_prediction_files_are_compared_on_their_shared_images(tmp_path):
    truth = {f"{number}.jpg": f"a photo of thing{number} in place{number}" for number in range(60)}
    worse = {
        image: "a photo" if number % 2 else text for number, (image, text) in enumerate(truth.items()) if number < 50
    }
    for name, captions in (("truth", truth), ("worse", worse)):
        write_json(tmp_path / f"{name}.json", [{"image": image, "caption": text} for image, text in captions.items()])
    text = run("captionist", "compare", "worse.json", "truth.json", "--references", "truth.json", cwd=tmp_path).stdout
    assert "0 are in A alone, 10 in B alone" in text
    assert text.count("more than sampling noise") == 6
    same = run("captionist", "compare", "worse.json", "worse.json", "--references", "truth.json", cwd=tmp_path).stdout
    assert same.count("within sampling noise") == 6
