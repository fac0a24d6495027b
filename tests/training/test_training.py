import shutil
import signal
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from helpers import python, run, run_stages

from captionist.compute.framework import keras
from captionist.pipeline import paths
from captionist.project.settings import set_params
from captionist.search.steps import stepper
from captionist.storage.files import read_json
from captionist.text.tokenizer import END
from captionist.text.vocabulary import SPECIALS, WordTokenizer
from captionist.training.checkpoints import Checkpoint
from captionist.training.loop import best_epoch
from captionist.training.objectives import self_critical
from captionist.training.optimisers import OptimiserConfig, weight_groups
from captionist.training.schedules import rate_share, weight_decay

TRAIN = (sys.executable, "-m", "stages.train")


@pytest.fixture
def project(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "p")


def interrupt(project, how):
    """Stop training once its first epoch is done."""
    shutil.rmtree(project / paths.TRAINED, ignore_errors=True)
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # Background jobs start out ignoring Ctrl-C.
    with subprocess.Popen(TRAIN, cwd=project, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        next(line for line in process.stderr if "validation loss" in line)
        process.send_signal(how)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode != 0
    assert not (project / paths.TRAINED).exists()


def test_training_repeats_exactly_also_when_it_was_killed(project):
    set_params(project, {"epochs": 16, "training.average": 2})
    run(*TRAIN, cwd=project)
    unbroken = (project / paths.TRAINED / "0.h5").read_bytes()
    interrupt(project, signal.SIGKILL)
    assert "Resuming after epoch" in run(*TRAIN, cwd=project).output
    assert (project / paths.TRAINED / "0.h5").read_bytes() == unbroken

    interrupt(project, signal.SIGINT)
    set_params(project, {"seed": 1})
    assert "Resuming" not in run(*TRAIN, cwd=project).output
    assert (project / paths.TRAINED / "0.h5").read_bytes() != unbroken


def test_a_diverging_loss_is_an_error(project, capsys):
    set_params(project, {"learning_rate": 1e30})
    with pytest.raises(SystemExit):
        run_stages(project, "train", "train")
    assert "Lower the learning rate" in capsys.readouterr().err
    assert not (project / paths.TRAINED).exists()


def test_early_stopping_keeps_the_best_epoch(project):
    set_params(
        project, {"epochs": 60, "training.schedule": "constant", "training.select_by": "loss", "training.patience": 1}
    )
    summary = read_json(run_stages(project, "train", "train") / paths.TRAINING_METRICS)
    assert summary["epochs_run"] == summary["best_epoch"] + 1 < 60


def test_two_devices_learn_what_one_does(project):
    set_params(project, {"model.dropout": 0, "epochs": 1, "training.precision": "float32"})
    alone = Checkpoint.load(run_stages(project, "train", "train") / paths.TRAINED / "0.h5").history
    code = """
import runpy
from captionist.compute.framework import tf
tf.config.set_visible_devices([], "GPU")
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)
from captionist.training import hardware
hardware.HAS_GPU = False
assert hardware.choose_strategy().num_replicas_in_sync == 2
runpy.run_module("stages.train", run_name="__main__", alter_sys=True)
"""
    python(code, project)
    mirrored = Checkpoint.load(project / paths.TRAINED / "0.h5").history
    assert mirrored[0]["val_loss"] == pytest.approx(alone[0]["val_loss"], abs=0.01)


def test_schedules():
    warmup = [rate_share("warmup", step, 10, 10, []) for step in range(100)]
    assert (np.argmax(warmup), max(warmup[0], warmup[-1]) < 0.1, min(warmup) > 0) == (6, True, True)
    assert [rate_share("steps", step, 10, 20, []) for step in (49, 50, 100)] == pytest.approx([1, 0.1, 0.01])
    assert rate_share("plateau", 40, 10, 9, [3, 2, 2.5, 2.1]) == 0.25


def test_a_smaller_set_gets_more_weight_decay_unless_one_is_named():
    decays = [weight_decay("auto", images, 64) for images in (10, 100, 1000, 10_000)]
    assert decays[0] == decays[1] > decays[2] == pytest.approx(10 * decays[3])
    assert weight_decay(0.0, 100, 64) == 0


def test_each_criterion_has_its_own_best_epoch():
    history = [{"val_loss": 2, "val_bleu1": 9}, {"val_loss": 1, "val_bleu1": 5}, {"val_loss": 3, "val_bleu1": 7}]
    assert [best_epoch(history, name) for name in ("bleu1", "loss", "last")] == [0, 1, 2]


def test_the_end_token_counts_in_the_reward():
    """Without it, "a dog with a" would beat "a dog": all its n-grams are in a reference."""
    a, dog, with_, cat = 4, 5, 6, 7
    dangling, whole = [a, dog, with_, a, END], [a, dog, END]

    class Either:
        def begin(self, features):
            def step(tokens, positions, owners, slots, places):
                scores = np.full((len(tokens), 12), -1e9, np.float32)
                scores[:, dangling[positions[0]]] = 0
                scores[positions == 2, END] = 0
                return [scores, scores[:, :1]]

            return stepper(lambda _: [], step, 0, features)

    references = [[whole, [a, dog, with_, a, cat, END]], [[8, 9, END]], [[10, 11, END]]]
    objective = self_critical(references, WordTokenizer([*SPECIALS, *"bcdefghi"], 8), 8)
    batch = objective(Either(), [np.zeros(1)], references[:1], [0])
    last_words, advantages = (array[batch.targets == END] for array in (batch.rows.tokens, batch.weights))
    assert advantages[last_words == a].max() < 0 < advantages[last_words == dog].min()
    assert advantages.sum() == pytest.approx(0, abs=1e-4)


def test_muon_gets_only_hidden_matrices_and_the_encoder_its_share_of_the_rate():
    named = {
        "matrix": ((2, 2), "hidden"),
        "bias": ((2,), "hidden"),
        "table": ((2, 2), "embedding"),
        "block": ((2, 2), "encoder"),
    }
    roles = [(keras.Variable(np.ones(shape), name=name), role) for name, (shape, role) in named.items()]
    found = {
        weight.name: (type(group.optimiser).__name__, group.optimiser.weight_decay, group.rate_share)
        for group in weight_groups(roles, OptimiserConfig(0.1, 0.02, "muon"))
        for weight in group.weights
    }
    assert found == {
        "matrix": ("Muon", 0.1, 1),
        "bias": ("Adam", None, 1),
        "table": ("Adam", 0.1, 1),
        "block": ("Adam", 0.1, 0.02),
    }
