import json
import random

import pytest
from samples import write_files

from tfindex.asking.check.code import scripts

TF = "import tensorflow as tf, keras\n"


@pytest.mark.parametrize(
    ("text", "kind", "wanted"),
    [
        (TF + "tf.placeholder('float')", "missing", "keras.Input"),
        (TF + "tf.contrib.layers.flatten(x)", "missing", "Flatten"),
        (TF + "tf.train.AdamOptimizer(0.1)", "missing", "optimizers.Adam"),
        (TF + "keras.optimizers.Adam(lr=0.1)", "argument", "learning_rate"),
        (TF + "tf.reduce_sum(x, keep_dims=True)", "argument", "keepdims"),
        (TF + "tf.nn.dropout(x, keep_prob=0.5)", "argument", "rate"),
        (TF + "tf.keras.optimizers.legacy.Adam()", "unusable", "optimizers.Adam"),
        (TF + "model = keras.Sequential()\nmodel.fit_generator(g)", "missing", "fit"),
        (TF + "model = keras.Sequential()\nmodel.fit(x, nb_epoch=1)", "argument", "epochs"),
        (TF + "tf.test.is_gpu_available()", "deprecated", "list_physical_devices"),
        (TF + "keras.Model(input=x, outputs=y)", "argument", "inputs"),
        (TF + "keras.Sequential().save('folder')", "argument", ".keras"),
        (TF + "keras.callbacks.ModelCheckpoint(filepath='w.hdf5')", "argument", ".keras"),
        (TF + "tf.data.Dataset.range(3).make_one_shot_iterator()", "missing", "iter"),
        (TF + "tf.train.RMSPropOptimizer(0.1).minimize(x)", "missing", "RMSprop"),
        (TF + "try:\n    tf.log(1)\nexcept Exception:\n    print()\n    raise", "missing", "tf.math.log"),
        (TF + "if do_conversion or args.model_version == 2:\n    tf.log(1)", "missing", "tf.math.log"),
        (TF + "x = ('a %s'\n     %tf.log(1))", "missing", "tf.math.log"),
        ("import tensorflow.compat.v1 as tf\ntf.placeholder('float')", "unusable", "disable_eager_execution"),
        ("from keras.layers.core import Dense", "missing", "keras.layers"),
        ("from keras.preprocessing.image import ImageDataGenerator", "missing", "tf.keras.preprocessing.image"),
        ("from tensorflow import nn as n\ndef f():\n    return n.xw_plus_b(1)", "missing", "compat.v1"),
        (TF + "if args.use_tfrecords:\n    tf.log(1)", "missing", "tf.math.log"),
        (
            TF + "if int(tf.__version__.split('.')[0]) >= 2:\n    tf.log(1)\nelse:\n    tf.diag(1)",
            "missing",
            "math.log",
        ),
        (TF + "try:\n    tf.log(1)\nexcept ImportError:\n    pass", "missing", "tf.math.log"),
        ("from tensorflow.python.framework import ops as s\ns.Tensor, s.Graph", "missing", "private"),
        (TF + "getattr(tf, 'log')(1)", "missing", "tf.math.log"),
        ("from keras.models import *\nSequential().predict_classes(x)", "missing", "argmax"),
    ],
)
def test_what_will_fail_and_what_to_write(wheel, text, kind, wanted):
    (finding,) = [one for one in wheel.check(text=text).findings if one.rule != "changed-formula"]
    assert finding.kind == kind
    assert wanted in finding.message


@pytest.mark.parametrize(
    "text",
    [
        TF + "keras.layers.Dense(1, name='a', dtype='float32', input_shape=(2,), trainable=False)",
        TF + "tf.keras.preprocessing.image.ImageDataGenerator",
        TF + "tf.__version__, tf.float32.max, tf.data.AUTOTUNE",
        TF + "def f(tf):\n    return tf.placeholder",
        TF + "if tf.__version__ < '2':\n    tf.enable_eager_execution()",
        TF + "model = keras.Sequential()\nmodel.note = 1\nprint(model.note, model.layers, model.history)",
        "try:\n    from keras.layers.core import Dense\nexcept ImportError:\n    from keras.layers import Dense",
        "import tensorflow.compat.v1 as tf\ntf.disable_v2_behavior()\ntf.placeholder('float')",
        TF + "keras.Model(inputs=x, outputs=y, name='a', trainable=False).save_weights('a.weights.h5')",
        TF + "tf.gfile = tf.io.gfile\ntf.gfile.GFile('a')",
        TF + "with contextlib.suppress(AttributeError):\n    tf.reset_default_graph()",
        "from tensorflow.core.framework import graph_pb2\ngraph_pb2.GraphDef()",
        "from tensorflow.core.framework.types_pb2 import DT_FLOAT",
        TF + "keep_going = 0.1\ntf.nn.dropout(x, keep_going)",
        "from __future__ import annotations\n" + TF + "def f(a: tf.Session) -> tf.GraphKeys: pass",
        TF + "def f():\n    a: tf.Session = g()",
        TF + "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from tensorflow.contrib import slim",
        TF + "hasattr(tf, 'log') and tf.log(1)",
        TF + "try:\n    tf.reduce_sum(x, keep_dims=True)\nexcept TypeError:\n    tf.reduce_sum(x, keepdims=True)",
        TF + "tf.compat.v1.Variable(1).numpy()",
        TF + "xp = tf\ndef on_the_cpu():\n    global xp\n    xp = np\non_the_cpu()\nxp.log(2.0)",
        TF + "xp = tf\nfor turn in a:\n    turn and xp.log(2.0)\n    xp = np",
        TF + "def area(shape):\n    return shape[0].value",
        TF + "import numpy as np\nnp.trapezoid if hasattr(np, 'trapezoid') else np.trapz",
        "import torch as tf  # tensorflow\ntf.placeholder",
    ],
)
def test_working_code_is_left_alone(wheel, text):
    assert not wheel.check(text=text).will_fail


