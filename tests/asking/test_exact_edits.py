"""The very text that each kind of edit leaves, and the names that the compat route chooses."""

import json

import pytest

from tfindex.asking.check.code.scripts import TEXT_NAME, script_from, script_of
from tfindex.asking.check.code.setups import Runtime, Setup
from tfindex.asking.check.edits.applying import edited, edited_file, placed
from tfindex.asking.check.edits.editing import Edit, Editor, UneditableError
from tfindex.asking.check.edits.patches import diff_of
from tfindex.asking.check.edits.switches import set_legacy_keras
from tfindex.asking.check.fix import clipping, fixing, rechecking
from tfindex.asking.check.fix.compat_names import CompatNames
from tfindex.asking.check.fix.rewrites import rewrite_of
from tfindex.asking.check.plan.survey import Survey
from tfindex.common.history.releases import release_in
from tfindex.common.porting.facts import CallShape

TF, V1 = "import tensorflow as tf\n", "import tensorflow.compat.v1 as tf\n"
GRAPH = V1 + "tf.disable_v2_behavior()\n"
LEGACY = 'os.environ["TF_USE_LEGACY_KERAS"] = "1"  # Keras 2. This must come before TensorFlow is imported.\n'


def setup(tensorflow, keras=None):
    return Setup(release_in(tensorflow), keras and release_in(f"keras {keras}"))


def after(text, edit):
    """`edit` gets an editor and the first call of TensorFlow."""
    program = Survey([script := script_of(TEXT_NAME, text)], None, {}).program
    editor = Editor(program.modules[0])
    edit(editor, next((use for use in program.every_use if use.arguments is not None), None))
    return edited(text, placed(script, editor.in_order()))


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_an_added_line_ends_as_the_others_do(ending):
    script = script_from("a.py", data := f"a{ending}bc{ending}".encode())
    edits = placed(script, [Edit(2, 2, "x\n"), Edit(3, 4, "y")])
    assert edited_file(data, script, edits) == "a\nx\nby\n".replace("\n", ending).encode()


def test_edits_may_touch_but_not_overlap():
    script = script_of(TEXT_NAME, "abc")
    assert edited("abc", placed(script, [Edit(0, 1, "x"), Edit(1, 2, "y")])) == "xyc"
    with pytest.raises(UneditableError):
        edited("abc", placed(script, [Edit(0, 2, "x"), Edit(1, 2, "y")]))


def test_a_notebook_keeps_its_indent_escapes_and_line_ends():
    def notebook(*source):
        text = json.dumps({"cells": [{"cell_type": "code", "source": source}], "a": "é"}, indent="\t") + "\n"
        return text.replace("\n", "\r\n").encode()

    script = script_from("a.ipynb", data := notebook("b"))
    start = script.code.index("b")
    assert edited_file(data, script, placed(script, [Edit(start, start, "a\n")])) == notebook("a\n", "b")


def test_a_diff_has_three_lines_around_each_change():
    old = "".join(f"{number}\n" for number in range(1, 10))
    hunk = "@@ -2,7 +2,8 @@\n 2\n 3\n 4\n-5\n+a\n+b\n 6\n 7\n 8\n"
    assert diff_of("a.py", old, old.replace("5", "a\nb")) == "--- a/a.py\n+++ b/a.py\n" + hunk
    assert (
        diff_of("a b", None, "x") == "--- /dev/null\n+++ b/a b\t\n@@ -0,0 +1,1 @@\n+x\n\\ No newline at end of file\n"
    )
    assert diff_of("a.py", old, old) == ""


def test_a_dropped_keyword_takes_one_comma_and_a_line_of_its_own_with_it():
    wanted = {"(a, k=1)": "(a)", "(k=1, b=2)": "(b=2)", "(\n  a,\n  k=1,\n)": "(\n  a,\n)", "(k=1, l=2)": "()"}
    wanted["(\n  k=1,  # why\n)"] = "(\n  # why\n)"

    def drop(editor, use):
        for keyword in sorted({"k", "l"}.intersection(use.keywords)):
            editor.drop_keyword(use, keyword)

    assert {old: after(f"{TF}tf.f{old}", drop).removeprefix(TF + "tf.f") for old in wanted} == wanted


