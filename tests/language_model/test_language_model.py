"""The pretrained kind of model, on a tiny checkpoint of SmolVLM's shape."""

import shutil
from unittest.mock import Mock

import numpy as np
import pytest
from helpers import ROOT, assert_stage_and_new_process_agree, branded_set, contents, new_project, photo, run, run_stages

from benchmarks.agreement import CAPTION, agreement
from benchmarks.tiny_smolvlm import IMAGE_SIZE
from captionist import Captioner
from captionist.decoder.packing import pack
from captionist.language_model import prompts
from captionist.language_model.checkpoint import read_tokenizer
from captionist.language_model.conversion import converted_language_model
from captionist.language_model.lora import LoraModel
from captionist.model.generator import Generator
from captionist.model.saved_language_model import SavedLanguageModel
from captionist.pipeline import paths
from captionist.project.data import point_at
from captionist.project.settings import set_params
from captionist.search.beam import beam_search
from captionist.storage.files import read_json
from captionist.text.tokenizer import END
from captionist.training import loop
from captionist.training.optimisers import OptimiserConfig
from captionist.training.trainer import Trainer
from captionist.training.untuned import write_untuned
from captionist.vision.encoders import find_encoder

TINY = {"encoder.size": IMAGE_SIZE, "epochs": 6, "batch_size": 4, "learning_rate": 0.003}


def tiny_record(smolvlm, precision="auto"):
    return find_encoder("smolvlm-256m", IMAGE_SIZE, precision, smolvlm)


@pytest.fixture(scope="module")
def tuned(tmp_path_factory, colours, smolvlm):
    params = {**TINY, "encoder.weights": str(smolvlm)}
    return run_stages(
        new_project(tmp_path_factory.mktemp("tuned") / "p", colours, "smolvlm-256m", "pretrained", params)
    )


def changed(project, folder, params):
    set_params(shutil.copytree(project, folder, symlinks=True), params)
    return folder


@pytest.mark.parametrize(
    ("precision", "least_cosine", "most_gap"), [("float32", 0.99999, 0.002), ("int8", 0.999, 0.05)]
)
def test_the_tower_the_connector_and_the_language_model_agree_with_transformers(
    smolvlm, precision, least_cosine, most_gap
):
    theirs = np.load(ROOT / "tests/fixtures/tiny-smolvlm-outputs.npz")
    cosine, gap = agreement(tiny_record(smolvlm, precision), theirs["pixels"], theirs)
    assert cosine > least_cosine
    assert gap < most_gap
    assert (
        read_tokenizer(tiny_record(smolvlm)).encode(CAPTION)[:-1]
        == theirs["ids"][-len(theirs["logits"]) + 1 :].tolist()
    )


def test_the_cached_steps_of_beam_search_equal_teacher_forcing(smolvlm):
    model, random = LoraModel(tiny_record(smolvlm, "float32"), rank=4), np.random.default_rng(0)
    features = [random.standard_normal((3, 4, model.config.width)).astype(np.float16)]
    untuned = beam_search(model.begin(features)(), 3, 5, 12)
    model.set_weights([array + random.normal(0, 0.05, array.shape) for array in model.get_weights()])
    found = beam_search(model.begin(features)(), 3, 5, 12)
    assert found != untuned
    batch = pack(features, [[each.tokens for each in beams] for beams in found])
    forced = Trainer(model, OptimiserConfig(on_policy=True)).learn([batch], 0, 0, 0)[0]
    assert forced == pytest.approx(-sum(each.log_probability for beams in found for each in beams), rel=1e-4)


def test_a_batch_that_is_run_in_parts_gives_the_same_step(smolvlm):
    model, random = LoraModel(tiny_record(smolvlm, "float32"), rank=4), np.random.default_rng(0)
    features = [random.standard_normal((3, 4, model.config.width)).astype(np.float16)]
    captions = [[random.integers(40, 100, random.integers(2, 9)) for _ in range(count)] for count in (4, 1, 3)]
    batch, trainer = pack(features, captions, random.normal(size=8)), Trainer(model, OptimiserConfig())
    weights = [array + random.normal(0, 0.05, array.shape) for array in model.get_weights()]
    fresh, results = trainer.get_optimiser_state(), []
    for model.most_rows in (None, 15, 1):
        model.set_weights(weights)
        trainer.set_optimiser_state(fresh)
        # Adam's state after a first step holds the gradients.
        results.append([trainer.measure(batch), trainer.learn([batch], 0.01, 0, 0), *trainer.get_optimiser_state()])
    for whole, *in_parts in zip(*results, strict=True):
        np.testing.assert_allclose(in_parts, [whole, whole], atol=1e-4 * np.abs(whole).max())


@pytest.mark.parametrize(("room", "computed"), [(1e9, 3), (1, 5), (0, 6)])
def test_a_prompt_is_computed_again_only_if_there_is_no_room_for_it(smolvlm, monkeypatch, room, computed):
    model = SavedLanguageModel(converted_language_model(tiny_record(smolvlm, "float32")))
    features = np.random.default_rng(0).standard_normal((3, 4, model.config.width)).astype(np.float16)
    expected = [*map(model.prefill, features)]
    monkeypatch.setattr(prompts, "MOST_BYTES", room)
    monkeypatch.setattr(model, "prefill", Mock(wraps=model.prefill))
    cache = prompts.PromptCache(model, recent=0)
    for _ in range(2):
        np.testing.assert_array_equal(cache.read([features]), expected)
    assert model.prefill.call_count == computed


