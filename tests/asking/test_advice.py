"""Advice that fails is worse than none, so all of it is run on the installed TensorFlow."""

import inspect
import re
from importlib import import_module

import numpy as np
import pytest
from samples import advice_of

from tfindex.asking.query.porting.facts import CODE
from tfindex.common.porting.facts import all_facts, argument_facts, name_facts, under_tf

ADVICE = [fact.advice for fact in all_facts()]
SNIPPETS = sorted({snippet for advice in ADVICE for snippet in CODE.findall(advice)})
# These change TensorFlow for the rest of the process, so they are only looked up.
LASTING = re.compile(r"disable_|enable_|set_global_policy|set_visible_devices|run_functions_eagerly|set_floatx")


@pytest.fixture
def packages(tf):
    return {"tf": tf, "keras": import_module("keras")}


def variables(folder):
    import keras
    import tensorflow as tf

    model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(2, name="dense")])
    model.compile("sgd", "mse", metrics=["accuracy"])
    x, y = tf.ones((2, 4)), tf.ones((2, 2))
    return {
        "tf": tf,
        "keras": keras,
        "np": np,
        "x": x,
        "y": y,
        "logits": y,
        "labels": y,
        "ids": tf.constant([0, 1]),
        "image": tf.ones((1, 8, 8, 3)),
        "sequence": tf.ones((2, 3, 4)),
        "model": model,
        "optimizer": keras.optimizers.SGD(),
        "dataset": tf.data.Dataset.from_tensors((x, y)),
        "v": tf.Variable(x),
        "folder": str(folder),
        "w": tf.ones((4, 2)),
        "b": tf.ones(2),
        "shape": (4,),
        "size": (2, 2),
        **dict.fromkeys(["units", "filters", "kernel_size", "pool_size", "batch_size", "vocabulary_size"], 2),
        **dict.fromkeys(["rate", "keep_prob", "learning_rate", "decay"], 0.5),
        "steps": 1,
    }


@pytest.mark.parametrize("snippet", SNIPPETS)
def test_the_code_in_advice_runs(tf, snippet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    try:
        exec(snippet.partition("(")[0] if LASTING.search(snippet) else snippet, variables(tmp_path))
    except Exception as error:
        pytest.fail(f"The advice to write {snippet} raises {error!r}")


def test_every_replacement_exists_and_does_not_refuse_to_work(wheel, packages):
    names = {fact.new for facts in name_facts().values() for fact in facts if fact.new}
    assert len(names) > 80
    for name in names:
        assert eval(name, packages) is not None
        assert not list(
            wheel.sql(f"SELECT 1 FROM api_names WHERE name = '{under_tf(name)}' AND unusable NOT NULL").rows
        )


def test_every_new_argument_is_taken(packages):
    def takes(owner, argument):
        if not inspect.isclass(owner):
            return argument in inspect.signature(owner).parameters
        return takes(owner.__init__, argument) or any(takes(cls, argument) for cls in owner.__subclasses__())

    facts = (fact for facts in argument_facts().values() for fact in facts if "endings" not in fact.marks)
    rows = {(fact.old, fact.new) for fact in facts if fact.old != "*" and fact.new}
    assert len(rows) > 40
    assert sorted(row for row in rows if not takes(eval(row[0], packages), row[1])) == []


@pytest.mark.parametrize(
    ("paste", "wanted"),
    [
        ("E0000 00:00:1.2 7 cuda_dnn.cc:8310] Unable to register cuDNN factory: Attempting to register", "Harmless"),
        ("ModuleNotFoundError: No module named 'tensorflow.contrib'", "removed"),
        ("ImportError: cannot import name 'np_utils' from 'keras.utils'", "to_categorical"),
        ("AttributeError: 'Sequential' object has no attribute 'predict_classes'", "argmax"),
        ("TypeError: reduce_sum() got an unexpected keyword argument 'keep_dims'", "keepdims"),
        ("ValueError: Argument(s) not recognized: {'lr': 0.1}", "learning_rate"),
        ("AttributeError: module 'tensorflow._api.v2.nn' has no attribute 'rnn_cell'", "keras.layers"),
        ("module 'tensorflow.python.framework.ops' has no attribute '_TensorLike'", "_TensorLike is private"),
        ("module 'tensorflow.core.framework.types_pb2' has no attribute 'SerializedDType'", "is private"),
        ("E/tflite  ( 1234): Didn't find op for builtin opcode 'CONV_2D' version '5'", "Upgrade"),
        ("RuntimeError: Encountered unresolved custom op: FlexErf.", "Flex delegate"),
    ],
)
def test_explain_gives_the_cure(wheel, paste, wanted):
    assert wanted in " ".join(advice_of(wheel.explain(paste)))


def test_an_old_module_gets_no_junk_suggestions(wheel):
    assert wheel.query("tf.contrib").suggestions == []


def test_a_setting_is_a_name(wheel):
    assert wheel.query("TF_USE_LEGACY_KERAS").read_in[0].location.path.endswith(".py")


@pytest.mark.parametrize(
    ("paste", "path"),
    [
        ("Value Error: Dimension -3 must be >= 0", "tensor_shape.py"),
        ('File "train.py", line 2, in main\nValueError: Can\'t load save_path when it is None.', "saver.py"),
        ("InvalidArgumentError: assertion failed: [predictions must be <= 1]", "metrics_utils.py"),
    ],
)
def test_a_retyped_or_trimmed_error_gets_a_likely_site(wheel, paste, path):
    site = wheel.explain(paste).sites[0]
    assert (site.path.endswith(path), site.certain) == (True, False)


def test_a_deprecation_warning_says_whether_the_function_is_still_there(wheel):
    warning = (
        "WARNING:tensorflow:From a.py:1: {} (from tensorflow.python.ops.math_ops) is deprecated and will be removed"
    )
    assert "tf.cast" in wheel.explain(warning.format("to_int32")).causes[0].cure
    assert "is not in TensorFlow" in advice_of(wheel.explain(warning.format("long_gone")))[0]


@pytest.mark.parametrize("line", ["torch.sum(x, dim=5)", "torch.optim.Adam(p, lr=0.1)", "sum(x, dim=5)"])
def test_another_librarys_line_gets_no_advice(wheel, line):
    assert not wheel.explain(f'File "a.py", line 1, in <module>\n    y = {line}\nIndexError: out of range').found
    assert not wheel.query("numpy.predict_classes").found
