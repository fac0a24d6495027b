import shutil

import pytest
from helpers import photo, write_files
from PIL import Image, ImageDraw

from captionist.dataset.ingestion import read_dataset
from captionist.errors import CaptionistError
from captionist.readers.records import Hints


def read(root, names, split=None, group=None, **options):
    write_files(root, {name: None for name in names if not (root / name).exists()})
    rows = [f"{name},A photo.,p{index // 4}" + (f",{split(name)}" if split else "") for index, name in enumerate(names)]
    write_files(root, {"c.csv": "\n".join(["image,caption,product" + (",split" if split else ""), *rows])})
    dataset = read_dataset(root, Hints(group=group), **options)
    return dataset, {image: name for name, images in dataset.splits.items() for image in images}


def numbered(count):
    return [f"{number}.jpg" for number in range(count)]


def test_adding_images_moves_no_old_one(tmp_path):
    _, before = read(tmp_path, numbered(80))
    shutil.copy(tmp_path / "5.jpg", tmp_path / "00.jpg")
    _, after = read(tmp_path, ["00.jpg", *numbered(160)])
    assert set(before.values()) == {"train", "val", "test"}
    assert before.items() <= after.items()


def test_copies_share_a_split(tmp_path):
    for number in range(40):
        original = photo(number, (400, 300))
        original.save(tmp_path / f"{number}.png")
        original.resize((160, 120)).save(tmp_path / f"{number}.jpg", quality=60)
    dataset, splits = read(tmp_path, sorted(path.name for path in tmp_path.iterdir()))
    assert all(splits[f"{number}.png"] == splits[f"{number}.jpg"] for number in range(40))
    assert dataset.summary()["problem_counts"] == {"duplicate image": 40}


def test_different_products_on_white_are_not_copies(tmp_path):
    for number, colour in enumerate(["red", "blue", "black", "grey", "navy", "pink"] * 2):
        image = Image.new("RGB", (300, 300), "white")
        pen = ImageDraw.Draw(image)
        (pen.ellipse if number < 6 else pen.rectangle)((125, 125, 175, 175), colour)
        image.save(tmp_path / f"{number}.jpg")
    assert read(tmp_path, numbered(12))[0].problems == []


def test_groups_stay_together(tmp_path):
    names = [f"place{number // 4}/{number}.jpg" for number in range(80)]
    for group in ("product", "folder"):
        _, splits = read(tmp_path, names, group=group)
        assert all(len({splits[name] for name in names[start : start + 4]}) == 1 for start in range(0, 80, 4))
        assert set(splits.values()) == {"train", "val", "test"}


def test_where_given_splits_overlap_the_training_copy_goes(tmp_path):
    write_files(tmp_path, {"0.jpg": photo(0), "twin.jpg": photo(0), "test.txt": "1.jpg\n"})
    dataset, splits = read(
        tmp_path, [*numbered(30), "twin.jpg"], lambda name: "test" if name == "twin.jpg" else "train"
    )
    assert dataset.splits["test"] == ["1.jpg", "twin.jpg"]
    assert "0.jpg" not in splits
    assert sorted(each.file for each in dataset.problems if each.kind == "split overlap") == ["0.jpg", "1.jpg"]


def test_rows_without_a_split_train_and_validation_comes_from_training(tmp_path):
    dataset, splits = read(tmp_path, numbered(30), lambda name: {"0.jpg": "train", "1.jpg": "test"}.get(name, ""))
    assert (len(splits), dataset.splits["test"], dataset.problems) == (30, ["1.jpg"], [])
    assert len(dataset.splits["val"]) >= 2


def table(names):
    return "image,caption\n" + "".join(f"{name},A photo of {name[:-4]}.\n" for name in names)


def beside(folder, names):
    return {
        f"{folder}/{name[:-4]}{suffix}": text for name in names for suffix, text in ((".jpg", None), (".txt", "A b."))
    }