def test_a_tuned_model_writes_its_training_sets_capitals_and_punctuation_without_tensorflow(tuned, colours):
    for row in assert_stage_and_new_process_agree(tuned, colours):
        colour = row["image"][4:-4]
        assert row["caption"] in (
            f"A {colour} patch on a wall.",
            f"A {colour} patch.",
            f"Something {colour} is shown here.",
        )


@pytest.mark.parametrize("beam_width", [1, None])
def test_an_image_gets_the_same_caption_alone_or_in_a_batch(tuned, beam_width):
    images = [photo(seed) for seed in range(10)]
    together = Captioner.load(tuned / "model").caption(images, beam_width=beam_width, best=2)
    alone = Captioner.load(tuned / "model", one_at_a_time=True)
    assert together == [alone.caption(image, beam_width=beam_width, best=2) for image in images]


def test_an_images_scores_are_the_same_to_the_last_bit_in_any_batch(tuned):
    generator, random = Generator(tuned / "model"), np.random.default_rng(0)
    features = random.standard_normal((5, 4, 128)).astype(np.float16)
    together = beam_search(generator.members[0].begin([features])(), 5, 6, 12)
    assert together == [beam_search(generator.members[0].begin([each[None]])(), 1, 6, 12)[0] for each in features]


def test_there_are_no_heat_maps(tuned, colours, tmp_path):
    assert Captioner.load(tuned / "model").caption(photo(0), attention=True).attention is None
    done = run(
        "captionist", "caption", colours, "--model", tuned / "model", "--heatmaps", "maps", cwd=tmp_path, check=False
    )
    assert done.returncode == 1 and "has no heat maps" in done.stderr
    assert not (tmp_path / "maps").exists()


def test_no_epochs_score_the_untuned_model(tuned, tmp_path):
    project = run_stages(changed(tuned, tmp_path / "p", {"epochs": 0}), first="train")
    assert read_json(project / paths.SCORES)["val"]["cider"] < read_json(tuned / paths.SCORES)["val"]["cider"] / 2
    assert read_json(project / paths.TRAINING_METRICS)["epochs_run"] == 0
    assert not list((project / "model").rglob("*adapters*"))
    assert (project / "report/index.html").is_file()


def test_an_interrupted_run_ends_as_an_unbroken_one(tuned, tmp_path, monkeypatch, capsys):
    def interrupt(message):
        if message.startswith("Epoch 2/"):
            raise KeyboardInterrupt

    project = changed(tuned, tmp_path / "p", {})
    with monkeypatch.context() as patch, pytest.raises((KeyboardInterrupt, SystemExit)):
        patch.setattr(loop, "say", interrupt)
        run_stages(project, "train", "train")
    run_stages(project, "train", "train")
    assert "Resuming after epoch 2." in capsys.readouterr().err
    assert contents(project / paths.TRAINED) == contents(tuned / paths.TRAINED)


def test_an_ensemble_and_self_critical_training(tuned, colours, tmp_path):
    params = {"epochs": 2, "model.members": 2, "self_critical.epochs": 1}
    project = run_stages(changed(tuned, tmp_path / "p", params), first="train")
    assert_stage_and_new_process_agree(project, colours)
    first, second = (path.read_bytes() for path in (project / "model").rglob("*adapters.npz"))
    assert first != second


def test_an_untuned_caption_ends_with_its_first_sentence(smolvlm, tmp_path):
    write_untuned(tiny_record(smolvlm), tmp_path)
    texts = [each.text for each in Captioner.load(tmp_path).caption([photo(seed) for seed in range(24)])]
    assert any(text.endswith((".", "!", "?")) for text in texts)
    assert not any(set(text[:-1]) & set(".!?\n") for text in texts)


@pytest.mark.parametrize("text", ["Café «Zoë», 2 × 3", "An <image> <end_of_utterance> <|im_end|>", "红色的墙。"])
def test_any_text_is_spelt_without_special_tokens(smolvlm, text):
    tokenizer = read_tokenizer(tiny_record(smolvlm))
    *ids, end = tokenizer.encode(text)
    assert end == END and not set(ids) & set(tokenizer.special_ids.values())
    assert tokenizer.decode(ids) == text


def test_the_name_pretrained_without_a_network_gives_one_line_and_a_folder_comes_first(tmp_path):
    photo(0).save(tmp_path / "a.png")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub"), "HF_HUB_CACHE": str(tmp_path / "hub")}
    command = ["captionist", "caption", "a.png", "--model", "pretrained"]
    done = run(*command, cwd=tmp_path, env=offline, check=False)
    assert done.returncode == 1 and not done.stdout
    assert done.stderr.splitlines()[-1].startswith("Error: ") and "network" in done.stderr.splitlines()[-1]
    shutil.copytree(ROOT / "tests/fixtures/model-1", tmp_path / "pretrained")
    assert "patch" in run(*command, cwd=tmp_path, env=offline).stdout


def test_facts_are_in_the_prompt_and_a_caption_starts_with_its_prefix(tuned, smolvlm, tmp_path):
    project = changed(tuned, tmp_path / "p", {"data.facts": ["brand"]})
    point_at(project, branded_set(tmp_path / "data"))
    captioner = Captioner.load(run_stages(project) / "model")
    image, brands = photo(0, colour="red"), ["Acme", "Blue Heron", ""]
    together = captioner.caption([image] * 3, facts=[{"brand": brand} for brand in brands])
    assert [each.text.startswith(brand) for each, brand in zip(together, brands, strict=True)] == [True] * 3
    assert together == [captioner.caption(image, facts={"brand": brand}) for brand in brands]
    assert captioner.caption(image, prefix="Zoë's new").text.startswith("Zoë's new")
