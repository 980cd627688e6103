"""The verdict of `check`, its routes, and what it sees in Keras 2 code and under guards."""

import json

import pytest
from samples import code, write_files

SESSION = """
    import tensorflow as tf
    x = tf.placeholder(tf.float32, [None, 2])
    with tf.Session() as session:
        print(session.run(tf.log(x), {x: [[1, 2]]}))
    """
KERAS = "import tensorflow as tf, keras\nfrom keras import layers\n"


def checked(index, text, **options):
    return index.check(text=code(text).decode(), **options)


def test_session_code_gets_its_era_the_lines_that_force_it_and_three_routes(wheel):
    answer = checked(wheel, SESSION)
    release, compat, port = answer.routes
    assert (answer.era, answer.releases[0], answer.releases[-1]) == ("tensorflow_1", "0.12", "1.15")
    assert {limit.name for limit in answer.limits} <= {"tf.placeholder", "tf.Session", "tf.log"}
    assert (release.kind, release.requirements[0], release.python[-1]) == ("release", "tensorflow==1.15.5", "3.7")
    assert "protobuf<3.21" in release.requirements
    assert (compat.kind, compat.changes, compat.remaining) == ("compat", ["v1_names", "graph_mode"], [])
    assert (port.kind, port.mechanical, port.by_hand) == ("port", 1, 2)


def test_tf_layers_need_keras_2_and_contrib_would_still_fail(wheel):
    answer = checked(wheel, SESSION + "tf.layers.dense(x, 2)\n    tf.contrib.crf.crf_decode(x, x, x)\n")
    compat = answer.routes[1]
    assert compat.environment == {"TF_USE_LEGACY_KERAS": "1"}
    assert [one for one in compat.requirements if one.startswith("tf_keras")]
    assert ["crf" in finding.name for finding in compat.remaining] == [True]


@pytest.mark.parametrize(("pinned", "release", "agrees"), [("1.12.0", "1.12", True), ("2.4.0", "1.15", False)])
def test_a_requirements_file_is_heeded_where_it_agrees_with_the_code(wheel, run, tmp_path, pinned, release, agrees):
    write_files(tmp_path, {"a.py": SESSION, "requirements.txt": f"numpy\ntensorflow-gpu=={pinned}\n"})
    answer = wheel.check(tmp_path)
    assert (answer.routes[0].release, answer.declared[0].agrees) == (release, agrees)
    assert ("cannot run this code" in " ".join(run("check", tmp_path).stdout.split())) != agrees


def test_the_form_of_an_import_can_rule_a_release_out(wheel):
    assert wheel.check(text="from tensorflow.examples.tutorials.mnist import input_data").releases[-1] == "1.15"
    assert wheel.check(text="import tensorflow.examples.tutorials.mnist.input_data as data").releases[-1] == "1.14"


def test_with_no_index_the_history_still_gives_the_releases(run, tmp_path, monkeypatch):
    monkeypatch.setenv("TFINDEX_CACHE", str(tmp_path / "empty"))
    write_files(tmp_path, {"a.py": SESSION})
    ended = run("check", tmp_path / "a.py", "--json")
    answer = json.loads(ended.stdout)
    assert (ended.returncode, answer["releases"][-1], answer["routes"][0]["kind"]) == (1, "1.15", "release")
    assert "tfindex build" in run("check", tmp_path / "a.py", "--fix").stderr


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("x = layers.Dense(2)(keras.Input((3,)))\ntf.reduce_mean(x)", "Keras"),
        ("keras.Sequential().compile(loss='huber_loss')", "huber"),
        ("layers.Dense(1, activation='rleu')", "relu"),
        ("m = keras.Sequential()\nm.compile(metrics=['accuracy'])\nm.fit(x).history['acc']", "accuracy"),
        ("keras.callbacks.ModelCheckpoint(folder + '/w.hdf5')", ".keras"),
        ("def build():\n    return keras.Sequential()\nbuild().fit_generator(g)", "fit"),
        (
            "class A:\n  def f(self):\n    self.m = None\n    self.m = keras.Sequential()\n    self.m.fit(workers=2)",
            "w",
        ),
        ("layers.Dense(2)(keras.Input((3,))).shape.as_list()", "tuple"),
        ("class A(layers.Layer):\n  def build(self, _):\n    self.add_variable('w', [1])", "add_weight"),
        ("keras.optimizers.SGD(decay=1e-6)", "decay"),
        ("tf.placeholder('float')\ntf.nn.dropout(x, 0.8)", "keep_prob"),
        ("import tensorflow_addons as tfa", "Addons"),
    ],
)
def test_what_breaks_keras_2_code(wheel, text, said):
    assert said.lower() in " ".join(one.message for one in wheel.check(text=KERAS + text).findings).lower()


