"""Where each rule of `check` begins and ends, and the releases that the code is dated to."""

from functools import cache

import pytest

from tfindex.asking.check.answers import Declared
from tfindex.asking.check.code.program import UserProgram
from tfindex.asking.check.code.project import Project
from tfindex.asking.check.code.scripts import TEXT_NAME, script_of
from tfindex.asking.check.code.setups import Runtime, Setup
from tfindex.asking.check.dating import behaviour_changes, constraints, defaults, seeds, sources
from tfindex.asking.check.installed import Installed
from tfindex.asking.check.review import CheckContext, Review
from tfindex.asking.check.rules import catalog, python
from tfindex.asking.check.rules.judge import Judge
from tfindex.asking.check.rules.rule import CodeRule, RuleInput
from tfindex.common.errors import TfindexError
from tfindex.common.history.releases import every_release, release_named, spans_of
from tfindex.common.porting import meanings

HEAD = "import tensorflow as tf, numpy as np\n"
MODEL = "tf.keras.Sequential()"
INPUT = "tf.keras.Input(s)"
CONV = "import keras\nkeras.layers.Convolution2D"
LAYER = "class A(tf.keras.layers.Layer):\n def build(self, shape):\n  "
LOGS = MODEL + ".compile(metrics=['accuracy', 'mae'])\n"
V1 = "v = tf.compat.v1\n"


def program_of(text, installed):
    project = Project([script_of(TEXT_NAME, HEAD + text)], {})
    return UserProgram(project, list(project.modules.values()), installed.runtime)


def setup_of(tensorflow, keras=None):
    return Setup(release_named("tensorflow", tensorflow), keras and release_named("keras", keras))


def holds(function, table):
    assert {given: function(given) for given in table} == table


def in_short(fault):
    """Its kind, the releases that take it, and `edit` or the text of its fix."""
    spans = "" if fault.tensorflow == fault.keras == "-" else f"{fault.tensorflow}/{fault.keras}"
    words = [fault.kind if fault.message else "dates", spans, fault.fix or (fault.remedy and "edit")]
    return " ".join(filter(None, words))


