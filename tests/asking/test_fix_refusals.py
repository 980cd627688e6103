"""When `--fix` ports, translates or holds back, and what it then says."""

import pytest
from samples import write_files

TF = "import tensorflow as tf\n"
SESSION = TF + "tf.Session()\n"


def fixed(index, text, source=None):
    return index.check(text=text, diff=True, source=source).fixed


@pytest.mark.parametrize(
    ("rest", "route"),
    [
        ("tf.log(x)", "port"),
        ("tf.log(tf.Variable(1.0))", "compat"),
        ("tf.log(tf.ones(1)), tf.ones(1).name", "compat"),
        ("tf.keras.layers.Dense(1)(tf.log(x))", "compat"),
    ],
)
def test_code_is_ported_only_if_it_has_no_graph_and_no_object_of_keras_2(wheel, rest, route):
    assert fixed(wheel, TF + rest, "1.15").route == route


@pytest.mark.parametrize(
    ("text", "source", "said"),
    [
        (SESSION + "print 'a'", None, "is Python 2. Convert it"),
        (SESSION, "2.3", "TensorFlow 2.3 cannot have run tf.Session"),
        (SESSION + "tf.contrib.crf.crf_decode(a)", None, "or add `--ignore unfinished`"),
        (SESSION + "a = hasattr(tf, 'contrib')", "1.15", "or pass --ignore version-test to accept"),
        (
            "from tensorflow import keras\nkeras.layers.GRU(1)\nkeras.optimizers.SGD(lr=1)",
            None,
            "--from 1.15 or --from 2.",
        ),
    ],
)
def test_a_refusal_gives_its_own_next_step(wheel, text, source, said):
    answer = fixed(wheel, text, source)
    assert (answer.files, [said in reason for reason in answer.left_alone.values()]) == ([], [True])


def test_a_test_of_the_release_is_told_as_it_was_and_as_it_would_be(wheel):
    (finding,) = fixed(wheel, SESSION + "a = hasattr(tf, 'contrib')", "1.15").remaining
    assert "was True in TensorFlow 1.15, and would now be False" in finding.message


@pytest.mark.parametrize(
    ("helper", "is_held_back"),
    [("def f():\n    return tf.log(1.0)", True), ("a = 1\ntf.ones(1)", True), ("def f():\n    return 1", False)],
)
def test_a_file_that_was_not_named_holds_the_edits_back_if_it_needs_some(wheel, tmp_path, helper, is_held_back):
    write_files(tmp_path, {"a.py": SESSION + "import helper\nhelper.f()", "helper.py": TF + helper})
    answer = wheel.check(tmp_path / "a.py", diff=True, source="1.15").fixed
    assert [file.path for file in answer.files] == ([] if is_held_back else [str(tmp_path / "a.py")])
    assert any("also needs edits in" in reason for reason in answer.left_alone.values()) == is_held_back


@pytest.mark.parametrize(("there", "count"), [("def read_data_sets(): pass", 1), ("a = 1", 0)])
def test_a_file_with_the_name_of_the_reader_of_mnist_is_never_replaced(wheel, tmp_path, there, count):
    text = SESSION + "from tensorflow.examples.tutorials.mnist import input_data\ninput_data.read_data_sets(a)"
    write_files(tmp_path, {"a.py": text, "mnist_input_data.py": there})
    assert len(wheel.check(tmp_path, diff=True).fixed.files) == count


def test_each_package_of_the_compat_route_is_asked_for_only_where_it_is_used(wheel):
    def needs(rest):
        answer = fixed(wheel, SESSION + rest, "1.15")
        return [one.partition("=")[0] for one in answer.requirements], answer.environment

    assert needs("tf.summary.scalar('a', x)") == ([], {})
    assert needs("tf.layers.dense(x, 1)") == (["tf_keras"], {"TF_USE_LEGACY_KERAS": "1"})
    assert needs("tf.contrib.layers.flatten(x)") == (["tf_keras", "tf_slim"], {"TF_USE_LEGACY_KERAS": "1"})


def test_classes_are_predicted_by_the_largest_score_or_by_a_half(wheel):
    text = fixed(wheel, "import keras\nm = keras.Sequential()\nm.predict_classes(x)\n", "2.3").files[0].text
    assert text.endswith("\nclasses_of(m.predict(x))\n")
    assert 'scores.argmax(axis=-1) if scores.shape[-1] > 1 else (scores > 0.5).astype("int32")' in text
