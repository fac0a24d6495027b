import gzip
import zipfile

import numpy as np
import pytest
import spacy
from helpers import write_files

from captionist.errors import CaptionistError
from captionist.text.cleaning import clean_captions, lemmatizer, stop_words
from captionist.text.embeddings import coverage, embedding_matrix, look_up, read_vectors
from captionist.text.glove import fit_glove
from captionist.text.tokenizer import END, UNKNOWN
from captionist.text.vocabulary import SPECIALS, build_tokenizer, vocabulary_report
from captionist.text.words import split_words


def clean(*captions, language="en", dropped="none", lemmas=False, model=None):
    return clean_captions({"a": captions}, lemmatizer(language, model), stop_words(dropped, language), lemmas)["a"]


def tokenize(*captions, min_count=1, max_words="auto"):
    return build_tokenizer([" ".join(split_words(caption)) for caption in captions], min_count, max_words)


@pytest.mark.parametrize(
    "caption",
    [
        "A USB-C to 3.5mm cable, 100% like Levi's.",
        "iPhone for $1,299.99 at 10:30 in the U.S. or at AT&T.",
        "The start is near the end. Mr. Brown likes C++.",
        "Ein großer Hund läuft über die Straße.",
        "एक कुत्ता घास पर दौड़ रहा है।",
        "一只狗在草地上跑，旁边有猫。",
    ],
)
def test_a_caption_comes_back_as_it_was_written(caption):
    tokenizer = tokenize(caption)
    assert tokenizer.decode(tokenizer.encode(" ".join(split_words(caption)))) == caption


def test_words_are_split_usefully():
    assert split_words("a dog 's T-shirt (red)!!") == ["a", "dog's", "T-shirt", "red", "!"]
    assert split_words("一只狗和iPhone") == ["一", "只", "狗", "和", "iPhone"]


def test_a_word_is_printed_in_its_usual_spelling():
    tokenizer = tokenize("Dogs in Paris.", "Dogs near Paris.", "two dogs in paris!")
    assert tokenizer.decode(tokenizer.encode("two DOGS in paris")) == "Two dogs in Paris."


@pytest.mark.parametrize(
    "captions",
    [["ADIDAS Men Blue Shoes", "Nike Men Red Shoes", "Blue ADIDAS Cap"], ["red wool scarf", "blue cap"], ["A cap."]],
)
def test_captions_and_their_words_look_like_the_training_sets(captions):
    tokenizer = tokenize(*captions)
    encoded = [tokenizer.encode(" ".join(split_words(caption))) for caption in captions]
    assert [tokenizer.decode(ids) for ids in encoded] == captions
    assert tokenizer.spell(encoded[0]) == captions[0].removesuffix(".").split()


@pytest.mark.parametrize(("language", "name"), [("zh", "Chinese"), ("ja", "Japanese"), ("th", "Thai")])
def test_lemmas_and_stop_words_are_refused_for_text_that_is_split_into_characters(language, name):
    with pytest.raises(CaptionistError, match=name):
        stop_words("spacy", language)
    with pytest.raises(CaptionistError, match=name):
        lemmatizer(language, None, needed=True)


@pytest.mark.parametrize("language", ["pl", "el"])
def test_lemmas_are_refused_for_a_language_that_has_none(language):
    with pytest.raises(CaptionistError, match=f"no table of lemmas for the language '{language}'"):
        lemmatizer(language, None, needed=True)


def test_lemmas_and_stop_words():
    assert clean("The men are wearing shirts.") == [
        {
            "words": "The men are wearing shirts .",
            "lemmas": "the man be wear shirt .",
            "target": "The men are wearing shirts .",
        }
    ]
    assert clean("The men are wearing shirts.", dropped="spacy", lemmas=True)[0]["target"] == "man wear shirt"
    assert clean("Zwei Hunde", language="de")[0]["lemmas"] == "zwei hund"
    assert clean("一只狗", language="zh")[0]["lemmas"] == "一 只 狗"


def test_a_named_spacy_model_gives_the_lemmas(tmp_path):
    pipeline = spacy.blank("en")
    pipeline.add_pipe("attribute_ruler").add([[{"LOWER": "geese"}]], {"LEMMA": "bird"})
    pipeline.to_disk(tmp_path)
    assert clean("Two geese", model=str(tmp_path))[0]["lemmas"] == "two bird"
    with pytest.raises(CaptionistError, match="spacy download en_absent"):
        lemmatizer("en", "en_absent")


def test_nltk_stop_words(tmp_path, monkeypatch):
    monkeypatch.setattr("nltk.data.path", [str(tmp_path)])
    with pytest.raises(CaptionistError, match=r"nltk\.downloader stopwords"):
        stop_words("nltk", "en")
    write_files(tmp_path, {"corpora/stopwords/english": "the\nof\n"})
    assert clean("The end of it", dropped="nltk")[0]["target"] == "end it"


def test_the_vocabulary_adapts_and_special_ids_are_fixed():
    large = tokenize(*["a dog runs"] * 50, "a zebra runs", min_count="auto")
    assert large.words == [*SPECIALS, "a", "runs", "dog"]
    assert large.encode("a zebra") == [4, UNKNOWN, END]
    assert vocabulary_report(large, ["a zebra"], [])["unknown_percent"]["train"] == 50
    assert "zebra" in tokenize("a dog runs", "a zebra runs", min_count="auto").words
    assert tokenize(*["a dog"] * 200, "a " * 500).max_words == 3
    assert tokenize("a a a", max_words=2).encode("a a a") == [4, 4]


def test_glove_puts_words_with_like_neighbours_together():
    captions = [[first, word, first + 1] for first, words in ((0, (4, 5)), (2, (6, 7))) for word in words] * 20
    vectors = fit_glove(captions, 8, 16, seed=0)
    assert np.array_equal(vectors, fit_glove(captions, 8, 16, seed=0))
    assert np.linalg.norm(vectors[4] - vectors[5]) < np.linalg.norm(vectors[4] - vectors[6])


@pytest.mark.parametrize("name", ["v.txt", "v.vec.gz", "v.zip"])
def test_a_vector_file_is_looked_up_by_word_then_lemma(tmp_path, name):
    text = b"4 3\nDog 9 9 9\ndog 1 2 3\r\nrun 4 5 6 \nrun fast 7 7 7\n"
    (tmp_path / "v.txt").write_bytes(text)
    (tmp_path / "v.vec.gz").write_bytes(gzip.compress(text))
    with zipfile.ZipFile(tmp_path / "v.zip", "w") as archive:
        archive.writestr("wide.txt", "a 1 1 1 1 1 1\ndog 1 1 1 1 1 1\n")
        archive.writestr("narrow.txt", text)
    tokenizer = tokenize("dog running away")
    found, by_lemma = look_up(tmp_path / name, 3, tokenizer, clean("dog running away"))
    assert {tokenizer.words[index]: list(row) for index, row in found.items()} == {
        "dog": [1, 2, 3],
        "running": [4, 5, 6],
    }
    assert (by_lemma, coverage(found, tokenizer, ["dog dog running away"])["tokens_percent"]) == (1, 75)
    assert embedding_matrix(found, len(tokenizer.words), 256, 0).shape == (7, 3)


def test_a_bad_vector_file_names_its_line(tmp_path):
    with pytest.raises(CaptionistError, match="line 2"):
        read_vectors(write_files(tmp_path, {"v.txt": "cat 1 2\ndog 1\n"}) / "v.txt", {"dog"}, 2)