KERAS_2 = "argument -2.15/-2.15"
UNUSABLE, GRAPH = "unusable -2.15/-2.15", "unusable -1.15/-"
RULES = {
    "axis-first": {
        "tf.split(0, 2, x, name='a')": "argument 0.12/- edit",
        "tf.split(x, 2, 0)": "dates 1.0-/-",
        "tf.concat([a], b)": "dates 1.0-/-",
        "tf.concat(a, b)": "",
    },
    "reverse-flags": {
        "tf.reverse(x, [True])": "argument 0.12/- edit",
        "d = [True]\ntf.reverse(x, d)": "argument 0.12/-",
        "tf.reverse(x, [1])": "dates 1.0-/-",
    },
    "kernel-size": {
        CONV + "(8, 3, 3, init=a)": "argument -/-2.3 edit",
        CONV + "(8, 3, 2)\nkeras.layers.Dense(output_dim=1)": "argument -/-2.3 edit",
        CONV + "(8, 3, 3)": "deprecated",
        CONV + "(8, 3, 2)": "",
        CONV + "(8, 3, 3, padding=a)": "",
        CONV + "(8, (3, 3), 3, init=a)": "",
    },
    "needs-a-graph": {
        V1 + "v.placeholder(a)": GRAPH,
        V1 + "with tf.name_scope(a):\n v.placeholder(a)": GRAPH,
        V1 + "with v.Session():\n v.placeholder(a)": "",
        V1 + "v.disable_eager_execution()\nv.placeholder(a)": "",
        V1 + "v.InteractiveSession(graph=g)\nv.placeholder(a)": "",
        V1 + "v.Session().run([a, tf.ones(1)])": GRAPH,
        V1 + "v.Session().run(a)": "",
        "@tf.function\ndef f():\n tf.gradients(a, b)\nf()": "",
        "tf.ones(1).eval()": GRAPH,
        "tf.Session()\ntf.ones(1).eval()": "",
    },
    "size-value": {
        "x.get_shape()[1:][0].value": "missing -1.15/- edit",
        "tf.ones(1).shape[0].value": "missing -1.15/- edit",
        LAYER + "shape[0].value": "missing -1.15/- edit",
        "def f(x):\n x.shape[0].value": "missing -1.15/-",
        "y.shape = 1\ndef f(x):\n x.shape[0].value": "",
        "tf.compat.v1.disable_v2_tensorshape()\ndef f(x):\n x.shape[0].value": "",
    },
    "symbolic-tensor": {
        f"tf.sin({INPUT})": UNUSABLE,
        f"{MODEL}.add_loss({INPUT})": UNUSABLE,
        f"tf.keras.backend.sum({INPUT})": UNUSABLE,
        f"tf.is_tensor({INPUT}), tf.keras.layers.add({INPUT})": "",
    },
    "file-ending": {
        MODEL + ".save_weights('w.h5')": KERAS_2,
        MODEL + ".save_weights('w.weights.h5')": "",
        MODEL + ".save(a + 'keras')": "",
        MODEL + ".save('keras')": KERAS_2,
        MODEL + ".save('a', zipped=False)": "",
        "tf.keras.callbacks.ModelCheckpoint('a.keras', save_weights_only=True)": KERAS_2,
        "tf.keras.callbacks.ModelCheckpoint('a.keras', save_weights_only=False)": "",
        "tf.keras.callbacks.ModelCheckpoint('a.keras', save_weights_only=flag)": "",
    },
    "bare-shape": {"tf.keras.Input(3)": KERAS_2 + " edit", "tf.keras.Input(None)": ""},
    "bare-metric": {MODEL + ".compile(metrics='mae')": KERAS_2 + " edit", LOGS: ""},
    "weight-name": {LAYER + "self.add_weight(f'a{b}')": KERAS_2 + " edit", LAYER + "self.add_weight([1])": ""},
    "add-variable": {LAYER + "self.add_variable([1])": KERAS_2, LAYER + "self.add_variable([1], 'ones')": ""},
    "slash-in-name": {"tf.keras.layers.Dense(name='a/b')": KERAS_2, "tf.keras.layers.Dense(name='a')": ""},
    "hub-layer": {"import tensorflow_hub as h\nh.KerasLayer(a)": UNUSABLE},
    "cannot-train": {f"tf.compat.v1.disable_v2_behavior()\n{MODEL}.fit()": UNUSABLE, MODEL + ".fit()": ""},
    "positional-training": {
        "def f(training):\n a = tf.keras.layers.Dense(1)\n a(x, training), a(training)": KERAS_2,
    },
    "tuple-shape": {INPUT + ".get_shape(), x.shape.as_list()": "missing -2.15/-2.15"},
    "unknown-string": {
        MODEL + ".compile(loss='huber_loss')": KERAS_2 + " huber",
        f"a = 'huber_loss'\n{MODEL}.compile(loss=a)": KERAS_2,
        "tf.keras.layers.Dense(1, 'rleu')": "argument",
        "tf.keras.utils.get_custom_objects()\ntf.keras.layers.Dense(1, 'rleu')": "",
    },
    "log-key": {
        LOGS + "r.history['val_acc']\nprint('acc')": "argument -1.15/-2.2 val_accuracy",
        LOGS + "import keras\nr.history['mean_absolute_error']": "argument -/-2.2 mae",
        LOGS + "r.history['accuracy']": "dates 2.0-/2.3-",
        LOGS + "tf.keras.callbacks.ModelCheckpoint('{val_acc:.2f}.h5')": "argument -1.15/-2.2",
        LOGS + "def acc(): pass\nr.history['acc']": "",
        LOGS + "try:\n r.history['acc']\nexcept KeyError:\n pass": "",
    },
    "batch-key": {LOGS + "r.history['size'], r.history.get('batch', 0)": "argument -2.1/-2.3"},
    "numpy-name": {
        "np.Inf": "missing inf",
        "np.float": "missing edit",
        "def f(float):\n np.float": "missing",
        "np.float = float\nnp.float": "",
    },
    "python-2": {
        "xrange(1)": "missing range",
        "xrange(a / 2.0)": "missing range",
        "xrange(a / 2)": "missing",
        "from __future__ import division\nxrange(a / 2)": "missing range",
        "xrange(round(a))": "missing",
        "unicode(1)": "missing",
        "print 'a'\nxrange(1)": "unusable",
    },
    "missing-name": {"tf.log(1)": "missing tf.math.log", "tf.nonsense": "missing"},
    "unknown-argument": {
        "tf.reduce_sum(x, keep_dims=1)": "argument keepdims",
        "tf.reduce_sum(x, keep_dims=1, keepdims=1)": "argument",
        "try:\n tf.sin(a=1)\nexcept TypeError:\n tf.sin(1)": "",
        "try:\n tf.sin(a=1)\nexcept TypeError:\n pass": "argument",
    },
    "ignored-argument": {"tf.keras.optimizers.SGD(decay=1, momentum=1)": "changed"},
    "handed-on-argument": {
        "def f(**k):\n tf.reduce_sum(**k)\nf(keep_dims=1, axis=1)": "argument 0.12-1.15/-",
        "def f(**k):\n k.pop('keep_dims')\n tf.reduce_sum(**k)\nf(keep_dims=1)": "",
    },
    "unsupported-package": {"import tensorflow_addons": "unusable"},
    "tensor-equality": {
        "tf.ones(1) != a, tf.ones(1) == None, a == b": "changed",
        "tf.Variable(1) == a": "changed",
        "tf.disable_tensor_equality()\ntf.ones(1) == a": "",
    },
    "repeated-cell": {
        "tf.nn.rnn_cell.MultiRNNCell([f()] * 2)": "changed edit",
        "tf.nn.rnn_cell.MultiRNNCell([f] * 2)": "changed",
    },
    "moved-argument": {"tf.nn.dropout(x, 0.5)": "changed", "tf.nn.dropout(x), tf.reduce_sum(x, 1)": ""},
}


