"""Builds the matrix that the word embeddings start from."""

import numpy as np

from captionist.pipeline import paths
from captionist.pipeline.params import Params
from captionist.pipeline.stage import run_stage
from captionist.storage.files import atomic, read_json, write_json
from captionist.text.embeddings import coverage, embedding_matrix, look_up, official_glove
from captionist.text.glove import fit_glove
from captionist.text.tokenizer import END
from captionist.text.vocabulary import WordTokenizer


def main(params: Params) -> None:
    if params.model.pretrained:  # It has embeddings of its own.
        np.save(paths.EMBEDDINGS, np.zeros((0, 0), np.float32))
        write_json(paths.EMBEDDING_METRICS, {"source": "pretrained"})
        return
    tokenizer, cleaned, settings = WordTokenizer.load(paths.TOKENIZER), read_json(paths.CLEANED), params.embeddings
    captions = [each for image in read_json(paths.SPLITS)["train"] for each in cleaned[image]]
    targets, words = [each["target"] for each in captions], len(tokenizer.words)
    found: dict[int, np.ndarray] = {}
    by_lemma = 0
    if settings.file or settings.source == "glove6b":
        found, by_lemma = look_up(settings.file or official_glove(), settings.size, tokenizer, captions)
    elif settings.source == "corpus":
        vectors = fit_glove([tokenizer.encode(target) for target in targets], words, settings.size, seed=0)
        found = dict(enumerate(vectors[END:], END))
    matrix = embedding_matrix(found, words, settings.size, seed=0)
    with atomic(paths.EMBEDDINGS) as partial:
        np.save(partial, matrix)
    report = {"source": "file" if settings.file else settings.source, "width": matrix.shape[1], "from_lemmas": by_lemma}
    write_json(paths.EMBEDDING_METRICS, report | coverage(found, tokenizer, targets))


if __name__ == "__main__":
    run_stage(main)
