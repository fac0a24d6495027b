import shutil

from helpers import photo, write_files
from PIL import Image, ImageDraw

from captionist.dataset.ingestion import read_dataset
from captionist.dataset.records import Hints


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


def test_missing_splits_and_unlisted_images(tmp_path):
    dataset, splits = read(tmp_path, numbered(30), lambda name: "" if name == "3.jpg" else "train")
    assert len(dataset.splits["val"]) >= 2
    assert dataset.splits["test"] == []
    assert "3.jpg" not in splits
    assert dataset.summary()["problem_counts"] == {"unlisted image": 1}


def test_a_folder_of_trains_is_no_split(tmp_path):
    _, splits = read(tmp_path, [f"{kind}/{number}.jpg" for kind in ("train", "bus") for number in range(20)])
    assert (len(splits), set(splits.values())) == (40, {"train", "val", "test"})


def test_a_limit_takes_some_of_each_split(tmp_path):
    _, everything = read(tmp_path, numbered(120))
    _, some = read(tmp_path, numbered(120), limit=60)
    assert len(some) == 60
    assert some.items() <= everything.items()
