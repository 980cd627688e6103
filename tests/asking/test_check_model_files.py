"""What `check` says of a saved model's configuration, and how it adds its answer up."""

import json
import zipfile

import h5py
import pytest

from tfindex.asking.check.installed import Installed
from tfindex.asking.check.review import CheckContext
from tfindex.asking.check.saved import SavedReview
from tfindex.common.errors import TfindexError
from tfindex.common.history.releases import spans_of


def thing(cls, **config):
    return {"class_name": cls, "config": config}


def model(*layers):
    return thing("Functional", layers=list(layers))


def review_of(reader, path, version, config, compiling=None, ignored=()):
    if path.stem == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("config.json", json.dumps(config | {"compile_config": compiling}))
            archive.writestr("metadata.json", json.dumps({"keras_version": version}))
    else:
        with h5py.File(path, "w") as file:
            file.attrs.update(keras_version=version, model_config=json.dumps(config))
            file.attrs["training_config"] = json.dumps(compiling)
    return SavedReview(str(path), CheckContext(Installed(reader), None, None, frozenset(ignored)), {})


def nested(call):
    inner = model() | {"name": "inner", "inbound_nodes": [[]]}
    return model(inner, thing("Dense") | {"inbound_nodes": [[["inner", call, 0, {}]]]})


@pytest.mark.parametrize(
    ("name", "config", "compiling", "found", "with_keras_2"),
    [
        ("a.h5", model(thing("Dense", units=1, activation="relu")), None, [], []),
        ("a.keras", model(), None, ["unusable .keras"], []),
        ("zip.keras", model(), None, [], []),
        ("zip.keras", model() | {"module": "keras.src.engine.functional"}, None, ["missing Functional"], []),
        ("a.h5", {"class_name": "Sequential", "config": []}, None, ["unusable Sequential"], []),
        ("a.h5", model(thing("Dense", name="a/b")), None, ["argument /"], []),
        ("a.h5", nested(0), None, [], []),
        ("a.h5", nested(1), None, ["unusable inner"], []),
        ("a.h5", model(thing("TFOpLambda"), thing("TFOpLambda")), None, ["missing TFOpLambda"], []),
        ("a.h5", model(thing("Own")), None, ["missing Own"], ["Own"]),
        ("a.h5", model(thing("LocallyConnected1D")), None, ["missing LocallyConnected1D"], []),
        ("a.h5", model(thing("LSTM", time_major=False)), None, ["argument LSTM(time_major)"], []),
        ("a.h5", model(thing("Dense", activation="own")), None, ["missing own"], ["own"]),
        ("a.h5", model(thing("Dense", bias_initializer=thing("Own"))), None, ["missing Own"], ["Own"]),
        ("zip.keras", model(thing("Lambda")), None, ["unusable Lambda"], []),
        ("a.h5", model(), {"loss": {"out": ["own"]}}, ["deprecated own"], ["own"]),
        ("zip.keras", model(), {"loss": "own"}, ["missing own"], ["own"]),
        ("a.h5", model(), {"loss": thing("Huber", reduction="auto")}, ["argument auto"], []),
        ("a.h5", model(), {"optimizer_config": thing("Custom>Adam"), "metrics": [thing("Huber")]}, [], []),
    ],
)
def test_what_keras_3_refuses_in_a_file_of_keras_2(wheel, tmp_path, name, config, compiling, found, with_keras_2):
    review = review_of(wheel._reader, tmp_path / name, "2.13.1", config, compiling)
    assert [f"{one.kind} {one.name}" for one in review.findings] == found
    assert [one.name for one in review.outlasting_compat] == with_keras_2
    spans = "2.13" if "unusable Lambda" in found else "2.13-2.15" if found and not with_keras_2 else "2.13-"
    assert [spans_of(one.package, one.releases) for one in review.constraints] == [spans]


def test_the_version_in_a_file_gives_the_first_release_that_reads_it(tmp_path):
    firsts = {"2.0.8-tf": "1.4", "2.1.6-tf": "1.9", "2.2.4-tf": "1.15", "2.3.0-tf": "2.2", "2.4.0": "2.3"}
    firsts |= {"2.5.0": "2.5", "2.2.4": "1.15"}
    table = {version: ("tensorflow", f"{first}-2.15") for version, first in firsts.items()}
    for version, wanted in (table | {"1.2.2": ("keras", "1.2"), "3.0.5": ("keras", "3.0-")}).items():
        (one,) = review_of(None, tmp_path / "zip.keras", version, model()).constraints
        assert (one.package, spans_of(one.package, one.releases)) == wanted


def test_keras_1_is_refused_at_once_unless_the_rule_is_ignored(wheel, tmp_path):
    asked = (wheel._reader, tmp_path / "a.h5", "1.2.2", model(thing("Own")))
    assert [one.name for one in review_of(*asked).findings] == ["Keras 1"]
    assert review_of(*asked, ignored=["saved-model"]).findings == []


def test_a_lambda_in_hdf5_is_refused_from_the_keras_that_became_safe(wheel, tmp_path, monkeypatch):
    for version, kind in (("3.11.2", "deprecated"), ("3.11.3", "unusable")):
        monkeypatch.setitem(wheel._reader.meta, "keras_version", version)
        (finding,) = review_of(wheel._reader, tmp_path / "a.h5", "2.13.1", model(thing("Lambda"))).findings
        assert finding.kind == kind


def test_the_answer_counts_what_is_judged_skipped_and_ignored(wheel):
    text = "import tensorflow as tf\nx = tf.log(1)\ntf.diag(1)  # tfindex: ignore[missing-name, python2]\n"
    answer = wheel.check(text=text + "if tf.__version__ < '2':\n    tf.ceil(1), tf.rint(1)\n")
    assert [(one.line, one.column, one.written, one.fix) for one in answer.findings] == [
        (2, 5, "tf.log", "tf.math.log")
    ]
    assert (answer.files, answer.uses, answer.skipped, answer.ignored) == (1, 4, 2, 1)
    assert (answer.will_fail, answer.will_differ) == (True, False)
    assert "line 3: There is no rule python2. Did you mean python-2?" in answer.warnings
    with pytest.raises(TfindexError, match="no rule python2"):
        wheel.check(text=text, ignore=["log-key,python2"])


def test_a_requirement_is_met_by_the_folder_of_its_module(tmp_path):
    for name in ("tf_keras", "pkg_resources", "numpy-1.9.0.dist-info", "numpy-1.26.4.dist-info"):
        (tmp_path / name).mkdir()
    installed = Installed(None)
    installed._site, installed.version = str(tmp_path), "2.19.1"
    assert [installed.meets(one) for one in ("tf-keras==2.19.*", "setuptools<81", "tf_slim")] == [True, True, False]
    assert (installed.numpy, installed.requirement("tf_keras")) == ((1, 26), "tf_keras==2.19.*")