def test_an_added_keyword_follows_the_layout_and_the_quotes_of_the_call():
    wanted = {"()": '(k="v")', "('a')": "('a', k='v')", "(\n  a,\n)": '(\n  a,\n  k="v",\n)'}
    for old, new in wanted.items():
        assert after(f"{TF}tf.f{old}", lambda editor, use: editor.add_keywords(use, {"k": "'v'"})) == f"{TF}tf.f{new}"


def test_arguments_get_names_only_where_those_are_sure():
    assert after(TF + "tf.f(a, b)", lambda editor, use: editor.name_arguments(use, "xy", 1)) == TF + "tf.f(a, y=b)"
    for call in ("tf.f(a, b, c)", "tf.f(*a)"):
        with pytest.raises(UneditableError):
            after(TF + call, lambda editor, use: editor.name_arguments(use, "xy"))
    with pytest.raises(UneditableError):
        after(TF + "tf.f(a=1, b=2)", lambda editor, use: editor.rename_keyword(use, "a", "b"))


def test_an_added_function_gets_a_free_name_and_two_blank_lines_on_each_side():
    text = TF + "\nh = tf.g(h_2)"
    new = after(text, lambda editor, _: [editor.add_function("h", "def h(): 1", len(text) - 2) for _ in range(2)])
    assert new == TF + "\n\ndef h_3(): 1\n\n\nh = tf.g(h_2)"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("set_image_dim_ordering('th')", "set_image_dim_ordering('channels_first')"),
        ("set_image_dim_ordering('tf')", "set_image_dim_ordering('channels_last')"),
        ("set_image_dim_ordering(a)", 'set_image_dim_ordering(dict(th="channels_first", tf="channels_last")[a])'),
        ("image_dim_ordering()", 'dict(channels_first="th", channels_last="tf")[tf.image_dim_ordering()]'),
        (
            "sequence_loss(a, targets=b)",
            'sequence_loss(logits=a, labels=b, loss_collection=None, reduction="weighted_mean")',
        ),
    ],
)
def test_a_rewrite_keeps_the_meaning_of_the_arguments_and_the_result(old, new):
    assert after(f"{TF}tf.{old}", lambda editor, use: rewrite_of(use.name, use.shape).edit(editor, use)).endswith(new)


def test_a_call_that_may_mean_something_else_is_not_rewritten():
    assert rewrite_of("tf.contrib.legacy_seq2seq.sequence_loss", CallShape(3, frozenset())) is None
    assert rewrite_of("tf.contrib.seq2seq.sequence_loss", CallShape(4, frozenset())) is None


def test_keras_2_is_chosen_before_the_first_import_of_another_package():
    def switched(text):
        return after(text, lambda editor, _: set_legacy_keras(editor))

    assert switched("import sys\nimport numpy\n" + TF) == f"import sys\nimport os\n{LEGACY}import numpy\n{TF}"
    assert switched("import os\n" + TF) == "import os\n" + LEGACY + TF
    assert switched("import os as o\n" + TF) == "import os as o\nimport os\n" + LEGACY + TF


def test_probabilities_were_always_clipped_up_to_keras_2_2_and_tensorflow_1_13():
    setups = [setup("1.13"), setup("1.14"), setup("1.15", "2.2"), setup("1.13", "2.3")]
    assert [clipping.always_clips(one) for one in setups] == [True, False, True, False]


