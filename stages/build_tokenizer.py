"""Builds the vocabulary from the training split, or takes a pretrained model's own."""

from captionist.errors import say
from captionist.language_model.checkpoint import read_tokenizer
from captionist.pipeline import paths
from captionist.pipeline.params import Params
from captionist.pipeline.stage import run_stage
from captionist.storage.files import read_json, write_json
from captionist.text.facts import FactEncoder
from captionist.text.subwords import fit_length
from captionist.text.vocabulary import build_tokenizer, vocabulary_report
from captionist.vision.encoders import find_encoder


def main(params: Params) -> None:
    cleaned, splits = read_json(paths.CLEANED), read_json(paths.SPLITS)
    train, val = ([each["target"] for image in splits[split] for each in cleaned[image]] for split in ("train", "val"))
    facts = read_json(paths.FACTS)
    FactEncoder.fit(facts["names"], [facts["images"].get(image, {}) for image in splits["train"]]).save(
        paths.FACT_ENCODER
    )
    if params.model.pretrained:
        subwords = read_tokenizer(find_encoder(params.encoder.name, weights=params.encoder.weights))
        write_json(paths.VOCABULARY_METRICS, fit_length(subwords, train, params.text.max_words))
        subwords.save(paths.TOKENIZER)
        return
    tokenizer = build_tokenizer(train, params.text.min_count, params.text.max_words)
    tokenizer.save(paths.TOKENIZER)
    report = vocabulary_report(tokenizer, train, val)
    write_json(paths.VOCABULARY_METRICS, report)
    say(f"{report['size']:,} words; {report['unknown_percent']['train']}% of the training text is unknown.")


if __name__ == "__main__":
    run_stage(main)
