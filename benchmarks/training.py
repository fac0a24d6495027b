"""An epoch, and beam search, beside the `attention` tutorial's way of doing them."""

from collections.abc import Iterator
from contextlib import chdir
from dataclasses import replace

from benchmarks.measure import Row, Setting, timed
from captionist.core import paths
from captionist.core.files import read_json
from captionist.core.params import load_params

STEPS = 40


def run(setting: Setting) -> Iterator[Row]:
    from benchmarks.peers import tutorial
    from captionist.model.writer import Writer
    from captionist.text.tokenizer import build_tokenizer
    from captionist.training.batches import pack
    from captionist.training.hardware import choose_precision
    from captionist.training.learner import Learner, Tuning
    from captionist.training.runs import Material, Run, new_decoder
    from captionist.vision.encoders import find_encoder

    with chdir(setting.project):
        params, trained, writer = load_params(), Run.load(paths.TRAINED), Writer(paths.MODEL)
        material, cleaned = Material.load(find_encoder(**dict(params.encoder))), read_json(paths.CLEANED)
        held_out = read_json(paths.SPLITS)["val"][:1000]
    examples, precision = material.examples, choose_precision(params.training.precision)
    decoder = new_decoder(trained.blueprint, material.encoder, precision)
    decoder.set_weights(trained.members[0].weights[params.training.select_by])
    learner = Learner(decoder, Tuning(params.training.weight_decay, params.training.label_smoothing))
    batches = examples.epoch(params.batch_size, [0])

    def learn(steps: int) -> None:
        for step, batch in enumerate(batches[:steps]):
            packed = pack(examples.read(decoder.feature_names, batch), [examples.captions[image] for image, _ in batch])
            learner.learn([packed], 1e-4, 0, step)

    learn(2)
    seconds = timed(lambda: learn(STEPS)) * len(batches) / len(batches[:STEPS])
    targets = [each["target"] for image in examples.captions for each in cleaned[image]]
    everything = build_tokenizer(targets, 1, 10_000)  # The tutorial keeps all words, and pads to the longest caption.
    lengths = [len(everything.encode(target)) for target in targets]
    model = tutorial.build(len(everything.words), max(lengths))
    yield Row(
        "One epoch", seconds, "the `attention` tutorial's way", tutorial.epoch_seconds(model, sum(lengths)), precision
    )

    name = f"{len(held_out):,} images"
    yield Row(f"Default decoding, {name}", timed(lambda: writer.write_stored(examples.features, held_out)))
    writer.manifest = replace(writer.manifest, decoding=replace(writer.manifest.decoding, beam_width=3, samples=0))
    captions = []
    seconds = timed(lambda: captions.extend(writer.write_stored(examples.features, held_out)))
    theirs = tutorial.beam_seconds(model, [len(each.words) + 1 for each in captions], 3)
    yield Row(f"Beam 3, {name}", seconds, "a `predict` call for each word", theirs)
