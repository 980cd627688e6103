"""What `check` makes of the user's code before any rule: its uses, its guards, what runs, and what it loads."""

import random

import pytest
from samples import write_files

from tfindex.asking.check.checking import Question, check
from tfindex.asking.check.code.flow import Flow
from tfindex.asking.check.code.program import StepSite, UserProgram
from tfindex.asking.check.code.project import Project
from tfindex.asking.check.code.scripts import TEXT_NAME, read_script, script_of
from tfindex.asking.check.installed import Installed

TF = "import tensorflow as tf\n"


def program_of(text):
    project = Project([script_of(TEXT_NAME, text)], {})
    return UserProgram(project, list(project.modules.values()), Installed(None).runtime)


def called(text):
    return [use.name for use in program_of(TF + text).uses if use.arguments is not None]


def test_the_arguments_of_a_call_are_split_into_places_and_keywords():
    (use,) = program_of(TF + "tf.split(a, f(b=1), *rest, axis=g(2, 3), name='n', **more)").uses_named("split")
    assert (use.shape.positional, sorted(use.keywords)) == (2, ["*", "**", "axis", "name"])
    assert (use.module.step(use.argument("name")).text, use.module.step(use.argument("value", 0)).text) == ("n", "a")


def test_a_keyword_dates_a_call_and_a_place_does_not():
    assert check(None, Question(text=TF + "tf.reduce_sum(x, 1, keep_dims=True)")).releases[-1] == "1.15"
    assert "2.21" in check(None, Question(text=TF + "tf.reduce_sum(x, 1, keep_dims)")).releases


@pytest.mark.parametrize(
    ("test", "holds"),
    [
        ("tf.__version__ < '2'", False),
        ("tf.__version__.startswith('2.')", True),
        ("tf.__version__[0] == '1'", False),
        ("tf.__version__[:2] == '2.'", True),
        ("int(tf.__version__.split('.')[0]) >= 2 and not args.old", None),
        ("int(tf.__version__.split('.')[0]) < 2 and args.old", False),
        ("tuple(map(int, tf.__version__.split('.')[:2])) >= (2, 4)", True),
        ("LooseVersion(tf.__version__) < LooseVersion('2.10')", False),
        ("version.parse(tf.version.VERSION).major == 2", True),
        ("hasattr(tf, 'contrib')", False),
        ("'concat_v2' not in dir(tf)", True),
        ("is_old()", False),
        ("IS_NEW", True),
        ("sys.version_info[0] == 2", False),
        ("newer_than(tf.__version__, 3)", None),
    ],
)
def test_only_the_branch_that_this_release_takes_is_judged(test, holds):
    head = "import sys\nfrom distutils.version import LooseVersion\nfrom packaging import version\n"
    head += "def is_old():\n    return tf.__version__ < '2'\nIS_NEW = not is_old()\n"
    judged = called(f"{head}def f():\n    if {test}:\n        tf.sin(1)\n    else:\n        tf.cos(1)")
    assert [name for name in judged if "version" not in name] == {True: ["tf.sin"], False: ["tf.cos"], None: []}[holds]


@pytest.mark.parametrize(
    ("text", "judged"),
    [
        ("try:\n    tf.log(1)\nexcept AttributeError:\n    tf.math.log(1)", ["tf.math.log"]),
        ("try:\n    tf.math.log(1)\nexcept AttributeError:\n    tf.log(1)", ["tf.math.log"]),
        ("try:\n    tf.log(1)\nexcept ImportError:\n    pass", ["tf.log"]),
        ("try:\n    from tensorflow.contrib import slim\n    tf.log(1)\nexcept ImportError:\n    pass\nslim.a()", []),
        ("try:\n    import tensorflow.compat.v1 as v\nexcept ImportError:\n    v = tf\nv.log(1)", ["tf.compat.v1.log"]),
        ("if args.use_tf_records:\n    tf.log(1)", ["tf.log"]),
        ("if tf.__version__ < '2':\n    def f():\n        tf.log(1)", []),
    ],
)
def test_a_try_hides_only_the_error_that_it_catches(text, judged):
    assert called(text) == judged


def test_a_guarded_use_sends_the_code_to_no_old_release():
    text = TF + "if 'concat_v2' in dir(tf):\n    tf.concat_v2(a, 0)\ntf.Session()"
    assert check(None, Question(text=text)).releases[-1] == "1.15"


