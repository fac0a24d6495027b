"""Splits captions into words and lemmas."""

from captionist.pipeline import paths
from captionist.pipeline.params import Params
from captionist.pipeline.stage import run_stage
from captionist.storage.files import read_json, write_json
from captionist.text.cleaning import as_written, clean_captions, lemmatizer, stop_words
from captionist.text.facts import facts_to_learn, with_slots


def main(params: Params) -> None:
    if params.model.pretrained:
        write_json(paths.CLEANED, as_written(read_json(paths.CAPTIONS)), None)
        return
    dropped = stop_words(params.text.stop_words, params.language)
    lemmatize = lemmatizer(params.language, params.text.spacy_model, needed=params.text.lemmas)
    cleaned = clean_captions(read_json(paths.CAPTIONS), lemmatize, dropped, params.text.lemmas)
    for image, facts in facts_to_learn(read_json(paths.FACTS)["images"], read_json(paths.SPLITS)["train"]).items():
        for caption in cleaned[image]:
            caption["target"] = with_slots(caption["target"], facts)
    write_json(paths.CLEANED, cleaned, None)


if __name__ == "__main__":
    run_stage(main)
