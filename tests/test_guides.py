"""Runs the commands of each guide, as they are written, on tiny data and with tiny networks."""

import csv
import json
import re
import shlex
import time
import urllib.request

import pytest
from helpers import COLOURS, QUICK, ROOT, branded_set, photo, run, server, write_files

from benchmarks.tiny_smolvlm import IMAGE_SIZE
from captionist.pipeline import paths
from captionist.project.settings import set_params
from captionist.storage.files import read_json
from captionist.training.untuned import write_untuned
from captionist.vision.encoders import find_encoder


def follow(guide, folder, tiny, correct=None):
    """Return each command's output. After a command that chooses a recipe, `tiny` shrinks its networks."""
    blocks = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs" / guide).read_text(encoding="utf-8"))
    outputs = {}
    for line in "".join(blocks).splitlines():
        words = shlex.split(line)
        if words[0] == "cd":
            folder /= words[1]
        elif words[:2] == ["captionist", "review"]:
            with server(folder, *words[1:]) as process:
                review_all(process.address, correct)
        else:
            outputs[line] = run("sh", "-c", line, cwd=folder).output
        if words[:2] in (["captionist", "init"], ["captionist", "recipe"]):
            tiny(folder / words[2] if words[1] == "init" else folder)
    return outputs


def review_all(address, correct):
    def ask(path, body=None):
        request = urllib.request.Request(f"{address}/{path}", body, {"Content-Type": "application/json"})
        return json.load(urllib.request.urlopen(request))

    photos = {each["name"]: each for each in ask("photos")["photos"]}
    while len((news := ask("news"))["suggestions"]) < len(photos):
        assert not news["status"].startswith("No captions"), news["status"]
        time.sleep(0.2)
    decisions = [
        {"name": each["name"], "before": None, "after": [correct(photos[each["name"]]["label"], each["caption"])]}
        for each in news["suggestions"]
    ]
    ask("decide", json.dumps(decisions).encode())


def coloured(count):
    return {f"{colour}{n}.png": photo(f"{colour}{n}", colour=colour) for n in range(count) for colour in COLOURS}


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


@pytest.fixture
def shrink(encoder):
    return lambda project: set_params(project, {**QUICK, "encoder.name": encoder})


def test_a_few_hundred_captioned_photos(tmp_path, shrink):
    branded_set(tmp_path / "catalogue")
    write_files(tmp_path / "new-stock", stock := coloured(1))
    write_files(tmp_path, {"new-stock.csv": "image,brand\n" + "".join(f"{name},Zed\n" for name in stock)})
    outputs = follow("guide-few-captions.md", tmp_path, shrink, lambda name, suggested: suggested)
    assert "data.facts" in outputs["captionist check catalogue"]
    titles = {row["caption"] for row in rows(tmp_path / "new-titles.csv")}
    assert titles == {f"Zed Plain {colour.title()} Patch" for colour in COLOURS}
    assert str(tmp_path / "new-stock/red0.png") in read_json(tmp_path / "titles" / paths.SPLITS)["train"]
    assert "these facts: brand" in (tmp_path / "title-model/README.md").read_text()


def test_photos_with_no_captions(tmp_path, smolvlm):
    def tiny(project):
        (project / "pretrained").symlink_to(tmp_path / "pretrained")
        set_params(project, {"encoder.size": IMAGE_SIZE, "encoder.weights": str(smolvlm), "learning_rate": 0.003})

    write_untuned(find_encoder("smolvlm-256m", IMAGE_SIZE, weights=smolvlm), tmp_path / "pretrained")
    write_files(tmp_path / "photos", coloured(5))
    follow("guide-no-captions.md", tmp_path, tiny, lambda name, suggested: f"A {name[:-5]} patch.")
    first, tuned = (rows(tmp_path / name) for name in ("first-captions.csv", "captions.csv"))
    assert len(first) == len(tuned) == 15
    assert sum("patch" in row["caption"] for row in tuned) > 10 > sum("patch" in row["caption"] for row in first)
    assert read_json(tmp_path / "my-model/model.json")["architecture"] == "smolvlm"


def test_experiments_for_a_paper(tmp_path, shrink):
    names = list(images := coloured(8))
    files = {f"Images/{name}": image for name, image in images.items()}
    files["Flickr8k.token.txt"] = "".join(f"{name}#0\tA {name[:-5]} patch on a wall .\n" for name in names)
    for split, part in (("train", names[:15]), ("dev", names[15:18]), ("test", names[18:])):
        files[f"Flickr_8k.{split}Images.txt"] = "\n".join(part)
    write_files(tmp_path / "flickr8k", files)
    *_, table = (outputs := follow("guide-research.md", tmp_path, shrink)).values()
    assert re.findall(r"Running stage '(\w+)'", outputs["dvc exp run -n longer -S epochs=20"])[0] == "train"
    assert re.search(r"epochs_run\s+2\s+20", outputs["dvc metrics diff"])
    assert "test: 6 images" in outputs["captionist compare HEAD merge"]
    assert all(re.search(rf"{name}.*\|( +[\d.]+ +\|){{3}}", table) for name in ("longer", "merge")), table
