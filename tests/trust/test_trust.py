"""Unfamiliar images, doubtful words and confidence."""

import h5py
import numpy as np
import pytest
from helpers import ROOT, photo
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from captionist import Captioner
from captionist.pipeline import paths
from captionist.scoring.ranking import auroc
from captionist.storage.files import read_json
from captionist.trust.confidence import Calibration, is_good, right_words, verdict
from captionist.trust.evidence import COLUMNS, Evidence, logit
from captionist.trust.familiarity import Familiarity
from captionist.trust.probe import WordProbe


def test_an_image_from_another_world_is_unfamiliar_and_has_no_confidence(trained):
    captioner = Captioner.load(trained / "model")
    own = captioner.caption([photo(seed, colour="red") for seed in range(100, 120)])
    stripes = np.zeros((32, 32, 3), np.uint8)
    stripes[::2] = (255, 255, 0)
    stranger = captioner.caption(Image.fromarray(stripes))
    assert sum(each.unfamiliar for each in own) <= 2
    assert stranger.unfamiliar and stranger.confidence < min(each.confidence for each in own)


def test_the_summary_has_far_fewer_vectors_than_there_are_images(trained):
    with h5py.File(trained / "model/trust.h5") as file:
        assert len(file["familiarity/components"]) <= len(read_json(trained / paths.SPLITS)["train"]) // 10


def test_evaluate_reports_how_well_confidence_ranks(trained):
    assert {"surer_half_cider", "less_sure_half_cider", "good_percent"} <= set(
        read_json(trained / paths.DIAGNOSTICS)["test"]
    )
    assert list(read_json(trained / paths.PREDICTIONS)[0])[1:] == ["caption", "confidence", "unfamiliar", "doubtful"]


def test_a_model_of_the_first_format_has_all_three_keys():
    caption = Captioner.load(ROOT / "tests/fixtures/model-1").caption(photo(0, colour="red"))
    assert 0 < caption.confidence <= 1 and caption.unfamiliar is False and isinstance(caption.doubtful, tuple)


def test_the_threshold_passes_new_images_of_the_same_kind_and_stops_others():
    random = np.random.default_rng(0)
    mixing = random.normal(size=(6, 40))

    def draw(count):
        return random.normal(size=(count, 6)) @ mixing + 0.3 * random.normal(size=(count, 40))

    summary = Familiarity.fit(draw(200), draw(100))
    assert np.mean([summary.strangeness(each) > 0 for each in draw(500)]) < 0.04
    assert np.mean([summary.strangeness(each) > 0 for each in random.normal(size=(500, 40))]) > 0.98


def test_a_text_embedding_lets_the_probe_prefer_a_word_that_no_caption_taught_it():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(60, 8)).astype(np.float32)
    probe = WordProbe.fit(vectors, [[{10} if vector[0] > 0 else {11}] for vector in vectors])
    directions = np.eye(8, dtype=np.float32)
    taught = probe.with_text({20: directions[1], 21: -directions[1]}, vectors)
    image = 2 * (directions[0] + directions[1])
    assert probe.matches(image, [{20}]) == probe.matches(image, [{21}])
    first, second = taught.matches(image, [{20}, {21}])
    assert first > second


def test_the_probe_learns_which_images_have_a_token_and_leaves_out_rare_ones():
    vectors = np.random.default_rng(0).normal(size=(200, 8)).astype(np.float32)
    captions = [[{5} if vector[0] > 0 else {6}] for vector in vectors]
    captions[0][0].add(7)
    probe = WordProbe.fit(vectors, captions)
    assert probe.tokens.tolist() == [5, 6]
    assert probe.predict(np.eye(8)[0]) == pytest.approx([0.9, 0.1], abs=0.1)


def test_confidence_is_the_share_of_good_captions_and_the_weak_word_is_doubtful():
    random = np.random.default_rng(0)

    def evidence(shares):
        table = np.zeros((len(shares), len(COLUMNS)))
        table[:, 0], table[:, 1] = 1, [logit(share) for share in shares]
        return Evidence(["red", "cap"], table, -1, 0.5)

    shares = random.uniform(0.05, 1, (2000, 2))
    references = [[" ".join(np.array(["red", "cap"])[random.random(2) < own])] for own in shares]
    calibration = Calibration.fit([*map(evidence, shares)], references)
    for own in ([0.9, 0.9], [0.3, 0.9]):
        assert verdict(evidence(own), calibration).confidence == pytest.approx(np.prod(own), abs=0.06)
    assert verdict(evidence([0.3, 0.9]), calibration).doubtful == ("red",)


def test_a_good_caption_has_nine_in_ten_words_right():
    assert right_words(["T-shirt", "Blue"], ["A red t shirt."]) == [True, False]
    assert [is_good([False] + [True] * rest) for rest in (8, 9)] == [False, True]


@given(st.lists(st.tuples(st.integers(0, 4), st.booleans()), max_size=20))
def test_auroc_is_the_share_of_pairs_in_the_right_order(rows):
    pairs = [(a > b) + (a == b) / 2 for a, good in rows if good for b, other in rows if not other]
    expected = pytest.approx(np.mean(pairs), abs=1e-4) if pairs else None
    assert auroc([score for score, _ in rows], [good for _, good in rows]) == expected