def test_a_model_takes_its_inputs_in_every_keras_2():
    assert "2.15" in check(None, Question(text=TF + "tf.keras.Model(inputs=a, outputs=b)")).releases


@pytest.mark.parametrize(
    "text",
    [
        "class A:\n  # keras\n  def __init__(self, f=tf.nn.relu):\n    self.f = f\n  def g(self):\n    self.f(1)",
        "import keras\ndef g(f=tf.nn.relu):\n  f(1)",
        "class A:\n  def __init__(self):\n    self.f = tf.nn.relu\n  def g(self):\n    self.f(1)\nA().f = abs",
        "f = tf.nn.relu if a else tf.nn.elu\nf(1)",
    ],
)
def test_a_value_that_may_be_another_is_no_use(text):
    assert called(text) == []


WORKS = "tf.ones(1)\n"
FLAG = "import argparse\np = argparse.ArgumentParser()\np.add_argument('--old', action='{}')\nargs = p.parse_args()\n"


@pytest.mark.parametrize(
    ("text", "may_run"),
    [
        (WORKS + "tf.log(1)", False),
        (WORKS + "def unused():\n    tf.log(1)", True),
        (WORKS + "f = lambda: tf.log(1)", True),
        (WORKS + "if DEBUG:\n    tf.log(1)", True),
        (WORKS + "try:\n    tf.log(1)\nexcept Exception:\n    print()", True),
        (WORKS + FLAG.format("store_true") + "if args.old:\n    tf.log(1)", True),
        (WORKS + FLAG.format("store_false") + "if args.old:\n    tf.log(1)", False),
        (WORKS + "def main():\n    with a:\n        tf.log(1)\nif __name__ == '__main__':\n    main()", False),
        (WORKS + "class A:\n    def __init__(self):\n        tf.log(1)\nA()", False),
        (WORKS + "def unused(a=tf.log(1)):\n    pass", False),
        (WORKS + "if a:\n    tf.log(1)\nelse:\n    tf.log(2)", False),
        (WORKS + "for step in a:\n    if step % 9 == 0:\n        tf.log(1)", False),
        ("tf.keras.layers.Lambda(lambda a: tf.log(a))", False),
        ("def one():\n    return tf.ones(1)\nif a:\n    tf.log(one())", False),
        ("def one():\n    return tf.ones(1)\ndef two():\n    tf.log(1)", True),
    ],
)
def test_whether_a_program_may_be_running_although_a_use_fails(text, may_run):
    program = program_of(TF + text)
    assert bool(Flow(program).running(StepSite(use.module, use.at) for use in program.uses_named("log"))) == may_run


@pytest.mark.parametrize(
    "loading",
    [
        "import sys\nsys.path.append('lib/inner')\nimport part",
        "import sys\nhere = dirname(__file__)\nsys.path.insert(0, join(here, 'lib', 'inner'))\nimport part",
        "import sys, pathlib\nsys.path += [str(pathlib.Path(__file__).parent / 'lib')]\nfrom inner import part",
        "import importlib\nimportlib.import_module('lib.inner.part')",
        "from importlib import import_module\nimport_module('lib.inner.' + name)",
        "import importlib\nimportlib.import_module(f'lib.inner.{name}')",
        "from importlib import util\nutil.spec_from_file_location('a', 'lib/inner/part.py')",
    ],
)
def test_a_module_is_found_however_it_is_loaded(tmp_path, loading):
    write_files(tmp_path, {"s.py": loading, "lib/inner/part.py": TF, "lib/other.py": TF})
    project = Project([read_script(str(tmp_path / "s.py"))], {})
    assert [[module.path[-7:] for module in modules][1:] for modules in project.programs()] == [["part.py"]]


@pytest.mark.slow
def test_any_mangled_script_is_read_to_its_end():
    text = TF + "try:\n  from keras import a\nexcept ImportError:\n  a = None\n@b\ndef f(x: tf.A = tf.b, *c):\n"
    text += "  with tf.Graph().as_default() as g, h:\n    if tf.__version__[:1] < '2' or hasattr(tf, 'c'):\n"
    text += "      x[1] = lambda y: getattr(tf, 'log')(y).shape[0].value\nsys.path.append(f(import_module(z)))\n"
    choose, answered = random.Random(30), 0
    for _ in range(400):
        start = choose.randrange(len(TF), len(text))
        mangled = text[:start] + choose.choice("():\n.,'=[] ") + text[start + choose.randrange(12) :]
        answered += check(None, Question(text=mangled)).files
    assert answered == 400
