"""An epoch, and beam search, beside the `attention` tutorial's way and beside PyTorch."""

from collections.abc import Iterator
from contextlib import chdir
from dataclasses import asdict, replace

from benchmarks.measure import Row, Setting, timed
from benchmarks.peers import tutorial
from captionist.compute.framework import tf
from captionist.decoder.base import Decoder
from captionist.decoder.config import DecoderConfig
from captionist.decoder.packing import Captions, pack
from captionist.model.generator import Generator
from captionist.pipeline import paths
from captionist.pipeline.params import load_params
from captionist.storage.files import read_json, write_json
from captionist.storage.store import Store
from captionist.text.vocabulary import WordTokenizer
from captionist.training.decoders import new_decoder
from captionist.training.hardware import choose_precision
from captionist.training.inputs import TrainingData
from captionist.training.optimisers import MUON_STEPS, OptimiserConfig
from captionist.training.run_folder import Run
from captionist.training.trainer import Trainer
from captionist.vision.encoders import find_encoder

STEPS = 40


def run(setting: Setting) -> Iterator[Row]:
    with chdir(setting.project):
        params, trained = load_params(), Run.load(paths.TRAINED)
        data = TrainingData.load(WordTokenizer.load(paths.TOKENIZER))
    assert isinstance(trained.config, DecoderConfig), "This benchmark is of the LSTM."
    examples, precision = data.examples, choose_precision(params.training.precision)
    decoder = new_decoder(trained.config, find_encoder(**dict(params.encoder)), precision)
    decoder.set_weights(trained.members[0].weights[params.training.select_by])
    tuning = OptimiserConfig(
        weight_decay=0.1, optimiser=params.training.optimiser, sampled_softmax=params.training.shortlist
    )
    trainer = Trainer(decoder, tuning)
    batches = examples.epoch(params.batch_size, [0])
    captions = [[examples.captions[image] for image, _ in batch] for batch in batches[:STEPS]]

    def learn(steps: int) -> None:
        for step, batch in enumerate(batches[:steps]):
            trainer.learn([pack(examples.read(decoder.feature_names, batch), captions[step])], 1e-4, 0, step)

    learn(2)
    seconds, scale = timed(lambda: learn(STEPS)), len(batches) / len(captions)
    theirs = tutorial.epoch_seconds(setting.training_texts())
    yield Row("One epoch", seconds * scale, "the `attention` tutorial's way", theirs, precision)
    job = setting.scratch / "batches.json"
    write_json(job, {"blueprint": asdict(trained.config), "precision": precision, "batches": captions})
    yield Row(
        "One epoch", seconds * scale, "the same decoder in PyTorch", setting.peer("torch_decoder.py", job) * scale
    )
    peak = _peak(precision)
    least = sum(_operations(trained.config, decoder, tuning, batch) for batch in captions) / peak
    notes = f"peak {peak / 1e9:.0f} GFLOP/s"
    yield Row("One step", seconds / len(captions), "its matrix products at the peak", least / len(captions), notes)


def decoding(setting: Setting) -> Iterator[Row]:
    generator, features = Generator(setting.project / paths.MODEL), Store(setting.project / paths.FEATURES)
    images = read_json(setting.project / paths.SPLITS)["val"][:1000]
    yield Row(
        f"The model's own decoding, {len(images):,} images",
        timed(lambda: generator.generate_stored(features, images, {})),
    )
    generator.manifest = replace(
        generator.manifest, decoding=replace(generator.manifest.decoding, beam_width=3, samples=0)
    )
    captions = []
    seconds = timed(lambda: captions.extend(generator.generate_stored(features, images, {})))
    theirs = tutorial.beam_seconds(setting.training_texts(), [len(each.words) + 1 for each in captions], 3)
    yield Row(f"Beam 3, {len(images):,} images", seconds, "a `predict` call for each word", theirs)


def _peak(precision: str, side: int = 2048) -> float:
    """Operations a second in TensorFlow's best large matrix product."""
    matrix = tf.cast(tf.random.normal((side, side)), precision)
    return 2 * side**3 / min(timed(lambda: tf.matmul(matrix, matrix).numpy()) for _ in range(10))


def _operations(config: DecoderConfig, decoder: Decoder, tuning: OptimiserConfig, batch: Captions) -> int:
    """Of an attention LSTM's step. A product is done three times, or twice where its input is the features."""
    units, half, size = config.units, config.units // 2, config.embedding_size
    (regions, width), targets = config.features["grid"], pack([], batch).targets
    words = (
        len(decoder.output_layer().sampled_softmax(targets, [0, 0])[0].bias) if tuning.sampled_softmax else config.words
    )
    word = 4 * units * (size + units) + units * (units + 2 * half) + 2 * regions * half + size * (units + words)
    image = 2 * width * (size + units + regions * half) + 3 * regions * 2 * half * half
    matrices = [
        sorted(each.shape) for each in decoder.trainable_weights if each.ndim == 2 and each.shape[0] != config.words
    ]
    muon = sum(MUON_STEPS * short**2 * (2 * long + short) for short, long in matrices)
    return 2 * (3 * word * len(targets) + image * len(batch) + muon * (tuning.optimiser == "muon"))
