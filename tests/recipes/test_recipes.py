from dataclasses import replace

import pytest
import yaml
from helpers import ROOT, assert_stage_and_new_process_agree, colour_set, new_project, run, run_stages, write_files

from captionist import Captioner
from captionist.decoder.packing import pack
from captionist.model.generator import Generator
from captionist.pipeline import paths
from captionist.pipeline.params import load_params
from captionist.project.recipes import recipe_summaries, recipe_values
from captionist.project.settings import flatten, set_params
from captionist.search.beam import beam_search
from captionist.storage.files import read_json
from captionist.storage.store import Store
from captionist.training.decoders import new_decoder
from captionist.training.optimisers import OptimiserConfig
from captionist.training.run_folder import Run
from captionist.training.trainer import Trainer
from captionist.vision.encoders import find_encoder


def assert_steps_equal_teacher_forcing(project):
    """The exported step, word by word, against Keras on whole captions."""
    params, trained, generator = (
        load_params(project / paths.PARAMS),
        Run.load(project / paths.REFINED),
        Generator(project / paths.MODEL),
    )
    decoder = new_decoder(replace(trained.config, dropout=0), find_encoder(**dict(params.encoder)))
    decoder.set_weights(trained.members[0].weights[params.training.select_by])
    features = Store(project / paths.FEATURES).batch(
        decoder.feature_names, read_json(project / paths.SPLITS)["val"][:2]
    )
    found = beam_search(generator.members[0].begin(features)(), 2, 4, 8)
    batch = pack(features, [[each.tokens for each in beams] for beams in found])
    stepped = -sum(each.log_probability for beams in found for each in beams)
    assert Trainer(decoder, OptimiserConfig(on_policy=True)).learn([batch], 0, 0, 0)[0] == pytest.approx(
        stepped, rel=1e-4
    )


# `best` differs from the first two only in numbers. The other two have tests of their own.
@pytest.mark.parametrize(
    "recipe", sorted({*recipe_summaries()} - {"default", "fast", "paragraph-fluent", "pretrained"})
)
def test_each_recipe_trains_saves_loads_and_captions(tmp_path, colours, encoder, recipe):
    params = {"epochs": 5, "batch_size": 8, "model.members": min(2, recipe_values(recipe)["model.members"])}
    project = new_project(tmp_path / "p", colours, encoder, recipe, params)
    if recipe_values(recipe)["embeddings.source"] == "glove6b":
        write_files(tmp_path, {"v.txt": "red 1 0 0\ngreen 0 1 0\nblue 0 0 1\n"})
        set_params(project, {"embeddings.file": str(tmp_path / "v.txt")})
    predictions = assert_stage_and_new_process_agree(run_stages(project), colours)
    assert_steps_equal_teacher_forcing(project)
    assert all(row["image"][4:-4] in row["caption"].lower() for row in predictions)
    assert ("lemma_cider" in read_json(project / paths.DIAGNOSTICS)["test"]) == (recipe == "paragraph")
    for criterion in recipe_values(recipe)["training.also_keep"]:
        assert Captioner.load(project / "model/checkpoints" / criterion).caption(colours / predictions[0]["image"]).text


def test_fine_tuning_views_an_ensemble_and_self_critical_training_together(tmp_path, colours, encoder):
    params = {"encoder.tuned_blocks": 1, "augmentation.views": 2, "model.members": 2, "training.average": 2}
    project = run_stages(new_project(tmp_path / "p", colours, encoder, params=params | {"self_critical.epochs": 1}))
    assert_stage_and_new_process_agree(project, colours)
    assert_steps_equal_teacher_forcing(project)
    assert {image: len(rows) for image, rows in Store(project / paths.VIEWS).rows.items()} == dict.fromkeys(
        read_json(project / paths.SPLITS)["train"], 2
    )
    trained = Run.load(project / paths.TRAINED)
    decoder = new_decoder(trained.config, find_encoder(encoder, 32, tuned_blocks=1))
    pretrained = decoder.top[0].trainable_weights[0].numpy()
    decoder.set_weights(trained.members[0].weights["cider"])
    assert 0 < abs(decoder.top[0].trainable_weights[0].numpy() - pretrained).max() < 0.05


@pytest.mark.parametrize(
    ("language", "frame", "words"),
    [
        ("de", "Eine Fläche ist {}.", {"red": "rot", "green": "grün", "blue": "blau"}),
        ("hi", "यह दीवार {} है।", {"red": "लाल", "green": "हरी", "blue": "नीली"}),
        ("zh", "这是一面{}色的墙。", {"red": "红", "green": "绿", "blue": "蓝"}),
    ],
)
def test_thirty_images_with_one_caption_each_in_other_languages(tmp_path, encoder, language, frame, words):
    data = colour_set(tmp_path / "data", 30, [frame], words)
    project = run_stages(new_project(tmp_path / "p", data, encoder, params={"language": language, "epochs": 4}))
    predictions = read_json(project / paths.PREDICTIONS)
    assert [row["caption"] for row in predictions] == [frame.format(words[row["image"][4:-4]]) for row in predictions]
    assert read_json(project / paths.SCORES)["test"]["bleu4"] == 100


def test_a_hundred_words_in_several_sentences_and_no_test_split(tmp_path, encoder):
    text = "It is {}. " + " ".join(f"Part{n} has side{n} and end{n}." for n in range(22))
    params = {"data.test_share": 0, "epochs": 6, "batch_size": 4, "model.units": 64}
    project = run_stages(
        new_project(tmp_path / "p", colour_set(tmp_path / "data", 30, [text]), encoder, "paragraph-fluent", params)
    )
    assert list(read_json(project / paths.SCORES)) == ["val"]
    assert read_json(project / paths.PREDICTIONS) == []
    assert read_json(project / paths.DIAGNOSTICS)["val"]["mean_words"] > 100


def test_the_default_recipe_is_a_new_projects_params_and_covers_all_others():
    shipped, default = dict(flatten(yaml.safe_load((ROOT / "params.yaml").read_text()))), recipe_values("default")
    assert default.items() <= shipped.items()
    assert not any(key.startswith("data.") for key in default)
    assert all(recipe_values(name).keys() == default.keys() for name in recipe_summaries())


def test_switching_recipes_keeps_data_settings_and_comments(tmp_path, colours):
    run("captionist", "init", "p", "--data", colours, "--recipe", "default", cwd=tmp_path)
    params = tmp_path / "p/params.yaml"
    params.write_text(before := params.read_text().replace("group: null  #", "group: folder # Mine!"))
    assert "encoder.name: siglip2 -> resnet50" in run("captionist", "recipe", "inject", cwd=tmp_path / "p").stdout
    assert "augmentation.views: 1 -> 0" in run("captionist", "recipe", "merge", cwd=tmp_path / "p/data").stdout
    run("captionist", "recipe", "default", cwd=tmp_path / "p")
    assert params.read_text() == before
    assert "Choose from: attention, " in run("captionist", "recipe", "marge", cwd=tmp_path / "p", check=False).stderr