@pytest.fixture
def faults(wheel):
    installed = Installed(wheel._reader)
    installed.numpy = (2, 0)
    judge = Judge(wheel._reader, installed)

    def faults(name, text, *setups):
        rule = next(one for one in catalog.RULES if one.name == name)
        subject, setups = RuleInput(program_of(text, installed), installed, judge), list(setups) or [setup_of("1.0")]
        source = [] if isinstance(rule, CodeRule) else [sources.SourceReleases(setups, setups, "given", False)]
        return list(catalog._reached(subject.program, name, rule.find(subject, *source)))

    return faults


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_finds_its_fault_and_leaves_the_near_miss(faults, rule):
    holds(lambda text: "; ".join(map(in_short, faults(rule, text))), RULES[rule])


def test_messages_give_the_old_and_the_new_in_their_places(faults):
    def message(*asked):
        return "".join(fault.message for fault in faults(*asked))

    assert message("reverse-flags", "tf.reverse(x, [True, False, True])").endswith("Pass [0, 2].")
    assert message("axis-first", "tf.split(0, 2, x)").endswith("axis, num_or_size_splits, value.")
    assert message("python-2", "raw_input()") == "Python 3 has no raw_input. Write input."
    assert message("moved-argument", "tf.nn.dropout(x, 1)").startswith("Argument 2 of tf.nn.dropout was keep_prob")
    assert "use keras.ops.concatenate (" in message("symbolic-tensor", f"tf.concat([{INPUT}], 0)")
    gru, both = "tf.keras.layers.GRU(1, recurrent_activation=a)", (setup_of("1.15"), setup_of("2.1"))
    said = "The default of tf.keras.layers.GRU is reset_after=True now. Pass reset_after=False to keep the result of "
    assert message("changed-default", gru, both[0]) == said + "TensorFlow 1.15."
    assert message("changed-default", gru, *both) == f"If it ran on TensorFlow 1.15: {said}TensorFlow 1.15."
    assert message("changed-formula", "tf.where(a, b, c), tf.where(a)", both[0]) == (
        "Compared with TensorFlow 1.15, tf.where behaves differently with one condition for each row."
    )
    assert message("changed-seed", "tf.set_random_seed(1)\ntf.random_normal(a)", both[0]) == (
        "This seed no longer gives the random numbers that it gave in TensorFlow 1.15."
    )


def test_a_meaning_ends_with_the_last_release_that_had_it(faults):
    assert faults("repeated-cell", "tf.nn.rnn_cell.MultiRNNCell([f()] * 2)", setup_of("1.1")) == []
    assert faults("tensor-equality", "tf.ones(1) == a", setup_of("2.0")) == []
    text = "import keras\nkeras.layers.Dense(1), keras.layers.Dense(1, name='dense_9'), f('dense_1', 'part_1')"
    found = [faults("layer-name", text, setup_of("2.2", keras)) for keras in ("2.3", "2.4")]
    assert [[one.name for one in some] for some in found] == [["dense_1"], []]


def test_numpy_lacks_a_name_from_one_release_until_it_is_back():
    assert ["bool" in python._dropped_by(one) for one in ((1, 23), (1, 24), (2, 0))] == [False, True, False]
    assert [name in python.dropped_from_numpy("1.24") for name in ("float", "bool", "alen")] == [True, False, False]


@cache
def no_index(source=None):
    return CheckContext(Installed(None), None, sources.given_in(source), frozenset())


def review_of(text, source=None):
    return Review(program_of(text, no_index().installed), no_index(source))


