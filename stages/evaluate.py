"""Captions the validation and test images with the exported model, and scores it."""

from captionist.errors import say
from captionist.model.generator import Generator, judged
from captionist.pipeline import paths
from captionist.pipeline.params import Params
from captionist.pipeline.stage import run_stage
from captionist.scoring.extras import diagnostics, meteor
from captionist.scoring.ranking import confidence_checks
from captionist.scoring.scores import References
from captionist.storage.files import read_json, write_json
from captionist.storage.store import Store
from captionist.text.cleaning import targets_of


def main(params: Params) -> None:
    generator, features = Generator(paths.MODEL), Store(paths.FEATURES)
    raw, splits = read_json(paths.CAPTIONS), read_json(paths.SPLITS)
    written, facts = read_json(paths.CALIBRATION), read_json(paths.FACTS)["images"]
    training = [text for image in splits["train"] for text in raw[image]]
    scores, checks, scored, predictions = {}, {}, {}, []
    for split in ("val", "test"):
        if not (images := splits[split][: params.evaluation.images]):
            continue
        left = [image for image in images if image not in written]
        for image, caption in zip(left, generator.generate_stored(features, left, facts), strict=True):
            written[image] = judged(caption, raw[image])
        rows = [{"image": image, **written[image], "references": raw[image]} for image in images]
        captions = [row["caption"] for row in rows]
        references = [raw[image] for image in images]
        scores[split] = References(references).score(captions)
        if params.evaluation.meteor:
            scores[split]["meteor"] = meteor(captions, references)
        checks[split] = diagnostics(captions, references, training) | confidence_checks(rows)
        if params.text.lemmas or params.text.stop_words != "none":
            reduced = References([*targets_of(read_json(paths.CLEANED), images).values()]).score(captions)
            checks[split] |= {
                f"{'lemma' if params.text.lemmas else 'content'}_{name}": value for name, value in reduced.items()
            }
        scored[split] = rows
        if split == "test":
            predictions = [{key: row[key] for key in row if key not in ("good", "references")} for row in rows]
        say(f"{split}: " + ", ".join(f"{name} {value:.1f}" for name, value in scores[split].items()))

    write_json(paths.SCORES, scores)
    write_json(paths.DIAGNOSTICS, checks)
    write_json(paths.EVALUATION, scored)
    write_json(paths.PREDICTIONS, predictions)


if __name__ == "__main__":
    run_stage(main)
