"""Facts and prefixes, for a decoder that is trained from scratch. `tests/language_model` has the other kind."""

import json

import pytest
from helpers import photo, run
from hypothesis import given
from hypothesis import strategies as st

from captionist import Captioner
from captionist.errors import CaptionistError
from captionist.pipeline import paths
from captionist.storage.files import read_json
from captionist.text.facts import filled, with_slots
from captionist.text.words import split_words


@pytest.fixture(scope="module")
def captioner(branded):
    return Captioner.load(branded / "model")


@pytest.mark.parametrize("brand", ["Acme", "zoë & Sons", r"A\1 {BRAND}", "=1+1"])
def test_any_value_comes_out_as_it_was_given(captioner, brand):
    assert captioner.caption(photo(0, colour="red"), facts={"Brand": brand}).text == f"{brand} Plain Red Patch"


@pytest.mark.parametrize("facts", [None, {}, {"brand": " "}, {"brand": float("nan")}])
def test_without_a_value_there_is_no_slot_word(captioner, facts):
    caption = captioner.caption(photo(0, colour="green"), facts=facts, best=20)
    assert caption.text.endswith("Plain Green Patch")
    assert not any("{" in each.text for each in caption.alternatives)


def test_each_image_gets_its_own_facts_and_mistakes_are_named(captioner):
    photos = [photo(0, colour="red"), b"junk", photo(1, colour="blue")]
    first, _, last = captioner.stream(photos, facts=[{"brand": "One"}, {"brand": "Two"}, {"brand": "Three"}])
    assert (first.text, last.text) == ("One Plain Red Patch", "Three Plain Blue Patch")
    with pytest.raises(CaptionistError, match="a mapping for each image"):
        captioner.caption(photos[::2], facts=[{"brand": "One"}])
    with pytest.raises(CaptionistError, match=r"'maker'\. Its facts are: brand"):
        captioner.caption(photos[0], facts={"maker": "One"})


def test_evaluation_uses_the_facts(branded):
    facts = read_json(branded / paths.FACTS)["images"]
    rows = [row for row in read_json(branded / paths.PREDICTIONS) if row["image"] in facts]
    assert rows and all(row["caption"].startswith(facts[row["image"]]["brand"]) for row in rows)


def test_check_suggests_a_column_that_the_captions_repeat(branded):
    found = json.loads(run("captionist", "check", "data", "--json", cwd=branded.parent).stdout)
    assert list(found["suggested_facts"]) == ["Brand"]


@pytest.mark.parametrize("prefix", ["Something", "something", "Unheard-of WORDS:", "“A"])
def test_a_caption_starts_with_the_prefix(trained, prefix):
    caption = Captioner.load(trained / "model").caption(photo(0, colour="red"), prefix=prefix, best=3)
    assert all(each.text.startswith(prefix) for each in (caption, *caption.alternatives))
    if prefix.lower() == "something":
        assert caption.text == f"{prefix} red is shown here."


@given(st.from_regex(r"[A-Z][a-zé]{1,6}( [A-Z]{2,4})?", fullmatch=True))
def test_a_value_goes_into_a_slot_and_comes_back(value):
    caption = f"1 {value} 2"
    target = with_slots(" ".join(split_words(caption)), {"the maker": value})
    assert target == "1 {THE_MAKER} 2"
    assert filled(target, {"the maker": value}) == caption
