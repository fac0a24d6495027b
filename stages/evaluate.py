"""Captions the validation and test images with the exported model, and scores it."""

from captionist.errors import say
from captionist.model.generator import Generator
from captionist.pipeline import paths
from captionist.pipeline.params import Params
from captionist.pipeline.stage import run_stage
from captionist.scoring.extras import diagnostics, meteor
from captionist.scoring.scores import References
from captionist.storage.files import read_json, write_json
from captionist.storage.store import Store
from captionist.text.cleaning import targets_of


def main(params: Params) -> None:
    generator, features = Generator(paths.MODEL), Store(paths.FEATURES)
    raw, splits = read_json(paths.CAPTIONS), read_json(paths.SPLITS)
    training = [text for image in splits["train"] for text in raw[image]]
    scores, checks, scored, predictions = {}, {}, {}, []
    for split in ("val", "test"):
        if not (images := splits[split][: params.evaluation.images]):
            continue
        written = generator.generate_stored(features, images, read_json(paths.FACTS)["images"])
        captions = [caption.text for caption in written]
        references = [raw[image] for image in images]
        scores[split] = References(references).score(captions)
        if params.evaluation.meteor:
            scores[split]["meteor"] = meteor(captions, references)
        checks[split] = diagnostics(captions, references, training)
        if params.text.lemmas or params.text.stop_words != "none":
            reduced = References([*targets_of(read_json(paths.CLEANED), images).values()]).score(captions)
            checks[split] |= {
                f"{'lemma' if params.text.lemmas else 'content'}_{name}": value for name, value in reduced.items()
            }
        rows = zip(images, captions, references, strict=True)
        scored[split] = [{"image": image, "caption": caption, "references": texts} for image, caption, texts in rows]
        if split == "test":
            predictions = [
                {"image": image, "caption": caption.text, "confidence": caption.confidence}
                for image, caption in zip(images, written, strict=True)
            ]
        say(f"{split}: " + ", ".join(f"{name} {value:.1f}" for name, value in scores[split].items()))

    write_json(paths.SCORES, scores)
    write_json(paths.DIAGNOSTICS, checks)
    write_json(paths.EVALUATION, scored)
    write_json(paths.PREDICTIONS, predictions)


if __name__ == "__main__":
    run_stage(main)
