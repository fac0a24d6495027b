"""Loads a saved tokenizer of either kind."""

from pathlib import Path

from captionist.storage.files import read_json
from captionist.text.subwords import SubwordTokenizer
from captionist.text.tokenizer import Tokenizer
from captionist.text.vocabulary import WordTokenizer


def load_tokenizer(path: Path) -> Tokenizer:
    stored = read_json(path)
    return (
        SubwordTokenizer(stored["subwords"], stored["max_words"]) if "subwords" in stored else WordTokenizer.load(path)
    )
