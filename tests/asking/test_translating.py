"""`--fix` translates from a known release: the program prints what it printed, or stays as it is."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest
from samples import write_files

from tfindex.asking.check.fix import clipping
from tfindex.common.errors import TfindexError

TF = "import tensorflow as tf\n"
GRU = "from tensorflow import keras\nkeras.layers.GRU(1)\nkeras.optimizers.SGD(lr=0.1)\n"
PROGRAMS = Path(__file__).with_name("old_programs.json")


def fixed(index, text, source=None, **options):
    return index.check(text=text, diff=True, source=source, **options).fixed


def new_text(index, text, source=None):
    answer = fixed(index, text, source)
    assert answer.files, answer.left_alone
    return answer.files[0].text


@pytest.mark.slow
def test_old_programs_print_what_they_printed_on_their_own_releases(wheel):
    command = [sys.executable, Path(__file__).parents[2] / "scripts/accuracy/old_programs.py", PROGRAMS, "--only-from"]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert said.split() == ["--fix", "--from", "prints", "the", "same", str(len(json.loads(PROGRAMS.read_text())))]


def test_releases_that_disagree_get_no_edit_and_the_use_is_named(wheel, run, tmp_path):
    write_files(tmp_path, {"a.py": GRU})
    ended = run("check", tmp_path, "--fix")
    assert (ended.returncode, (tmp_path / "a.py").read_text()) == (1, GRU)
    assert "--from" in ended.stdout and "a.py:2:1: changed: tf.keras.layers.GRU differs between" in ended.stdout


@pytest.mark.parametrize(
    ("declared", "given", "is_v1"), [("1.15.0", None, True), ("2.3", None, False), ("2.3", "1.15", True)]
)
def test_from_comes_before_the_requirements_and_those_before_the_code(wheel, tmp_path, declared, given, is_v1):
    write_files(tmp_path, {"a.py": GRU, "requirements.txt": f"tensorflow=={declared}"})
    assert wheel.check(tmp_path, fix=True, source=given).fixed.is_complete
    assert ("compat.v1" in (tmp_path / "a.py").read_text()) == is_v1
    again = wheel.check(tmp_path, fix=True, source=given)
    assert (again.findings, again.fixed.files, again.fixed.is_complete) == ([], [], True)


def test_a_declared_release_that_ignored_a_keyword_goes_on_ignoring_it(wheel, tmp_path):
    write_files(tmp_path, {"a.py": GRU, "requirements.txt": "-r more/base.txt", "more/base.txt": "tensorflow==2.15.1"})
    assert wheel.check(tmp_path, fix=True).fixed.is_complete
    assert (tmp_path / "a.py").read_text().endswith(GRU)


def test_code_that_runs_has_changed_only_if_it_is_known_to_be_old(wheel, run, tmp_path):
    write_files(tmp_path, {"a.py": TF + "tf.keras.layers.GRU(1)"})
    assert run("check", tmp_path).returncode == 0
    ended = run("check", tmp_path, "--from", "1.15", "--json")
    assert (ended.returncode, [one["kind"] for one in json.loads(ended.stdout)["findings"]]) == (1, ["changed"])


@pytest.mark.parametrize(
    "old", ["def unused():\n    tf.placeholder('float')", "if debug:\n    tf.placeholder('float')"]
)
def test_an_old_name_that_need_not_run_does_not_date_the_file(wheel, old):
    text = f"{TF}{old}\ntf.nn.dropout(tf.ones(9), 0.1)\n"
    assert ([one.kind for one in wheel.check(text=text).findings], fixed(wheel, text).files) == (["missing"], [])
    assert "compat.v1" in new_text(wheel, text, "1.15")


def test_nor_does_it_make_code_of_tensorflow_2_older(wheel):
    answer = fixed(wheel, GRU + TF + "def unused():\n    tf.placeholder('float')\n")
    assert (answer.files, answer.asks_for_a_release) == ([], True)


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        ("1.15,keras-2.2", "keras.layers.GRU(1)", 'GRU(1, recurrent_activation="hard_sigmoid", reset_after=False)'),
        ("1.15,keras-2.2", "keras.layers.LSTM(1, 'relu', 'sigmoid')", "LSTM(1, 'relu', 'sigmoid')\n"),
        ("1.15,keras-2.2", "keras.layers.LSTM(1, **options)", "tf.keras.layers.LSTM(1, **options)"),
        ("1.15,keras-2.2", "keras.optimizers.Adagrad()", "Adagrad(learning_rate=0.01, initial_accumulator_value=0.0)"),
        ("1.15,keras-2.2", 'f"{keras.layers.LSTM(1)}"', "{keras.layers.LSTM(1, recurrent_activation='hard_sigmoid')}"),
        ("2.3", "keras.Sequential().compile('rmsprop')", "compile(keras.optimizers.legacy.RMSprop())"),
        ("1.15", TF + "tf.keras.Sequential().compile('adagrad')", "Adagrad(initial_accumulator_value=0.0))"),
        ("1.15", TF + "tf.Session()\nassert tf.__version__[0] == '1'\ntf.__version__", "'1.15.5'[0] == '1'\ntf.__v"),
        ("0.12", TF + "tf.nn.rnn_cell.MultiRNNCell([cell(2)] * n)", "([cell(2) for _ in range(n)])"),
        ("2.15", "keras.Sequential().compile('rmsprop')", "compile('rmsprop')"),
    ],
)
def test_a_changed_meaning_is_pinned(wheel, source, old, new):
    assert new in new_text(wheel, f"import keras\n{old}\n", source)


@pytest.mark.parametrize(
    ("source", "old", "rule"),
    [
        ("1.15", "tf.keras.backend.switch(a, b, tf.Session())", "changed-formula"),
        ("2.3", "name = 'rmsprop'\ntf.keras.Sequential().compile(name)", "changed-formula"),
        ("2.3", "tf.keras.Sequential().compile(choose(['adam', 'rmsprop']))", "changed-formula"),
        ("1.15", "getattr(tf.keras.backend, name)(tf.Session())", "changed-formula"),
        ("1.15", "tf.set_random_seed(1)\ntf.random_normal([1])", "changed-seed"),
        ("1.15", "tf.Session()\nscale = 1 if hasattr(tf, 'contrib') else 2", "version-test"),
    ],
)
def test_what_cannot_be_pinned_is_refused_with_its_line_unless_that_is_ignored(wheel, source, old, rule):
    answer = fixed(wheel, TF + old, source)
    assert (answer.files, [one.rule for one in answer.remaining]) == ([], [rule])
    assert fixed(wheel, TF + old, source, ignore=[rule]).files


def test_the_logs_of_unnamed_outputs_of_the_keras_package_cannot_be_kept(wheel):
    text = "import keras\na = keras.layers.Dense(1{0})(x)\nb = keras.layers.Dense(1{0})(x)\n"
    text += "keras.Model(x, [a, b]).metrics_names"
    assert [one.rule for one in fixed(wheel, text.format(""), "keras-2.2").remaining] == ["layer-name"]
    assert fixed(wheel, text.format(", name=name"), "keras-2.2").is_complete


def test_another_draw_of_a_training_run_is_listed_and_holds_nothing_back(wheel):
    answer = fixed(wheel, TF + "tf.set_random_seed(1)\ntf.train.AdamOptimizer().minimize(tf.random_normal([1]))")
    assert (len(answer.files), [one.rule for one in answer.remaining], answer.is_complete) == (
        1,
        ["changed-seed"],
        False,
    )


def test_a_successor_that_differs_is_no_fix(wheel):
    (finding,) = wheel.check(text=TF + "tf.py_func(f, [x], tf.float32)").findings
    assert (finding.replacement, finding.fix) == ("tf.numpy_function", None)


def test_a_guess_about_an_object_is_never_edited(wheel):
    text = "import keras\ndef f(m):\n    return m.predict_proba(x)\nf(keras.Sequential()), f(forest())\n"
    assert fixed(wheel, text, "2.3").files == []


def test_a_release_that_cannot_have_run_the_code_is_refused(wheel):
    assert "cannot have run tf.Session" in fixed(wheel, TF + "tf.Session()", "2.3").left_alone["<text>"]
    for source in ("one", "2.x", "1.99", "1.15,2.3"):
        with pytest.raises(TfindexError):
            fixed(wheel, TF, source)


SAVES = TF + "tf.set_random_seed(1)\ntf.keras.Sequential().save({})"
LOADS = TF + "tf.keras.models.load_model({})"


def test_a_script_that_loads_what_an_old_one_saves_takes_its_route(wheel, tmp_path):
    write_files(tmp_path, {"train.py": SAVES.format("'m.h5'"), "predict.py": LOADS.format("'m.h5'")})
    write_files(tmp_path, {"other.py": LOADS.format("'new.keras'")})
    assert "predict.py" in wheel.check(tmp_path / "train.py", fix=True).fixed.left_alone[str(tmp_path / "train.py")]
    assert sorted(Path(file.path).name for file in wheel.check(tmp_path, fix=True).fixed.files) == [
        "predict.py",
        "train.py",
    ]


def test_one_that_only_may_load_it_is_asked_about(wheel, tmp_path):
    write_files(tmp_path, {"train.py": SAVES.format("path"), "predict.py": LOADS.format("path")})
    assert wheel.check(tmp_path, diff=True).fixed.files == []
    assert len(wheel.check(tmp_path, diff=True, source="1.15").fixed.files) == 2


@pytest.mark.parametrize(("named", "other"), [("main.py", "part.py"), ("part.py", "main.py")])
def test_a_program_that_needs_edits_outside_the_named_paths_gets_none(wheel, tmp_path, named, other):
    part = TF + "def f(x):\n    return tf.log(tf.where(x, x, x))"
    write_files(tmp_path, {"main.py": TF + "import part\ntf.Session().run(part.f(1))", "part.py": part})
    answer = wheel.check(tmp_path / named, fix=True).fixed
    assert (other in answer.left_alone[str(tmp_path / named)], len([*tmp_path.iterdir()])) == (True, 2)


def test_a_helper_that_a_working_script_needs_as_it_is_holds_the_old_one_back(wheel, tmp_path):
    files = {"old.py": TF + "import part\ntf.Session().run(part.f(1))", "new.py": TF + "import part\npart.f(1).numpy()"}
    write_files(tmp_path, files | {"part.py": TF + "def f(x):\n    return tf.nn.dropout(x, 0.1)"})
    answer = wheel.check(tmp_path, diff=True).fixed
    assert (answer.files, "new.py" in answer.left_alone[str(tmp_path / "old.py")]) == ([], True)


@pytest.mark.parametrize(
    "head",
    ["import os\nimport tensorflow as tf", "import tensorflow as tf  # c\nimport os", "import tensorflow as tf, os"],
)
def test_os_is_imported_once_and_in_time(wheel, head):
    lines = new_text(wheel, head + "\ntf.layers.dense(x, 1)\n").split("\n")
    assert (lines[0], lines[1].startswith("os.environ"), " ".join(lines).split().count("os")) == ("import os", True, 1)


def test_the_switch_comes_before_the_first_op(wheel):
    text = new_text(wheel, "from tensorflow import constant\na = constant(1)\nimport tensorflow as tf\ntf.Session()\n")
    assert text.index("disable_v2_behavior") < text.index("constant(1)")


def test_nothing_is_written_if_the_result_fails_its_second_check(wheel, monkeypatch):
    monkeypatch.setattr("tfindex.asking.check.edits.renaming.Renaming._rename", lambda *_: None)
    assert fixed(wheel, TF + "tf.log(1.0)").files == []
    monkeypatch.setattr(
        "tfindex.asking.check.edits.renaming.Renaming._rename", lambda one, _: one.editor.insert(0, "(")
    )
    assert "would not compile" in fixed(wheel, TF + "tf.log(1.0)").left_alone["<text>"]


@pytest.mark.parametrize(
    ("source", "loss", "clips"),
    [
        ("1.15,keras-2.2", "categorical_crossentropy", True),
        ("1.15,keras-2.3", "categorical_crossentropy", False),
        ("1.15,keras-2.2", "mse", False),
    ],
)
def test_cross_entropy_clips_again_only_where_it_did(wheel, source, loss, clips):
    program = f"import keras\nkeras.Sequential().compile(keras.optimizers.SGD(lr=0.1), {loss!r})\n"
    edited = new_text(wheel, program, source)
    assert edited.count("_get_logits") == clips
    assert fixed(wheel, edited, source).files == []


FLAT = "L.Dense(2, 'softmax', input_shape=(3,))"
FOR_EACH_STEP = "L.Dense(2, 'softmax', input_shape=(3, 4))"
COMPILED = "model.compile('sgd', 'categorical_crossentropy')"


@pytest.mark.parametrize(
    ("source", "layers", "training", "expected"),
    [
        ("2.3", FLAT, COMPILED, None),
        ("2.3", FLAT, "model.compile('sgd', loss=keras.losses.CategoricalCrossentropy())", None),
        ("2.3", FLAT, "model.compile('sgd', keras.losses.categorical_crossentropy)", None),
        ("2.3", FLAT, "loss = keras.losses.CategoricalCrossentropy()", clipping.CLIPS_IF_EAGER),
        ("2.3", "L.Dense(2)", "loss = keras.losses.CategoricalCrossentropy(from_logits=True)", None),
        ("2.3", FOR_EACH_STEP, COMPILED, clipping.CLIPS_IF_EAGER_OR_OVER_TWO_AXES),
        ("2.3", "L.TimeDistributed(L.Dense(2, 'softmax'))", COMPILED, clipping.CLIPS_IF_EAGER_OR_OVER_TWO_AXES),
        ("2.3", "L.Conv2D(2, 1), L.Flatten(), L.Dense(2, 'softmax')", COMPILED, None),
        ("2.3", "L.Conv2D(2, 1), L.Softmax()", COMPILED, None),
        ("2.4", FOR_EACH_STEP, COMPILED, None),
    ],
)
def test_up_to_2_3_cross_entropy_clips_eager_tensors_and_many_axes(wheel, source, layers, training, expected):
    imports = "from tensorflow import keras\nfrom tensorflow.keras import layers as L\n"
    program = f"{imports}keras.optimizers.SGD(lr=0.1)\nmodel = keras.Sequential([{layers}])\n{training}\n"
    edited = new_text(wheel, program, source)
    assert expected in edited if expected else "_get_logits" not in edited
    assert fixed(wheel, edited, source).files == []


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("start", ["import keras; kept = 1", "if True:\n    import keras\n    kept = 1"])
def test_the_clipping_edit_keeps_the_statements_and_line_ends_around_it(wheel, tmp_path, start, line_end):
    program = f"{start}\nkeras.Sequential().compile(keras.optimizers.SGD(lr=0.1), 'binary_crossentropy')\n"
    (tmp_path / "a.py").write_bytes(program.replace("\n", line_end).encode())
    wheel.check(tmp_path, fix=True, source="1.15,keras-2.2")
    edited = (tmp_path / "a.py").read_bytes().decode()
    assert "_get_logits" in edited and "kept = 1" in ast.unparse(ast.parse(edited))
    assert edited.count("\n") == edited.count(line_end)