@pytest.mark.parametrize(
    "guard",
    [
        "try:\n    {}\nexcept Exception:\n    print()",
        "try:\n    {}\nexcept requests.RequestException:\n    pass",
        "if args.version == 'small':\n    {}",
        "def f(m):\n    if not hasattr(m, 'fit'):\n        return\n    {}",
    ],
)
def test_a_guard_that_is_not_about_tensorflow_hides_nothing(wheel, guard):
    answer = wheel.check(text=KERAS + guard.format("tf.log(1)"))
    assert (answer.will_fail, answer.skipped) == (True, 0)


def test_what_a_guard_about_tensorflow_skips_is_counted(wheel):
    answer = wheel.check(text=KERAS + "if tf.__version__ < '2':\n    tf.log(1)")
    assert (answer.will_fail, answer.skipped > 0) == (False, True)


@pytest.mark.parametrize(
    "text",
    [
        KERAS + "m = keras.models.load_model(p)\nm.input_shape, m.output_shape, tf.__file__",
        KERAS + "tf.Variable(1, per_worker_variable=True), tf.compat.v2.nest.flatten(keras.Input((1,)))",
        KERAS + "y = tf.Variable(1)\nfor _ in x:\n    y = tf.add(y, 1)\ny.eval(feed_dict={})",
        "import os\nos.environ['TF_USE_LEGACY_KERAS']='1'\nimport tensorflow as tf\ntf.keras.optimizers.legacy.Adam()",
    ],
)
def test_no_false_alarm(wheel, text):
    assert not wheel.check(text=text).will_fail


def test_valid_files_are_no_syntax_error_and_an_open_string_hides_no_later_cell(wheel, tmp_path):
    (tmp_path / "gbk.py").write_bytes("# coding: gbk\nimport tensorflow as tf  # 中文\n".encode("gbk"))
    for name, cells in {"fine": ["pip install x", "%%writefile a.txt\n?!"], "open": ['"""a', KERAS + "tf.log"]}.items():
        notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells]}
        (tmp_path / f"{name}.ipynb").write_text(json.dumps(notebook))
    answer = wheel.check(tmp_path)
    assert list(answer.problems) == [str(tmp_path / "open.ipynb")]
    assert [(finding.name, finding.cell) for finding in answer.findings] == [("tf.log", 2)]


def test_code_with_no_tensorflow_gets_no_all_clear(wheel, run, tmp_path):
    write_files(tmp_path, {"a.py": "print(1)"})
    assert "no import of TensorFlow" in run("check", tmp_path).stdout


@pytest.mark.parametrize(
    "text",
    [
        "# tf.compat.v1.disable_eager_execution()\ntf.compat.v1.placeholder('float')",
        '''"""os.environ["TF_USE_LEGACY_KERAS"] = "1" helps."""\ntf.keras.optimizers.Adam(lr=1)''',
        "print 'Python 2'",
        "m = keras.Sequential()\nm.optimizer.lr",
    ],
)
def test_no_false_all_clear(wheel, text):
    assert wheel.check(text=KERAS + text).will_fail