def test_the_compat_route_gives_each_name_its_twin():
    def names(written_for, has_v1_names=False, is_graph_mode=False, trains=False):
        return CompatNames(written_for, Runtime(setup("2.21", "3.12"), True, is_graph_mode), has_v1_names, trains)

    wanted = {"tf.log": "tf.compat.v1.log", "tf.pack": "tf.compat.v1.stack", "tf.nothing": None}
    wanted |= {"tf.app.flags.FLAGS": "tf.compat.v1.app.flags.FLAGS", "keras.layers.Dense": "tf_keras.layers.Dense"}
    wanted |= {"tf.contrib.crf.crf_decode": None}
    assert {name: names(setup("1.15"), True).rebased(name) for name in wanted} == wanted
    new, legacy = "tf.keras.optimizers.SGD", "tf.keras.optimizers.legacy.SGD"
    twins = [names(setup("2.10")), names(setup("2.11")), names(setup("2.11"), is_graph_mode=True)]
    assert [one.rebased(new) for one in twins] == [legacy, new, legacy]
    twins = [names(setup("2.5")), names(setup("2.6"), trains=True), names(setup("2.6"))]
    public = [one.rebased("tf.python.keras.layers.Dense") == "tf.keras.layers.Dense" for one in twins]
    assert public == [True, True, False]


def test_a_refusal_lists_five_paths_and_a_cell_may_await():
    assert [fixing._listed(list(one)) for one in ("abcde", "abcdef")] == ["a, b, c, d, e", "a, b, c, d, e and 1 more"]
    assert [rechecking._compiles(script_of(TEXT_NAME, one)) for one in ("await a", "f(a=1, a=2)")] == [True, False]


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        (None, "from tensorflow import log  # a\nlog(x)\n", "from tensorflow.math import log  # a\nlog(x)\n"),
        (None, "from tensorflow import mul\nmul(x, y)\n", "from tensorflow import multiply as mul\nmul(x, y)\n"),
        ("1.15", TF + "import a  # b\ntf.Session()\n", V1 + "import a  # b\ntf.disable_v2_behavior()\ntf.Session()\n"),
        ("1.15", TF + "from tensorflow.contrib import crf\ntf.Session()\n", GRAPH + "tf.Session()\n"),
        (
            "1.15",
            TF + "tf.enable_eager_execution()\n",
            V1 + "tf.disable_v2_tensorshape()\ntf.disable_tensor_equality()\ntf.enable_eager_execution()\n",
        ),
        (
            "1.15",
            TF + "import os\ntf.layers.dense(x, 1)\n",
            "import os\n" + LEGACY + GRAPH + "tf.layers.dense(x, 1)\n",
        ),
    ],
)
def test_imports_change_where_that_is_enough_and_the_switches_follow_them(wheel, source, old, new):
    assert [file.text for file in wheel.check(text=old, diff=True, source=source).fixed.files] == [new]


def test_the_reader_of_mnist_is_a_fallback_under_the_old_name(wheel):
    line = "from tensorflow.examples.tutorials.mnist import input_data as data"
    script, reader = wheel.check(text=f"{TF}{line}\ntf.Session(), data.read_data_sets(a)\n", diff=True).fixed.files
    assert f"try:\n    {line}\nexcept ImportError:\n    import mnist_input_data as data\n" in script.text
    assert (reader.path, reader.is_new) == ("mnist_input_data.py", True)


@pytest.mark.parametrize(
    ("source", "call", "changes"),
    [
        ("1.15,keras-2.2", "losses.binary_crossentropy(a, b)", ["graph_mode", "keras_2", "clipping"]),
        ("1.15,keras-2.3", "losses.binary_crossentropy(a, b)", ["graph_mode", "keras_2"]),
        ("1.15,keras-2.3", "Sequential().compile(metrics=['accuracy']), m.metrics_names", ["keras_2"]),
        ("2.3", "layers.Dense(1)", ["keras_2"]),
    ],
)
def test_the_compat_route_changes_only_what_the_old_keras_needs(wheel, source, call, changes):
    answer = wheel.check(text=f"import keras\nkeras.optimizers.SGD(lr=1)\nkeras.{call}\n", source=source)
    assert [route.changes for route in answer.routes if route.kind == "compat"] == [changes]
