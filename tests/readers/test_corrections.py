"""How the corrections file changes a data set."""

from pathlib import Path

import pytest
from helpers import colour_set, photo, write_files
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from captionist.dataset.ingestion import read_dataset
from captionist.errors import CaptionistError
from captionist.readers.records import Hints
from captionist.text.cells import as_text, from_text


@pytest.fixture
def read(tmp_path):
    data = colour_set(tmp_path / "data", 30)

    def read(corrections, place="fixes.csv", **hints):
        write_files(tmp_path, {place: corrections})
        return read_dataset(data, Hints(corrections=Path(place), **hints), project=tmp_path)

    return read


def test_corrections_replace_add_and_leave_out_and_no_image_changes_its_split(read, tmp_path):
    before = read("")
    test, val, train = (before.splits[split][0] for split in ("test", "val", "train"))
    write_files(tmp_path, {"new/a.png": None, "data/bare.png": None})
    Image.open(tmp_path / "data" / test).resize((128, 96)).save(tmp_path / "new/copy.png")
    rows = f"{test},One.\n{test},Two.\n{val},\n{train.upper()},'-Three\nnew/a.png,A.\nbare.png,B.\nnew/copy.png,C.\n"
    after = read(f"image,caption\n{rows}")
    assert (after.captions[test], after.captions[train]) == (["One.", "Two."], ["-Three"])
    assert after.splits == {
        "train": sorted([*before.splits["train"], str(tmp_path / "new/a.png"), "bare.png"]),
        "val": before.splits["val"][1:],
        "test": before.splits["test"],
    }
    assert [each.file for each in after.problems if each.kind == "split overlap"] == [str(tmp_path / "new/copy.png")]


def test_a_photo_that_is_marked_as_test_does_not_train_once_it_is_captioned(read, tmp_path):
    names = sorted(path.name for path in (tmp_path / "data").glob("*.png"))
    write_files(tmp_path / "data", {"bare.png": None, "test.txt": "\n".join([*names[:3], "bare.png"])})
    assert "bare.png" in read("image,caption\nbare.png,A.\n").splits["test"]


def test_a_moved_photo_is_not_taken_for_its_namesake_and_an_error_is_no_caption(read):
    before = read("image,caption\n")
    first, second = list(before.captions)[:2]
    after = read(f"image,caption\n/inbox/{first},Another photo.\n{second},#N/A\n")
    assert after.captions == before.captions
    assert [(each.kind, each.line) for each in after.problems] == [("missing image", 2), ("unused correction", 3)]


def test_the_file_may_lie_in_the_data_set_and_needs_its_header(read):
    first = next(iter(read("").captions))
    assert read(f"Fixes\n\nIMAGE\tCaption\n{first}\tMine.\n", "data/fixes.csv").captions[first] == ["Mine."]
    with pytest.raises(CaptionistError, match="must start with the header image,caption"):
        read(f"{first},Mine.\n", "data/fixes.csv")


@given(st.text("'=+-@ a1", max_size=5))
def test_any_cell_comes_back_from_a_spreadsheet_as_it_was(cell):
    assert from_text(as_text(cell)) == cell
    assert not as_text(cell).lstrip().startswith(("=", "+", "@", "-a"))


@pytest.mark.parametrize("size", [(64, 48), (128, 96)], ids=["identical", "resized"])
def test_a_reviewed_copy_does_not_bring_back_a_training_copy_of_a_test_image(tmp_path, size):
    splits = {**{f"{n}.png": "train" for n in range(10)}, "v.png": "val", "test.png": "test", "leak.png": "train"}
    table = "image,caption,split\n" + "".join(f"{name},A photo.,{split}\n" for name, split in splits.items())
    leak = photo("test.png").resize(size)
    root = write_files(tmp_path / "data", {**dict.fromkeys(splits), "leak.png": leak, "c.csv": table})
    before = read_dataset(root, Hints())
    write_files(tmp_path, {"new/a.png": leak, "fixes.csv": "image,caption\nnew/a.png,A new text.\n"})
    after = read_dataset(root, Hints(corrections=Path("fixes.csv")), project=tmp_path)
    assert "leak.png" not in before.splits["train"]
    assert after.splits == before.splits
