"""The shipped history, against what holds for every release and against the installed one."""

import subprocess
import sys
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path

import pytest

from tfindex.common.history.names import names_of
from tfindex.common.history.releases import PACKAGES, every_release, release_mask, release_named, releases_of

ALWAYS_THERE = {
    "tensorflow": ["tf.matmul", "tf.nn.conv2d", "tf.Variable.assign", "op.MatMul"],
    "keras": ["keras.layers.Dense", "keras.models.Sequential.fit", "keras.optimizers", "keras.callbacks"],
    "tf_keras": ["tf_keras.layers.Dense", "tf_keras.Model.fit"],
}


@pytest.mark.parametrize("package", PACKAGES)
def test_no_release_was_read_in_part(package):
    history = names_of(package)
    for name in ALWAYS_THERE[package]:
        assert history.releases(name) == every_release(package), name


def test_a_name_may_leave_and_return():
    has_adam = names_of("keras").releases("keras.optimizers.Adam")
    assert [one.name for one in releases_of("keras") if not one.bit & has_adam] == ["2.5", "2.6", "2.7", "2.8"]


def test_no_release_of_keras_3_stands_in_for_another():
    history = names_of("keras")
    entries = [set(history.every_entry(one.bit)) for one in releases_of("keras") if one.name.startswith("3.")]
    signatures = [{(one.name, one.parameters) for one in release} for release in entries]
    assert all(before != after for before, after in pairwise(signatures))
    assert history.releases("keras.ops.abs") & release_named("keras", "3.0").bit


@pytest.mark.slow
def test_the_installed_tensorflow_has_the_names_that_its_history_says():
    release = ".".join(version("tensorflow").split(".")[:2])
    if release_named("tensorflow", release) is None:
        pytest.skip("this TensorFlow is newer than the history")
    script = Path(__file__).parents[2] / "scripts" / "accuracy" / "history_pairs.py"
    printed = subprocess.check_output([sys.executable, script, "tensorflow", release, sys.executable], text=True)
    agreeing, _, asked = printed.split()[2:5]
    assert int(agreeing) / int(asked) > 0.98, printed


def test_a_module_of_keras_is_there_though_a_shorter_path_leads_to_its_parent():
    releases = names_of("tensorflow").releases("tf.keras.optimizers.schedules.ExponentialDecay")
    assert releases == release_mask("tensorflow", "1.14-")