TRAIN, HELD, EXTRA = numbered(24)[:14], numbered(24)[14:20], numbered(24)[20:]
PHOTOS = dict.fromkeys(numbered(24))
GIVEN = {
    "a file beside the splits' own": (
        {**PHOTOS, "train.csv": table(TRAIN), "test.csv": table(HELD), "extra.csv": table(EXTRA)}, {},
    ),
    "an extra file that repeats a held-out image": (
        {**PHOTOS, "train.csv": table(TRAIN), "test.csv": table(HELD), "extra.csv": table(EXTRA + HELD[:1])}, {},
    ),
    "a stray folder": (beside("train", TRAIN) | beside("test", HELD) | beside("misc", EXTRA), {}),
    "eval": (beside("train", TRAIN + EXTRA) | beside("eval", HELD), {}),
    "holdout": (beside("rest", TRAIN + EXTRA) | beside("hold-out", HELD), {}),
    "joined names": (
        {**PHOTOS, "c.csv": table(PHOTOS), "8ktrain.txt": "\n".join(TRAIN + EXTRA), "8ktest.txt": "\n".join(HELD)}, {},
    ),
    "one file chosen": (
        {**PHOTOS, "all.csv": table(PHOTOS), "train.csv": table(TRAIN + EXTRA), "test.csv": table(HELD)},
        {"captions": "all.csv"},
    ),
    "only a list of what is held out": ({**PHOTOS, "c.csv": table(PHOTOS), "testset.txt": "\n".join(HELD)}, {}),
}  # fmt: skip


@pytest.mark.parametrize(("files", "hints"), GIVEN.values(), ids=GIVEN)
def test_what_is_marked_as_held_out_never_trains_and_no_image_is_dropped(tmp_path, files, hints):
    dataset = read_dataset(write_files(tmp_path, files), Hints(**hints))
    assert sorted(image.rpartition("/")[2] for image in dataset.splits["test"]) == HELD
    assert len(dataset.captions) == 24


def test_many_images_in_no_known_split_stop_the_run_until_the_user_chooses(tmp_path):
    lists = {"c.csv": table(PHOTOS), "train.txt": "\n".join(TRAIN), "test.txt": "\n".join(HELD)}
    with pytest.raises(CaptionistError, match=r"4 of the 24 captioned images are in no known split.*data\.unlisted"):
        read_dataset(write_files(tmp_path, PHOTOS | lists), Hints())
    trained, skipped = (read_dataset(tmp_path, Hints(unlisted=choice)) for choice in ("train", "skip"))
    assert (len(trained.captions), trained.splits["test"]) == (24, HELD)
    assert (len(skipped.captions), skipped.summary()["problem_counts"]) == (20, {"unlisted image": 4})
    assert read_dataset(tmp_path, Hints(splits="ignore")).splits["test"] != HELD


@pytest.mark.parametrize("bottles", [8, 200])
def test_one_bottle_under_different_labels_is_no_family_of_copies(tmp_path, bottles):
    for number in range(bottles):
        image = Image.new("RGB", (400, 600), "white")
        pen = ImageDraw.Draw(image)
        pen.rounded_rectangle((120, 60, 280, 560), 50, "darkgreen")
        pen.rectangle((130, 300, 270, 400), "ivory")
        pen.text((140, 335), f"Cuvée {1811 + 37 * number}", "black", font_size=22)
        image.save(tmp_path / f"{number}.jpg")
    dataset, _ = read(tmp_path, numbered(bottles))
    assert dataset.problems == []


def test_the_search_for_copies_can_be_turned_off(tmp_path):
    write_files(
        tmp_path, {"a.png": photo(0, (400, 300)), "b.jpg": photo(0, (200, 150)), "c.csv": table(["a.png", "b.jpg"])}
    )
    assert [len(read_dataset(tmp_path, Hints(find_copies=choice)).problems) for choice in (True, False)] == [1, 0]


def test_a_folder_of_trains_is_no_split(tmp_path):
    _, splits = read(tmp_path, [f"{kind}/{number}.jpg" for kind in ("train", "bus") for number in range(20)])
    assert (len(splits), set(splits.values())) == (40, {"train", "val", "test"})


def test_a_limit_takes_some_of_each_split(tmp_path):
    _, everything = read(tmp_path, numbered(120))
    _, some = read(tmp_path, numbered(120), limit=60)
    assert len(some) == 60
    assert some.items() <= everything.items()
