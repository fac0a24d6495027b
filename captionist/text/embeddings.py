"""The embedding matrix: a float32 `.npy` with a row for each id, scaled to a deviation of one."""

import gzip
import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from captionist.cache.downloads import download
from captionist.errors import CaptionistError
from captionist.text.cleaning import Cleaned
from captionist.text.vocabulary import SPECIALS, WordTokenizer, folded
from captionist.text.words import fold

GLOVE_6B = "https://nlp.stanford.edu/data/glove.6B.zip"
GLOVE_6B_CHECKSUM = "sha256:617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb"


def official_glove() -> Path:
    return download(GLOVE_6B, GLOVE_6B_CHECKSUM)


def look_up(
    path: Path, size: int, tokenizer: WordTokenizer, captions: Iterable[Cleaned]
) -> tuple[dict[int, np.ndarray], int]:
    """The file's vector for each id that has one, and how many of them are their lemma's."""
    pairs = Counter(
        pair
        for caption in captions
        for pair in zip(map(fold, caption["words"].split()), caption["lemmas"].split(), strict=True)
    )
    lemmas = {word: lemma for (word, lemma), _ in reversed(pairs.most_common()) if word in tokenizer.ids}
    vectors = read_vectors(path, {*tokenizer.ids, *lemmas.values()}, size)
    keys = {index: word if word in vectors else lemmas.get(word, word) for word, index in tokenizer.ids.items()}
    found = {index: vectors[key] for index, key in keys.items() if key in vectors}
    if not found:
        raise CaptionistError(f"{path} has a vector for no word of the captions. Is it for their language?")
    return found, len(found) - sum(word in vectors for word in tokenizer.ids)


def embedding_matrix(found: Mapping[int, np.ndarray], words: int, size: int, seed: int) -> np.ndarray:
    """`found` at its own width, centred and scaled. Other rows are random."""
    width = len(next(iter(found.values()))) if found else size
    matrix = np.random.default_rng(seed).standard_normal((words, width), np.float32)
    if found:
        vectors = np.stack(list(found.values()))
        vectors = vectors - vectors.mean(axis=0)
        matrix[list(found)] = vectors / (vectors.std() or 1)
    return matrix


def coverage(found: Collection[int], tokenizer: WordTokenizer, targets: Iterable[str]) -> dict[str, float]:
    """The share of the vocabulary, and of running text, that has a vector."""
    counts = Counter(tokenizer.ids.get(word) for target in targets for word in folded(target))
    real = [index for index in found if index >= len(SPECIALS)]
    return {
        "words_percent": round(100 * len(real) / (len(tokenizer.words) - len(SPECIALS)), 2),
        "tokens_percent": round(100 * sum(counts[index] for index in real) / counts.total(), 2),
    }


def read_vectors(path: Path, wanted: Collection[str], size: int) -> dict[str, np.ndarray]:
    """Vectors in GloVe's, word2vec's or fastText's text format. A lower-case entry beats a capitalised one."""
    vectors: dict[str, np.ndarray] = {}
    width = number = 0
    try:
        with _open(path, size) as file:
            for number, line in enumerate(io.TextIOWrapper(file, encoding="utf-8-sig"), 1):
                word, *rest = line.split(maxsplit=1) or [""]
                if not rest or (number == 1 and word.isdigit() and rest[0].strip().isdigit()):
                    continue
                width = width or len(rest[0].split())
                key = word.lower()
                if key in wanted and (key not in vectors or key == word):
                    values = rest[0].split()
                    if len(values) > width:  # An entry with a space in it, such as "at home".
                        continue
                    vectors[key] = np.array(values, np.float32)
                    if len(values) < width or not np.isfinite(vectors[key]).all():
                        raise ValueError(f"expected {width} finite numbers")
    except (ValueError, EOFError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error) as error:
        raise CaptionistError(
            f"{path}, line {number or 1}: {error}. Each line must be UTF-8 text: a word, then its numbers."
        ) from error
    return vectors


@contextmanager
def _open(path: Path, size: int) -> Iterator[IO[bytes]]:
    """Of several files in a zip, the one whose width is nearest to `size`."""
    if path.suffix.lower() != ".zip":
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file  # type: ignore[misc]
        return
    with zipfile.ZipFile(path) as archive:
        names = [
            name for name in archive.namelist() if name.lower().endswith((".txt", ".vec")) and "__MACOSX" not in name
        ]
        if not names:
            raise ValueError("the archive holds no .txt or .vec file")

        def distance(name: str) -> int:
            with archive.open(name) as member:
                member.readline()
                return abs(len(member.readline().split()) - 1 - size)

        with archive.open(min(names, key=distance)) as member:
            yield member