def test_idioms_date_the_code():
    def spans(text):
        bits = every_release("tensorflow")
        for one in review_of(text).constraints:
            bits &= one.releases
        return spans_of("tensorflow", bits)

    flag = "tf.app.flags.DEFINE_string('a', 1, 1)\ntf.app.flags.FLAGS."
    table = {
        "x.numpy()": "2.0-",
        "import torch\nx.numpy()": "0.12-",
        "float(tf.ones(1))": "2.0-",
        "tf.GradientTape()": "2.0-",
        flag + "b = 1": "0.12-1.4",
        flag + "a = 1": "0.12-1.15",
        "tf.log(1)": "0.12-1.15",
        "if hasattr(tf, 'log'):\n tf.log(1)": "0.12-",
        "tf.concat(0, a)  # tfindex: ignore": "0.12-",
        "tf.concat(0, a)": "0.12",
        "import tensorflow_addons": "2.0-2.15",
    }
    holds(spans, table)


def test_the_source_is_what_is_given_or_declared_or_forced():
    def source(text, given=None, *declared):
        review = review_of(text, given)
        review.declared = [Declared("", package, "", [name]) for package, name in declared]
        found = review.source
        return [one.tensorflow.name for one in found.setups[-2:]], found.basis, found.is_old

    assert source("tf.sin(1)") == ([], "code", False)
    assert source("tf.log(1)") == (["1.14", "1.15"], "code", True)
    assert source("tf.log(1)", "1.4") == (["1.4"], "given", True)
    assert source("tf.log(1)", "2.0") == (["2.0"], "given", False)
    assert source("tf.sin(1)\ndef f():\n tf.log(1)", "2.0") == (["2.0"], "given", True)
    assert source("tf.sin(1)", no_index().installed.tensorflow.name) == ([], "given", False)
    assert source("tf.sin(1)", None, ("tensorflow", "2.3")) == (["2.3"], "declared", True)
    assert source("tf.log(1)", None, ("tensorflow", "2.3")) == (["1.14", "1.15"], "code", True)
    assert source("tf.log(1)", None, ("python", "1.4")) == (["1.4"], "code", True)
    assert source("tf.sin(1)", None, ("python", "1.4"))[1:] == ("code", False)
    assert sources.given_in("keras-2.2,1.15") == setup_of("1.15", "2.2")
    for wrong in ("1.x", "1.4,1.5", "old"):
        with pytest.raises(TfindexError):
            sources.given_in(wrong)


def test_a_use_that_its_release_refuses_has_the_meaning_of_the_last_that_took_it():
    (use,) = review_of("tf.log(1)").program.uses_named("log")
    holds(lambda name: constraints.effective_setup(use, setup_of(name)).tensorflow.name, {"2.3": "1.15", "1.4": "1.4"})
    table = {"2.10": False, "2.11": True, "2.15": True, "2.16": False}
    holds(lambda name: constraints._ignores_old_keywords(setup_of(name)), table)


def test_spellings_of_one_default_are_alike():
    table = {"(1, 1)": 1, "(1, 2)": (1, 2), "'AUTO'": "sum_over_batch_size", "'zero'": "zeros", "f()": None}
    holds(defaults._plain, table | {"'one'": "ones", "'normal'": "truncated_normal"})


def test_what_a_program_draws_at_random():
    table = {
        "tf.keras.layers.Dense(1)": ["first weights"],
        "tf.keras.layers.Dense(1, kernel_initializer='ones')": [],
        "tf.keras.layers.Dense(1)\nm.load_weights(a)": [],
        "tf.layers.dense(a)": ["tf.layers"],
        "tf.get_variable(a)": ["variables"],
        "tf.keras.layers.Dropout(1)": [],
        "tf.keras.layers.Dropout(1)\nm.fit()": ["dropout"],
        "tf.random.normal(a), tf.random.normal(a, seed=1), tf.random.set_seed(1)": ["random ops"],
        "tf.data.Dataset.range(1).shuffle(1)": ["datasets"],
        f"{MODEL}.fit(), {MODEL}.fit(shuffle=False)": ["shuffling"],
    }
    holds(lambda text: list(seeds._draws(program_of(text, no_index().installed))), table)


def test_a_name_is_compared_with_the_probe_of_the_way_that_it_runs():
    today = setup_of("2.21", "3.10")
    table = {
        ("tf.compat.v1.where", "1.15", False, False): (meanings.V1,),
        ("tf.keras.Model", "1.15", True, True): (meanings.TF_KERAS_IN_A_GRAPH,),
        ("tf.keras.Model", "2.3", True, True): (meanings.TF_KERAS,),
        ("tf_keras.Model", "1.15", False, False): (meanings.TF_KERAS,),
        ("keras.Model", "1.15", True, False): meanings.columns_for(today.tensorflow),
    }
    holds(lambda row: behaviour_changes.target_columns(row[0], setup_of(row[1]), Runtime(today, *row[2:])), table)
