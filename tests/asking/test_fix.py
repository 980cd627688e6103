"""`check --diff` and `--fix`: the program runs afterwards, and nothing is lost."""

import json
import os
import stat
import subprocess
import sys

import pytest
from samples import write_files

RENAMES = "import tensorflow as tf\n# 注释\nprint(tf.reduce_sum(tf.log([1.0]), keep_dims=True))  # kept\n"
RENAMED = RENAMES.replace("tf.log", "tf.math.log").replace("keep_dims", "keepdims")


@pytest.fixture
def script(tmp_path):
    (path := tmp_path / "我的 train.py").write_bytes(RENAMES.encode())
    return path


@pytest.mark.slow
def test_a_project_of_session_code_runs_afterwards(wheel, tmp_path):
    net = """
        import tensorflow as tf
        def net(x):
            return tf.layers.dense(tf.contrib.layers.flatten(x), 1, kernel_initializer=tf.ones_initializer())
        """
    main = """
        import tensorflow as tf
        from net import net
        x = tf.placeholder(tf.float32, [None, 1, 2])
        y = net(x)
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            print(session.run(y, {x: [[[1, 2]]]}))
        """
    write_files(tmp_path, {"net.py": net, "main.py": main})
    fixed = wheel.check(tmp_path, fix=True).fixed
    assert (fixed.route, len(fixed.files), fixed.remaining) == ("compat", 2, [])
    ran = subprocess.run([sys.executable, "main.py"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert ran.stdout == "[[3.]]\n", ran.stderr
    again = wheel.check(tmp_path, fix=True)
    assert (again.will_fail, again.fixed.files) == (False, [])


def test_diff_shows_the_edits_and_writes_nothing(wheel, run, script):
    assert "+print(tf.reduce_sum(tf.math.log" in run("check", script, "--diff").stdout
    assert ([*script.parent.iterdir()], script.read_bytes()) == ([script], RENAMES.encode())


@pytest.mark.parametrize(
    ("head", "ending", "encoding"),
    [("", "\n", "utf-8"), ("", "\r\n", "utf-8-sig"), ("", "\r", "utf-8"), ("# coding: gbk\n\f\n", "\r\n", "gbk")],
)
def test_the_encoding_line_ends_and_comments_stay(wheel, script, head, ending, encoding):
    before, after = ((head + text).replace("\n", ending).encode(encoding) for text in (RENAMES, RENAMED))
    script.write_bytes(before)
    fixed = wheel.check(script, fix=True).fixed
    assert (fixed.route, script.read_bytes()) == ("port", after)
    assert script.with_suffix(".py.orig").read_bytes() == before


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
def test_permissions_and_links_stay(wheel, script):
    script.chmod(0o750)
    (link := script.with_name("link.py")).symlink_to(script)
    wheel.check(link, fix=True)
    assert (link.is_symlink(), stat.S_IMODE(script.stat().st_mode), script.read_text("utf-8")) == (True, 0o750, RENAMED)


def test_an_earlier_original_is_never_overwritten_and_a_second_run_changes_nothing(wheel, script):
    (earlier := script.with_suffix(".py.orig")).write_text("the first")
    wheel.check(script.parent, fix=True)
    after = {file: file.read_bytes() for file in script.parent.iterdir()}
    assert (after[earlier], after[script.with_suffix(".py.orig.2")]) == (b"the first", RENAMES.encode())
    wheel.check(script.parent, fix=True)
    assert {file: file.read_bytes() for file in script.parent.iterdir()} == after


def test_a_notebook_keeps_its_outputs_magics_and_metadata(wheel, tmp_path):
    def notebook(source):
        cell = {"cell_type": "code", "source": ["%matplotlib inline\n", *source.splitlines(True)], "outputs": ["图"]}
        cells = [{"cell_type": "markdown", "source": "tf.log"}, cell]
        return (json.dumps({"cells": cells, "metadata": {"a": 1.5}}, indent=1, ensure_ascii=False) + "\n").encode()

    (path := tmp_path / "a.ipynb").write_bytes(notebook(RENAMES))
    wheel.check(path, fix=True)
    assert path.read_bytes() == notebook(RENAMED)


def test_a_file_that_does_not_parse_is_left_alone(wheel, script):
    script.write_bytes(broken := (RENAMES + "def (:\n").encode())
    assert "does not parse" in wheel.check(script, fix=True).fixed.left_alone[str(script)]
    assert ([*script.parent.iterdir()], script.read_bytes()) == ([script], broken)


def test_one_read_only_file_holds_back_all(wheel, run, script):
    (other := script.with_name("z.py")).write_text(RENAMES, "utf-8")
    other.chmod(0o444)
    ended = run("check", script.parent, "--fix")
    assert (ended.returncode, "read-only" in ended.stdout) == (1, True)
    assert (len([*script.parent.iterdir()]), script.read_bytes()) == (2, RENAMES.encode())


def test_the_next_run_finishes_one_that_was_killed(wheel, run, script):
    (other := script.with_name("z.py")).write_bytes(RENAMES.encode())
    killed = "import os, sys, tfindex\nfrom tfindex.asking.check.edits import writing\nreal = writing._overwrite\n"
    killed += "writing._overwrite = lambda f, d: (real(f, d), f.suffix == '.py' and os._exit(9))\n"
    subprocess.run([sys.executable, "-c", killed + "tfindex.open_index().check(sys.argv[1], fix=True)", script.parent])
    assert {script.read_text("utf-8"), other.read_text("utf-8")} == {RENAMES, RENAMED}
    ended = run("check", script.parent)
    assert (ended.returncode, "interrupted" in ended.stdout) == (1, True)
    assert run("check", script.parent, "--fix").returncode == 0
    assert sorted(file.read_text("utf-8") for file in script.parent.iterdir()) == sorted([RENAMES, RENAMED] * 2)


def test_what_has_no_twin_holds_the_edits_back_unless_that_is_ignored(wheel, run, script):
    script.write_text(before := "import tensorflow as tf\ntf.Session()\ntf.contrib.crf.crf_decode(a, b, c)\n")
    ended = run("check", script, "--fix")
    assert (ended.returncode, "Left to do by hand (1)" in ended.stdout, script.read_text()) == (1, True, before)
    ended = run("check", script, "--fix", "--ignore", "unfinished")
    assert (ended.returncode, "Left to do by hand (1)" in ended.stdout) == (1, True)
    assert "compat.v1" in script.read_text()


@pytest.mark.parametrize("use", ["", "def unused():\n    crf.crf_decode(a)\n"])
def test_a_dead_import_of_contrib_goes_or_is_listed(wheel, use):
    text = f"import tensorflow as tf\nfrom tensorflow.contrib import crf\ntf.Session()\n{use}"
    fixed = wheel.check(text=text, diff=True, ignore=["unfinished"]).fixed
    assert ("contrib" in fixed.files[0].text, 2 in [one.line for one in fixed.remaining]) == (bool(use), bool(use))


@pytest.mark.parametrize(
    ("head", "ending", "encoding", "last"),
    [("", "\r\n", "utf-8", "\n"), ("", "\n", "utf-8-sig", ""), ("# coding: gbk\n", "\r\n", "gbk", "")],
)
def test_git_applies_the_diff_and_gets_what_fix_writes(wheel, script, head, ending, encoding, last):
    before, after = ((head + text.strip() + last).replace("\n", ending).encode(encoding) for text in (RENAMES, RENAMED))
    script.write_bytes(before)
    shown = subprocess.run([sys.executable, "-m", "tfindex", "check", ".", "--diff"], cwd=script.parent, stdout=-1)
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply"], input=shown.stdout, cwd=script.parent, check=True)
    assert script.read_bytes() == after


def test_compat_renames_an_argument_that_the_class_reads_from_kwargs(wheel):
    text = "import keras\nkeras.backend.learning_phase()\nkeras.models.Model(input=a, output=b)\n"
    fixed = wheel.check(text=text, diff=True).fixed
    assert (fixed.route, "Model(inputs=a, outputs=b)" in fixed.files[0].text) == ("compat", True)


def fixed_text(index, text):
    return index.check(text=text, diff=True).fixed.files[0].text


def test_a_script_that_works_is_not_switched_through_a_helper_that_it_shares(wheel, tmp_path):
    head = "import tensorflow as tf, shared\n"
    files = {"old.py": head + "tf.placeholder('float')", "new.py": head + "shared.one().numpy()"}
    write_files(tmp_path, files | {"shared.py": "import tensorflow as tf\ndef one():\n    return tf.exp(0.0)"})
    wheel.check(tmp_path, fix=True)
    assert [file.name for file in tmp_path.glob("*.py") if "disable_v2" in file.read_text()] == ["old.py"]
    assert not (tmp_path / "new.py.orig").exists()


@pytest.mark.parametrize(
    ("text", "switches"),
    [
        ("def a():\n    import tensorflow as tf\ndef b():\n    import tensorflow as tf\n    tf.Session()", 2),
        ("try:\n    import tensorflow as tf\nexcept ImportError:\n    exit(1)\ntf.placeholder('float')", 1),
        ("import tensorflow as tf\n# tf.disable_v2_behavior()\ntf.placeholder('float')", 1),
        ("import tensorflow as tf\nprint(float(tf.log(1.0)))", 0),
        ("import tensorflow as tf\ntf.enable_eager_execution()\ntf.ones([]).numpy()", 0),
    ],
)
def test_graph_mode_is_turned_on_wherever_a_graph_is_built_and_nowhere_else(wheel, text, switches):
    lines = fixed_text(wheel, text).split("\n")
    assert sum(line.strip() == "tf.disable_v2_behavior()" for line in lines) == switches


def test_an_added_import_does_not_stand_only_under_a_condition(wheel):
    text = "if verbose:\n    import keras\nfrom keras import backend as K\nK.mean(x), K.epsilon()\n"
    assert "\nimport tensorflow as tf\n" in fixed_text(wheel, text)


def test_each_string_is_edited_in_its_own_argument_and_no_comment_is(wheel):
    text = "import keras\nkeras.ops.ones(1)\nkeras.Sequential().compile(  # 'logcosh'\n  loss='{0}', metrics=['{0}'])\n"
    assert fixed_text(wheel, text.format("logcosh")) == text.format("log_cosh")


@pytest.mark.parametrize(
    "text",
    [
        "keras.layers.Convolution2D(64, 2, 2)",
        "m.compile(metrics=['accuracy'])\nhist = m.fit(x).history\nhist['acc'] = hist.pop('accuracy')\nhist['acc']",
        "def acc(a, b): pass\nm.compile(metrics=['accuracy', acc])\nm.fit(x).history['acc']",
        "m.compile(metrics=['accuracy', keras.metrics.BinaryAccuracy('acc')])\nm.fit(x).history['acc']",
        "m.compile(metrics=['accuracy', *more])\nm.fit(x).history['acc']",
        "m.compile(metrics=['accuracy'])\ntry:\n    m.fit(x).history['acc']\nexcept KeyError:\n    pass",
        "m.compile(metrics=['accuracy'])\nhistory = json.load(file)\nhistory['acc']",
    ],
)
def test_code_that_may_work_as_it_is_gets_no_edit(wheel, text):
    answer = wheel.check(text="import keras\nm = keras.Sequential()\n" + text, diff=True)
    assert (answer.will_fail, answer.fixed.files) == (False, [])


def test_the_image_generator_of_keras_2_needs_scipy(wheel):
    text = "from keras.preprocessing.image import ImageDataGenerator\nImageDataGenerator()"
    assert "scipy" in wheel.check(text=text, diff=True).fixed.requirements


def test_two_imports_that_become_one_are_written_once(wheel):
    text = "import tensorflow\nimport tensorflow.keras.layers\ntensorflow.Session()\n"
    assert fixed_text(wheel, text).count("import tensorflow") == 1


def test_a_new_spelling_keeps_clear_of_local_names(wheel):
    text = "import tensorflow as tf\nfrom tensorflow import random\ndef f():\n    random = tf.random_uniform([1])\n"
    assert "random = tf.random.uniform" in fixed_text(wheel, text)
    for line in ("input = raw_input()", "print(round(2.5), xrange(1))"):
        assert wheel.check(text=f"import tensorflow\ndef f():\n    {line}\n", diff=True).fixed.files == []


def test_a_link_that_leads_out_of_the_named_folder_is_not_edited(wheel, run, script):
    (folder := script.with_name("folder")).mkdir()
    try:
        (folder / "link.py").symlink_to(script)
    except OSError:
        pytest.skip("Windows allows no links here")
    assert (run("check", folder, "--fix").returncode, script.read_bytes()) == (1, RENAMES.encode())


def test_a_private_name_that_has_gone_is_left_to_do(wheel):
    text = "import tensorflow as tf\nfrom tensorflow.python.framework import tensor_shape\n"
    fixed = wheel.check(text=text + "tf.Session(), tensor_shape.scalar()", diff=True, ignore=["unfinished"]).fixed
    assert (len(fixed.files), [one.line for one in fixed.remaining]) == (1, [3])


def test_a_module_with_no_twin_is_not_replaced_by_another(wheel):
    text = "import tensorflow as tf\nfrom tensorflow.contrib import rnn\ntf.Session(), getattr(rnn, name)\n"
    assert [one.name for one in wheel.check(text=text, diff=True).fixed.remaining] == ["tf.contrib.rnn"]


def test_a_cell_that_is_written_to_a_file_is_not_edited(wheel, tmp_path):
    cell = {"cell_type": "code", "source": "%%writefile m.py\nimport tensorflow as tf\ntf.log(x)"}
    (tmp_path / "a.ipynb").write_text(json.dumps({"cells": [cell]}))
    assert "%%writefile" in wheel.check(tmp_path, fix=True).fixed.left_alone[str(tmp_path / "a.ipynb")]
