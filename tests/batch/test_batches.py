"""Tables of images and of facts, and batches that are interrupted."""

import csv
import json
from contextlib import chdir
from pathlib import Path

import pytest
from helpers import contents, photo, run, write_files

from captionist.cli import caption as command
from captionist.errors import CaptionistError
from captionist.model.captioner import Captioner
from captionist.readers.records import Hints


@pytest.fixture
def caption(branded, tmp_path):
    write_files(tmp_path, {"in/a.jpg": photo(1, colour="red"), "in/deep/b.JPG": photo(2, colour="blue")})
    return lambda *arguments, **options: run(
        "captionist", "caption", *arguments, "--model", branded / "model", cwd=tmp_path, **options
    )


def test_facts_are_matched_to_images_and_other_rows_are_reported(caption, tmp_path):
    write_files(tmp_path, {"facts.csv": "Stock\n\nFile;BRAND\nA.JPG;Zoë\nb;\nother/a.jpg;Wrong\nc.jpg;Gone\n"})
    done = caption("in", "--facts", "facts.csv", "--json")
    first, second = (row["caption"] for row in json.loads(done.stdout))
    assert first == "Zoë Plain Red Patch" and second.endswith("Plain Blue Patch")
    assert "facts.csv:7: unused row: 'c.jpg'" in done.stderr and "facts.csv:6" in done.stderr
    assert "1 of 2 images have no brand" in done.stderr


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("image,maker\na.jpg,Acme\n", "'brand' needs a column"),
        ("image,brand\nz.jpg,Acme\n", "No row of facts.csv names one of the images"),
        ("image,brand,price\na.jpg,Acme, Inc,3\n", "facts.csv:2: unreadable row: 4 cells for 3 columns"),
    ],
)
def test_a_table_of_facts_that_cannot_be_used_is_refused(caption, tmp_path, table, message):
    write_files(tmp_path, {"facts.csv": table})
    assert message in caption("in", "--facts", "facts.csv", check=False).stderr


def test_a_table_keeps_its_rows_and_columns_and_gives_the_facts(caption, tmp_path):
    table = 'sku,photo,brand,caption,note\n007,a.jpg,One,Old,"two\nlines"\n8,gone.jpg,Two,,=1+1\n9,b.jpg,Three,,-3\n'
    write_files(tmp_path, {"in/stock.csv": table})
    done = caption("in/stock.csv", "-o", "out.csv", check=False)
    assert done.returncode == 1 and "stock.csv:4: the image 'gone.jpg' was not found" in done.stderr
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [
            (row["image"], row["caption"], row["sku"], row["input_caption"], row["note"])
            for row in csv.DictReader(file)
        ]
    assert rows == [
        ("a.jpg", "One Plain Red Patch", "007", "Old", "two\nlines"),
        ("gone.jpg", "", "8", "", "'=1+1"),
        ("b.jpg", "Three Plain Blue Patch", "9", "", "-3"),
    ]
    assert "one of the inputs" in caption("in/stock.csv", "-o", "in/stock.csv", "--overwrite", check=False).stderr


@pytest.mark.parametrize(("form", "name"), [("csv", "all.csv"), ("txt", "texts")])
def test_an_interrupted_batch_goes_on_to_the_same_files(trained, tmp_path, monkeypatch, form, name):
    write_files(tmp_path, {"in/00.png": b"broken", **{f"in/{number}.png": None for number in range(10, 30)}})
    stream, captioned, most = Captioner.stream, [], 100

    def counted(self, *arguments, **options):
        for result in stream(self, *arguments, **options):
            if len(captioned) == most:
                raise KeyboardInterrupt
            captioned.append(result)
            yield result

    def batch(folder, error, prefix=""):
        captioned.clear()
        output = command.Output(form, Path(folder, name), Path(folder, "maps"), overwrite=False)
        with chdir(tmp_path), pytest.raises(error) as raised:
            command.caption_files(
                [Path("in")], trained / "model", None, Hints(), command.Search(None, 2, prefix), output
            )
        return str(raised.value)

    monkeypatch.setattr(Captioner, "stream", counted)
    assert "1 of 21 images could not be read" in batch("whole", CaptionistError)
    most = 13
    batch("parts", KeyboardInterrupt)
    assert "--overwrite" in batch("parts", CaptionistError, prefix="A")  # Other options do not own those files.
    batch("parts", CaptionistError)
    assert len(captioned) == 9
    assert contents(tmp_path / "parts") == contents(tmp_path / "whole")
