"""Which recipe `init` chooses."""

import random

import pytest
from helpers import SHARED, needs_shared, run, write_files

from captionist.pipeline.params import load_params
from captionist.project import choice

NOUNS = "dog cat horse child woman man boat tree house river road field ball chair window bridge".split()
VERBS = "runs sits stands jumps waits turns rests plays".split()
WORDS = {
    "en": "the a beside under with and near behind".split(),
    "de": "der die neben unter mit und einem hinter".split(),
    "ru": "рядом под около между возле над перед после".split(),
}


def varied(language, count=60):
    draw, small = random.Random(0).choice, WORDS[language]
    rows = ([draw(each) for each in (small, NOUNS, VERBS, small, small, NOUNS, small)] for _ in range(count))
    return [" ".join(row) for row in rows]


def chosen_for(data, language):
    return choice.choose_recipe(choice.training_captions(data), language)


def data_set(folder, captions, splits=None):
    rows = [f"{number}.jpg,{text},{splits[number] if splits else ''}" for number, text in enumerate(captions)]
    photos = {f"{number}.jpg": b"" for number in range(len(captions))}  # Choosing opens no image.
    return write_files(folder, {"captions.csv": "\n".join(["image,caption,split", *rows]), **photos})


@pytest.mark.parametrize(
    ("captions", "language", "recipe", "reason"),
    [
        (varied("en"), "en", "pretrained", "60 varied captions"),
        (varied("en"), "de", "default", "only English"),
        (varied("de"), "en", "default", "do not look English"),
        (varied("ru"), "en", "default", "do not look English"),
        ([f"A {noun} {verb} on a white background" for noun in NOUNS for verb in VERBS], "en", "default", "repeat"),
    ],
)
def test_the_choice_follows_the_language_and_the_phrases(tmp_path, captions, language, recipe, reason):
    chosen = chosen_for(data_set(tmp_path, captions), language)
    assert chosen.recipe == recipe and reason in chosen.reason


def test_only_training_images_count(tmp_path, monkeypatch):
    monkeypatch.setattr(choice, "MOST_IMAGES", 40)
    assert chosen_for(data_set(tmp_path, varied("en")), "en").recipe == "default"
    data = data_set(tmp_path, varied("en"), ["train", "test"] * 30)
    assert chosen_for(data, "en") == (
        "pretrained",
        "30 varied captions are too few to teach an LSTM the language",
    )


def test_many_captions_of_few_images_are_enough_for_an_lstm():
    captions = varied("en", 10_005)
    assert choice.choose_recipe([captions[start::2001] for start in range(2001)], "en").recipe == "default"
    assert choice.choose_recipe([captions[start::2001] for start in range(1000)], "en").recipe == "pretrained"


def test_how_formulaic_captions_are_does_not_depend_on_their_number():
    few, many = (choice.recurring_share([[text] for text in varied("en", count)]) for count in (150, 3000))
    assert 0 < few == pytest.approx(many, abs=0.02)


def test_a_phrase_recurs_only_in_another_images_captions():
    assert choice.recurring_share([["a b c", "a b c"], ["d e f"]]) == 0
    assert choice.recurring_share([["A b c."], ["a b d"]]) == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("options", "pretrained", "said"),
    [([], True, True), (["--recipe", "default"], False, False), (["--language", "de"], False, True)],
)
def test_init_applies_its_choice_and_says_why(tmp_path, options, pretrained, said):
    done = run("captionist", "init", "p", "--data", data_set(tmp_path / "data", varied("en")), *options, cwd=tmp_path)
    params = load_params(tmp_path / "p/params.yaml")
    assert (params.model.pretrained, params.language) == (pretrained, "de" if "de" in options else "en")
    assert ("`captionist recipe NAME` chooses another" in done.stdout.splitlines()[0]) == said


@needs_shared
def test_a_catalogue_and_photos():
    assert chosen_for(SHARED / "coco", "en").recipe == "pretrained"
    assert chosen_for(SHARED / "products", "en").recipe == "default"
    assert chosen_for(SHARED / "flickr8k", "en").recipe == "default"


@needs_shared
@pytest.mark.parametrize("count", [60, 100, 200, 3000])
def test_a_part_of_a_set_gets_the_same_kind_of_model(count):
    titles, photos = (choice.training_captions(SHARED / name)[:count] for name in ("products", "flickr8k"))
    assert choice.choose_recipe(titles, "en").recipe == "default"
    assert choice.choose_recipe([texts[:1] for texts in photos], "en").recipe == "pretrained"
