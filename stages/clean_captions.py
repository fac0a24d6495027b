"""Splits captions into words and lemmas."""

from captionist.pipeline import paths
from captionist.pipeline.params import Params
from captionist.pipeline.stage import run_stage
from captionist.storage.files import read_json, write_json
from captionist.text.cleaning import as_written, clean_captions, lemmatizer, stop_words


def main(params: Params) -> None:
    if params.model.pretrained:
        write_json(paths.CLEANED, as_written(read_json(paths.CAPTIONS)), None)
        return
    dropped = stop_words(params.text.stop_words, params.language)
    lemmatize = lemmatizer(params.language, params.text.spacy_model, needed=params.text.lemmas)
    write_json(paths.CLEANED, clean_captions(read_json(paths.CAPTIONS), lemmatize, dropped, params.text.lemmas), None)


if __name__ == "__main__":
    run_stage(main)
