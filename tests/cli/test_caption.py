import csv
import json

import pytest
from helpers import photo, run, write_files
from PIL import Image


@pytest.fixture
def caption(trained, tmp_path):
    red, blue = photo(1, colour="red"), photo(2, colour="blue")
    write_files(tmp_path, {"in/a.jpg": red, "in/a.png": blue, "in/deep/b.JPG": blue, "in/notes.txt": "Mine."})
    return lambda *arguments, **options: run(
        "captionist", "caption", *arguments, "--model", trained / "model", cwd=tmp_path, **options
    )


def test_formats(caption, tmp_path):
    rows = json.loads(caption("in", "--json").stdout)
    assert [row["image"] for row in rows] == ["in/a.jpg", "in/a.png", "in/deep/b.JPG"]
    assert [json.loads(line) for line in caption("in", "--format", "jsonl").stdout.splitlines()] == rows
    assert list(rows[0]) == ["image", "caption", "confidence", "unfamiliar", "doubtful"]
    assert caption("in/a.jpg").stdout.startswith("{image}\t{caption}\t{confidence:.2f}\t".format(**rows[0]))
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
