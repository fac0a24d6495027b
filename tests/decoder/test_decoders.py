import numpy as np
import pytest

from captionist.compute.framework import keras, ops, tf
from captionist.decoder.architectures import ARCHITECTURES, build_decoder
from captionist.decoder.config import DecoderConfig
from captionist.decoder.embedding import TokenEmbedding
from captionist.decoder.packing import pack
from captionist.decoder.recurrence import packed_lstm
from captionist.pipeline.params import Model
from captionist.text.tokenizer import END, START, UNKNOWN
from captionist.training.data import MOST_CAPTIONS, Examples
from captionist.training.optimisers import OptimiserConfig
from captionist.training.trainer import Trainer

pytestmark = pytest.mark.slow

RANDOM = np.random.default_rng(0)


def variable(*shape):
    return tf.Variable(RANDOM.normal(0, 0.5, shape).astype("float32"))


def assert_same_gradients(ours, plain, variables):
    @tf.function(autograph=False)
    def gradients(function):
        with tf.GradientTape() as tape:
            loss = function()
        return [tf.convert_to_tensor(each) for each in tape.gradient(loss, variables)]

    for first, second in zip(gradients(ours), gradients(plain), strict=True):
        np.testing.assert_allclose(first, second, atol=2e-5)


def test_the_params_name_every_architecture():
    assert set(Model.model_fields["architecture"].annotation.__args__) == set(ARCHITECTURES)


def test_the_packed_lstm_has_the_gradients_of_keras_own():
    sizes, inputs, output, cell = [3, 2, 2, 1], variable(8, 16), variable(3, 4), variable(3, 4)
    reference = keras.layers.LSTMCell(4, kernel_initializer="identity", use_bias=False)
    reference.build((None, 16))
    kernel, weights = reference.recurrent_kernel.value, RANDOM.normal(size=(8, 4))

    def plain():
        state, outputs = [output, cell], []
        for part in tf.split(inputs, sizes):
            result, state = reference(part, [each[: part.shape[0]] for each in state])
            outputs.append(result)
        return ops.sum(ops.concatenate(outputs) * weights)

    def ours():
        return ops.sum(packed_lstm(inputs * 1, kernel * 1, output * 1, cell * 1, tf.constant(sizes)) * weights)

    assert_same_gradients(ours, plain, [inputs, kernel, output, cell])


def test_a_shortlist_keeps_the_targets_logits_and_on_average_the_softmaxs_sum():
    words, x, targets = TokenEmbedding(3000, 4, True, 6), tf.ones((3, 6)), tf.constant([2999, 5, 1700])
    words.bias.assign(RANDOM.normal(size=3000))
    whole, sums = words.output().logits(x).numpy(), []
    for seed in range(200):
        output, places = words.output().sampled_softmax(targets, [seed, 0])
        logits = output.logits(x).numpy()
        assert logits.shape[1] <= 1024
        assert logits[range(3), places] == pytest.approx(whole[range(3), targets], abs=1e-5)
        sums.append(np.exp(logits[0]).sum())
    assert np.mean(sums) == pytest.approx(np.exp(whole[0]).sum(), rel=0.02)


def test_captions_are_packed_without_padding():
    batch = pack([], [[[7, END]], [[4, 5, END], [6]]], np.array([0.1, 0.2, 0.3]))
    assert batch.sizes.tolist() == [3, 2, 1]
    assert batch.rows.tokens.tolist() == [START, START, START, 4, 7, 5]
    assert batch.targets.tolist() == [4, 7, 6, 5, END, END]
    assert batch.rows.owners.tolist() == [1, 0, 1, 1, 0, 1]
    assert batch.weights.tolist() == pytest.approx([0.2, 0.1, 0.3, 0.2, 0.1, 0.2])


@pytest.mark.parametrize("architecture", ["attention-lstm", "transformer", "bahdanau"])
def test_bfloat16_learns_and_decodes(architecture):
    keras.utils.set_random_seed(0)
    config = DecoderConfig(architecture, 16, 1, 2, 0.1, 9, 8, True, {"pooled": [6], "grid": [4, 6]})
    decoder = build_decoder(config, precision="bfloat16")
    features = [RANDOM.normal(size=shape).astype("float16") for shape in ((2, 6), (2, 4, 6))]
    decoder.adapt(features, RANDOM.normal(size=(9, 8)), np.ones(9))
    trainer, batch = (
        Trainer(decoder, OptimiserConfig(optimiser="muon", sampled_softmax=True)),
        pack(features, [[[4, 5, END]], [[6, END]]]),
    )
    losses = [trainer.learn([batch], 0.02, 0, step)[0] for step in range(40)]
    assert decoder.compute_dtype == "bfloat16"
    assert losses[-1] < losses[0] / 4
    assert decoder.begin(features)()(np.array([START] * 2), np.arange(2))[0].argmax(axis=1).tolist() == [4, 6]


def test_validation_loss_is_the_same_whichever_objective_is_learnt():
    decoder = build_decoder(DecoderConfig("merge", 16, 1, 2, 0, 9, 8, True, {"pooled": [6], "grid": [4, 6]}))
    batch = pack([np.ones((1, 6), "float16")], [[[4, UNKNOWN, END]]])
    plain, on_policy = (
        Trainer(decoder, OptimiserConfig(on_policy=choice)).measure(batch)[0] for choice in (False, True)
    )
    assert plain == on_policy < 10


def test_an_image_with_thousands_of_captions_brings_only_some_to_a_batch():
    examples = Examples({"a": [[number] for number in range(5000)]}, None)
    first, second = (examples.captions_of("a", [0, epoch]) for epoch in (0, 1))
    assert len(first) == MOST_CAPTIONS and first != second