def notebook(*cells):
    kinds = ("markdown" if cell.startswith("#") else "code" for cell in cells)
    return json.dumps(
        {"cells": [{"cell_type": k, "source": c.splitlines(True)} for k, c in zip(kinds, cells, strict=True)]}
    )


def test_a_folder_as_users_keep_it(wheel, run, tmp_path):
    old = "import tensorflow as tf\n名字 = tf.log(1)\n"
    write_files(tmp_path, dict.fromkeys([".hidden/a.py", "env/b.py", "env/pyvenv.cfg", "notes.txt"], old))
    (tmp_path / "我的 A.PY").write_bytes(b"\xef\xbb\xbf" + old.replace("\n", "\r\n").encode())
    (tmp_path / "cut.ipynb").write_text('{"cells": [')
    (tmp_path / "wide.py").write_text(old, encoding="utf-16")
    cells = (
        "# tf.log",
        "!pip install x\n%matplotlib inline\nimport tensorflow as tf",
        "%%time\n\nif 1:\n  %time tf.log(2)",
    )
    (tmp_path / "n.ipynb").write_text(notebook(*cells, "%%bash\ntf.log"))
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*") if file.is_file()}
    ended = run("check", tmp_path, "--json")
    answer = json.loads(ended.stdout)
    assert [(one["path"], one["cell"], one["line"], one["column"]) for one in answer["findings"]] == [
        (str(tmp_path / "n.ipynb"), 3, 4, 9),
        (str(tmp_path / "我的 A.PY"), None, 2, 6),
    ]
    assert sorted(answer["problems"]) == [str(tmp_path / "cut.ipynb"), str(tmp_path / "wide.py")]
    assert ended.returncode == 1
    assert f"{tmp_path / '我的 A.PY'}:2:6" in run("check", tmp_path).stdout
    assert {file: file.read_bytes() for file in before} == before


def test_exit_statuses_and_the_size_limit(wheel, run, tmp_path, monkeypatch):
    write_files(tmp_path, {"warned.py": TF + "tf.test.is_gpu_available()", "large.py": TF * 9})
    assert run("check", tmp_path / "warned.py").returncode == 0
    assert run("check", tmp_path / "absent.py").returncode == 2
    monkeypatch.setattr(scripts, "MAX_SCRIPT_BYTES", 100)
    assert list(wheel.check(tmp_path).problems) == [str(tmp_path / "large.py")]


def test_a_file_of_another_language_is_not_read_as_python(wheel, run, tmp_path):
    write_files(tmp_path, dict.fromkeys(["op.cc", "train"], TF + "tf.log(1)"))
    ended = run("check", tmp_path / "op.cc")
    assert (ended.returncode, "is not Python" in ended.stdout) == (2, True)
    assert wheel.check(tmp_path / "train").will_fail


def test_python_2_is_reported_with_the_rest_and_no_edit_is_promised(wheel):
    answer = wheel.check(text="import tensorflow as tf\nprint 'a', tf.log(x)", diff=True)
    assert [one.rule for one in answer.findings] == ["python-2", "missing-name"]
    assert ([route.flags for route in answer.routes if route.flags], answer.fixed.files) == ([], [])


def test_repeats_are_grouped(wheel, run, tmp_path):
    write_files(tmp_path, {"a.py": TF + "tf.log(1)\n" * 5})
    assert run("check", tmp_path).stdout.count("tf.math.log") == 1


def test_blanking_magics_keeps_every_line_where_it_was():
    pieces = ["%time ", "!ls", "x = ", "%env A", "\\\n", "\n", "  ", "tf.log?", "a != b", "5 % x", "?", "名"]
    choose = random.Random(7)
    for _ in range(2000):
        cell = "\n#\n" + "".join(choose.choices(pieces, k=8))
        assert scripts.without_magics(cell).count("\n") == cell.count("\n"), cell


@pytest.mark.slow
def test_any_mangled_script_gets_an_answer(wheel):
    text = TF + "class A(keras.Model):\n  def f(self, x):\n    self.m = keras.Sequential([])\n"
    text += "    return self.m.fit(tf.log(x), a=1)\n"
    choose = random.Random(3)
    for _ in range(300):
        start, end = sorted(choose.sample(range(len(TF), len(text)), 2))
        mangled = text[:start] + choose.choice("():\n.,'= ") + text[min(end, start + 9) :]
        for one in wheel.check(text=mangled).findings:
            assert mangled.split("\n")[one.line - 1][one.column - 1 :].startswith(one.written.partition(".")[0])


@pytest.mark.parametrize("spelt", ["(tf\n  .random_normal([1]))", "tf . random_normal([1])"])
def test_a_name_that_is_spread_out_gets_no_mechanical_fix(wheel, spelt):
    assert [(one.written, one.fix) for one in wheel.check(text=TF + spelt).findings] == [("tf", None)]
