"""`model` and `check` on `.h5` and `.keras` files, against really loading them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import h5py
import pytest

SAVER = Path(__file__).parents[2] / "scripts/truth/saved_models.py"
MODELS = """
    dense.h5 conv.h5 depthwise.h5 separable.h5 lstm.h5 batch_norm.h5 locally_connected.h5 nested.h5 with_lambda.h5
    custom_layer.h5 tf_op.h5 short_loss.h5 classifier.h5 custom_loss.h5 loss_object.h5
    dense.keras two_inputs.keras lstm.keras
    """.split()  # noqa: SIM905


def saver(*arguments, **variables):
    subprocess.run([sys.executable, SAVER, *arguments], env=os.environ | variables, check=True, capture_output=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("模型 files")
    saver("save", folder, "tf.keras", *MODELS, TF_USE_LEGACY_KERAS="1")
    saver("load", folder)
    return folder


@pytest.mark.slow
def test_check_says_which_models_load(wheel, folder):
    tried = json.loads((folder / "loads.json").read_text())["files"]
    loads = {name: ways["plain"]["loads"] for name, ways in tried.items()}
    assert set(loads.values()) == {True, False}
    assert {name: not wheel.check(folder / name).will_fail for name in loads} == loads


@pytest.mark.slow
def test_a_rejected_model_names_the_argument_and_gets_routes(wheel, folder):
    answer = wheel.check(next(folder.glob("*-lstm.h5")))
    assert [finding.name for finding in answer.findings] == ["LSTM(time_major)"]
    assert [route.changes for route in answer.routes if route.kind == "compat"] == [["keras_2"]]
    assert "custom_objects" in wheel.check(next(folder.glob("*-custom_layer.h5"))).findings[0].message


@pytest.mark.slow
def test_model_lists_the_layers_and_their_weights(wheel, run, folder):
    (model,) = wheel.model(path := next(folder.glob("*-conv.h5"))).keras_models
    assert [layer.class_name for layer in model.layers][1:] == ["Conv2D", "MaxPooling2D", "Flatten", "Dense"]
    assert ([3, 3, 1, 2] in model.layers[1].weights, model.keras_version[:2]) == (True, "2.")
    assert "MaxPooling2D" in run("model", path).stdout


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dense.h5", "dense.keras"])
def test_a_cut_off_or_foreign_file_gets_a_clear_message(wheel, run, folder, tmp_path, name):
    whole = next(folder.glob(f"*-{name}")).read_bytes()
    for data in (whole[: len(whole) // 2], b"<html>Not found</html>", b""):
        (tmp_path / name).write_bytes(data)
        ended = run("model", tmp_path / name)
        assert (ended.returncode, "cut off, corrupt, or not a Keras model" in " ".join(ended.stderr.split())) == (
            2,
            True,
        )


def test_a_file_whose_model_has_no_class_is_called_corrupt(wheel, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.attrs["model_config"] = json.dumps({"config": {"layers": []}})
    assert "corrupt" in wheel.check(tmp_path / "a.h5").problems[str(tmp_path / "a.h5")]


@pytest.mark.parametrize(("first", "will_fail"), [("Dense", True), ("InputLayer", False)])
def test_a_sequential_needs_an_input_layer_to_keep_its_shape(wheel, tmp_path, first, will_fail):
    layer = {"class_name": first, "config": {"name": "first", "batch_input_shape": [None, 3]}}
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.attrs["keras_version"] = "2.2.5"
        file.attrs["model_config"] = json.dumps({"class_name": "Sequential", "config": {"layers": [layer]}})
    assert wheel.check(tmp_path / "a.h5").will_fail == will_fail
