import json
import shutil

import numpy as np
import pytest
from helpers import SHARED, needs_shared, run, write_files
from hypothesis import given
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from captionist.errors import CaptionistError
from captionist.scoring.extras import diagnostics, meteor, sentence_bleu
from captionist.scoring.intervals import intervals
from captionist.scoring.scores import NAMES, References
from captionist.scoring.treebank import treebank_tokens

CAPTIONS = ["a dog is running on the grass", "two children", "a man rides a bike"]
REFERENCES = [
    ["a dog runs on the grass", "a brown dog is running across a field"],
    ["two children play in the snow", "kids are playing in snow"],
    ["a man rides a red bike", "a cyclist on a road"],
]
KNOWN = dict(zip(NAMES, (86.688, 78.412, 64.352, 44.297, 71.104, 249.905), strict=True))
sentences = st.lists(st.sampled_from("abcde"), min_size=1, max_size=9).map(" ".join)


def test_known_scores():
    assert References(REFERENCES).score(CAPTIONS) == KNOWN
    assert sentence_bleu(CAPTIONS, REFERENCES) == pytest.approx(37.11, abs=0.01)


@given(st.lists(st.tuples(sentences, st.lists(sentences, min_size=1, max_size=4)), min_size=2, max_size=8))
def test_scores_equal_coco_captions(rows):
    truth, found = {n: row[1] for n, row in enumerate(rows)}, {n: [row[0]] for n, row in enumerate(rows)}
    oracle = [
        *Bleu(4).compute_score(truth, found, verbose=0)[0],
        *(kind().compute_score(truth, found)[0] for kind in (Rouge, Cider)),
    ]
    ours = References([row[1] for row in rows]).score([row[0] for row in rows])
    for name, value in zip(NAMES, oracle, strict=True):  # It smooths a zero BLEU to a little above.
        assert ours[name] == pytest.approx(100 * value, abs=0.002) or (ours[name] == 0 and value < 0.04)


def test_tokens_are_the_treebanks():
    text = "A man's T-shirt can't, cannot (really) cost $3.50... “OK”?"
    assert " ".join(treebank_tokens(text)) == "a man 's t-shirt ca n't can not -lrb- really -rrb- cost $ 3.50 ok"
    assert treebank_tokens("一只狗。एक कुत्ता।") == ["一", "只", "狗", "एक", "कुत्ता"]


@pytest.mark.skipif(not shutil.which("java"), reason="coco-caption's tokenizer needs Java")
def test_odd_tokens_are_coco_captions():
    from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

    texts = [
        "a b&w photo of AT&T", "salt &amp; pepper", "an <unk> dog", "yes ma'am", "plan A. is on", "Plan A. The end",
        "St. Louis at 5 p.m. in the U.S.", "No. 5 costs £3, or 50%!", "rock 'n' roll o'clock", "a 3-year-old's T-shirt",
    ]  # fmt: skip
    theirs = PTBTokenizer().tokenize({number: [{"caption": text}] for number, text in enumerate(texts)})
    assert [" ".join(treebank_tokens(text)) for text in texts] == [each[0] for each in theirs.values()]


def test_a_java_that_only_offers_to_install_one_is_no_java(tmp_path, monkeypatch):
    (write_files(tmp_path, {"java": "#!/bin/sh\nexit 1\n"}) / "java").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CaptionistError, match="METEOR needs Java"):
        meteor(CAPTIONS, REFERENCES)


def test_markers_earn_nothing_and_one_image_has_no_cider():
    assert References([["<start> dog <end>"]]).score(["<start> cat <end>"]) == dict.fromkeys(list(NAMES)[:5], 0)
    assert References(REFERENCES).score(["", "", ""]) == dict.fromkeys(NAMES, 0)


def test_a_model_that_ignores_the_image_is_noticed():
    blind, seeing = (
        diagnostics([CAPTIONS[0]] * 3, REFERENCES, []),
        diagnostics(CAPTIONS, REFERENCES, ["A cyclist on a road."]),
    )
    assert blind["shuffled_cider"] == References(REFERENCES).score([CAPTIONS[0]] * 3)["cider"]
    assert (blind["distinct_percent"], seeing["distinct_percent"]) == (33.33, 100)
    assert seeing["shuffled_cider"] < KNOWN["cider"] / 10
    assert seeing["references_in_training_percent"] == 16.67
    assert diagnostics(["a b c a b c"] * 3, REFERENCES, [])["repeated_trigrams_percent"] == 25


def test_intervals_match_the_standard_error_and_are_paired():
    rows = np.ones((400, 11))
    rows[:, 10] = np.random.default_rng(1).normal(1, 0.5, 400)
    low, high = intervals(rows)["cider"]
    assert high - low == pytest.approx(100 * 2 * 1.96 * rows[:, 10].std() / 20, rel=0.08)
    assert intervals(rows + 0.01, rows)["cider"] == (1, 1)


@pytest.mark.parametrize("by_id", [False, True])
def test_the_command_needs_no_images_and_no_java(tmp_path, by_id):
    images = [{"id": number + 1, "file_name": f"p{number}.jpg"} for number in range(3)]
    notes = [{"image_id": number + 1, "caption": text} for number, texts in enumerate(REFERENCES) for text in texts]
    found = [
        {"image_id": n + 1, "caption": text}
        if by_id
        else {"image": f"some/p{n}.jpg", "caption": f"{text.title()}.", "confidence": 0.5}
        for n, text in enumerate(CAPTIONS)
    ]
    write_files(tmp_path, {"r.json": json.dumps({"images": images, "annotations": notes}), "p.json": json.dumps(found)})
    command, bare = [shutil.which("captionist"), "score", "p.json", "r.json", "--json"], {"PATH": ""}
    assert json.loads(run(*command, cwd=tmp_path, env=bare).stdout) == KNOWN
    assert "needs Java" in run(*command, "--meteor", cwd=tmp_path, env=bare, check=False).stderr
    write_files(tmp_path, {"p.json": json.dumps([*found, {next(iter(found[0])): "9", "caption": "x"}])})
    assert "1 of the 4 captioned images have no references" in run(*command, cwd=tmp_path, check=False).stderr


@pytest.mark.skipif(not shutil.which("java"), reason="METEOR needs Java")
def test_meteor_is_the_official_one():
    assert 25 < meteor(CAPTIONS, REFERENCES) < 40  # NLTK's would be about twice that.


@needs_shared
def test_published_paragraph_scores_are_reproduced(tmp_path):
    published = json.loads((SHARED / "paragraphs/scored_outputs.json").read_text())
    rows = [{"image_id": row["image_id"], "caption": row["caption"]} for row in published["imgToEval"].values()]
    write_files(tmp_path, {"p.json": json.dumps(rows)})
    ours = json.loads(
        run("captionist", "score", "p.json", SHARED / "paragraphs/references.json", "--json", cwd=tmp_path).stdout
    )
    theirs = [published["overall"][key] for key in ("Bleu_1", "Bleu_2", "Bleu_3", "Bleu_4", "ROUGE_L", "CIDEr")]
    assert list(ours.values()) == pytest.approx([100 * value for value in theirs], abs=0.1)
