"""What `check` knows of the user's code with no index: values, tests of the release, guards, and what runs."""

from tfindex.asking.check.code.flow import Flow
from tfindex.asking.check.code.lookups import log_keys_read, lookups_in, shows_log_keys
from tfindex.asking.check.code.program import StepSite, UserProgram
from tfindex.asking.check.code.project import Project
from tfindex.asking.check.code.scripts import TEXT_NAME, script_of
from tfindex.asking.check.code.setups import Runtime, Setup, collapse_double_compat, under_v1
from tfindex.asking.check.code.values import Logs, Object, StringValue, Symbolic, TensorFlowName, merge_values
from tfindex.common.history.releases import release_named

TODAY = Runtime(Setup(release_named("tensorflow", "2.21"), release_named("keras", "3.10")))
OLD = Runtime(Setup(release_named("tensorflow", "1.15"), None))


def program_of(text, runtime=TODAY):
    project = Project([script_of(TEXT_NAME, "import tensorflow as tf, os, sys, six\n" + text)], {})
    return UserProgram(project, list(project.modules.values()), runtime)


def holds(function, table):
    assert {given: function(given) for given in table} == table


def value_of(text):
    program = program_of(text)
    (use,) = program.uses_named("identity")
    return program.value(use, use.positional[0])


def reach_of(text, runtime=TODAY):
    program = program_of(text, runtime)
    return program.reach(program.uses_named("sin")[0], program.runtime).name


def test_each_sign_compares_versions_at_their_boundary():
    def truths(sign):
        tests = (f"if parse(tf.__version__)[:2] {sign} (2, {minor}):\n  tf.sin(1)" for minor in (20, 21, 22))
        return "".join(reach_of(test)[0] for test in tests)  # Judged or never.

    holds(truths, {"==": "NJN", "!=": "JNJ", "<": "NNJ", "<=": "NJJ", ">": "JNN", ">=": "JJN"})


def test_a_test_of_the_release_comes_out_as_on_that_release():
    table = {
        "tf.executing_eagerly()": "NJ",
        "six.PY2": "NN",
        "six.PY3": "JJ",
        "tf.keras.backend.backend() == 'tensorflow'": "JJ",
        "'1.15' in tf.__version__": "JN",
        "parse(tf.__version__) > '2.9'": "NJ",
        "parse(tf.__version__).minor == 15": "JN",
        "hasattr(tf, 'log') or unknown": "JU",
        "hasattr(tf, 'log') and unknown": "UN",
        "hasattr(tf, 'log') or six.PY2": "JN",
        "hasattr(tf, 'log') and six.PY3": "JN",
        "(1 if hasattr(tf, 'log') else 0)": "JN",
        "hasattr(thing, 'sin')": "UU",
        "hasattr(thing, 'cos')": "JJ",
    }
    holds(lambda test: "".join(reach_of(f"if {test}:\n  tf.sin(1)", one)[0] for one in (OLD, TODAY)), table)


def test_a_try_and_its_handler_are_judged_by_what_is_caught():
    table = {
        "try:\n  tf.log(1)\n  tf.sin(1)\nexcept AttributeError:\n  pass": "NEVER",
        "try:\n  tf.sin(1)\n  tf.log(1)\nexcept AttributeError:\n  pass": "JUDGED",
        "try:\n  tf.log(1)\n  tf.sin(1)\nexcept AttributeError:\n  sys.exit(1)": "JUDGED",
        "try:\n  tf.log(1)\n  tf.sin(1)\nexcept Exception:\n  pass": "JUDGED",
        "try:\n  tf.log(1)\n  tf.sin(1)\nexcept Exception:\n  tf.cos(1)": "NEVER",
        "try:\n  tf.set_random_seed(1)\n  tf.sin(1)\nexcept Exception:\n  pass": "NEVER",
        "try:\n  tf.cos(1)\nexcept AttributeError:\n  tf.sin(1)": "NEVER",
        "try:\n  tf.cos(1)\nexcept TypeError:\n  tf.sin(1)": "UNSURE",
        "try:\n  tf.cos(1)\nexcept OSError:\n  tf.sin(1)": "JUDGED",
        "try:\n  import other\nexcept ImportError:\n  tf.sin(1)": "UNSURE",
        "try:\n  work()\nexcept Exception:\n  tf.sin(1)": "JUDGED",
    }
    holds(reach_of, table)


def test_the_end_of_a_computed_string_is_known():
    table = {
        "'a' + '.h5'": StringValue("a.h5", True),
        "name + 'a' + '.h5'": StringValue("a.h5", False),
        "folder / 'a.h5'": StringValue("a.h5", False),
        "os.path.join('b', 'a.h5')": StringValue("a.h5", False),
        "'a{}b{}.h5'.format(1, 2)": StringValue(".h5", False),
        "'a%02d.h5' % 1": StringValue(".h5", False),
        "'a%s' % name": None,
        "'a.h5' + name": None,
    }
    holds(lambda text: value_of(f"tf.identity({text})"), table)


def test_values_pass_through_functions_and_keep_their_classes():
    given = "def f(a, b='default'):\n  tf.identity(b)\n"
    table = {
        given + "f('x', 'y')": StringValue("y", True),
        given + "f(b='y', a='x')": StringValue("y", True),
        given: StringValue("default", False),
        "class A:\n  def __init__(self, a, b):\n    tf.identity(b)\nA('x', 'y')": StringValue("y", True),
        "class A:\n  @property\n  def p(self):\n    return 'y'\ntf.identity(A().p)": StringValue("y", True),
        "tf.identity(tf.keras.models.load_model(p))": Object("tf.keras.models.Model"),
        "tf.identity(tf.keras.applications.VGG16())": Object("tf.keras.models.Model"),
        "tf.identity(tf.data.Dataset.range(1).batch(1).map(f))": Object("tf.data.Dataset"),
        "tf.identity(tf.data.Dataset.range(1).reduce(f))": None,
        "tf.identity(tf.keras.Sequential().optimizer)": Object("tf.keras.optimizers.Optimizer"),
        "tf.identity(tf.keras.Sequential().layers[1].output)": Symbolic(),
        "tf.identity(tf.keras.layers.Dense(1)(tf.keras.Input(s)) * 2)": Symbolic(),
        "tf.identity(tf.keras.layers.Dense(1)(x))": None,
        "with tf.Session() as s:\n  tf.identity(s)": Object("tf.Session"),
        "tf.identity(run.history)": Logs(),
        "class A:\n  def on_end(self, logs):\n    tf.identity(logs or {})": Logs(),
        "class A:\n  def end(self, logs):\n    tf.identity(logs)": None,
        "tf.gfile = tf.io.gfile\ntf.identity(tf.gfile)": None,
        "from tensorflow.nn import relu\ntf.identity(relu)": TensorFlowName("tf.nn.relu", 3),
        "tf.identity(getattr(tf.nn, 'relu'))": TensorFlowName("tf.nn.relu", 1),
    }
    holds(lambda text: value_of("import keras\n" + text), table)


def test_possible_values_merge_only_where_they_agree():
    name, layer, text = TensorFlowName("tf.a"), Object("tf.keras.layers.Dense"), StringValue("a", True)
    table = {
        (name, TensorFlowName("tf.a", 2)): name,
        (name, None): None,
        (name, text): None,
        (text, Symbolic()): Symbolic(),
        (text, StringValue("b", True)): StringValue("a", False),
        (text, StringValue("b", True), None): None,
        (layer, layer): layer,
        (layer, None): layer._replace(is_guess=True),
        (layer, layer._replace(is_guess=True)): layer._replace(is_guess=True),
        (Object("tf.Variable"), None): None,
        (Object("tf.keras.Sequential"), Object("tf.keras.Model")): Object("tf.keras.models.Model"),
        (Object("tf.keras.Sequential"), layer): None,
    }
    holds(merge_values, table)


def test_what_is_dead_what_may_run_and_what_surely_runs():
    def fate(text):
        program = program_of("tf.ones(1)\n" + text)
        (site,), flow = [StepSite(use.module, use.at) for use in program.uses_named("sin")], Flow(program)
        return "dead" if flow.is_dead(*site) else "sure" if flow.surely_run([site]) else "may"

    flag = "p.add_argument('--a-b'{})\nargs = p.parse_args({})\nif not args.a_b:\n  tf.sin(1)".format
    function = "def f():\n  tf.sin(1)\n"
    table = {
        function: "dead",
        function + "f()": "sure",
        function + "other(f)": "may",
        function + "tf.map_fn(f, x)": "sure",
        function + "tf.cond(x, f)": "may",
        "@register\n" + function: "may",
        "@tf.function\n" + function: "dead",
        "ON = False\nif ON:\n  tf.sin(1)": "dead",
        "ON = True\nif ON:\n  tf.sin(1)": "sure",
        "if tf.__version__ < '2':\n  tf.sin(1)": "may",
        "try:\n  tf.sin(1)\nexcept OSError:\n  pass": "sure",
        "try:\n  tf.sin(1)\nexcept ValueError:\n  pass": "may",
        "class A(tf.keras.layers.Layer):\n  def call(self):\n    tf.sin(1)\nA()": "sure",
        "class A(Other):\n  def hook(self):\n    tf.sin(1)\nA()": "may",
        "class A:\n  def hook(self):\n    tf.sin(1)\nA()": "dead",
        flag("", ""): "sure",
        flag(", default=0", ""): "sure",
        flag(", default=1", ""): "may",
        flag(", required=True", ""): "may",
        flag(", action='count'", ""): "may",
        flag("", "words"): "may",
    }
    holds(fate, table)


def test_keras_2_is_on_only_if_the_variable_is_set_first_and_never_unset():
    setting = "os.environ['TF_USE_LEGACY_KERAS'] = '{}'\n".format
    table = {setting(word): word != "0" for word in ("1", "true", "True", "0")} | {
        setting(1) + "tf.keras.Model": True,
        "tf.keras.Model\n" + setting(1): False,
        setting(1) + setting(0): False,
        "os.environ.setdefault('TF_USE_LEGACY_KERAS', '1')": True,
        "os.environ['OTHER'] = '1'": False,
    }
    holds(lambda text: program_of(text).is_legacy_keras, table)
    table = {"": True, setting(1): False, setting(1) + "import keras": True, "import tf_keras": False}
    holds(lambda text: program_of(text).has_keras_3, table)
    table = {"tf.disable_eager_execution()": True, "tf.disable_v2_behavior()": True, "tf.disable_v2_behavior": False}
    holds(lambda text: program_of(text).runtime.is_graph_mode, table)


def test_a_module_counts_as_handed_on_unless_it_is_only_looked_at():
    table = {"f(tf.nn)": ["tf.nn"], "[tf.nn]": ["tf.nn"], "print(tf.nn)": [], "getattr(tf.nn, 'elu')": []}
    holds(lambda text: [use.name for use in program_of(text).passed_modules], table)


def test_strings_are_looked_up_by_their_place_or_keyword():
    text = "name = 'e'\ntf.keras.Sequential().compile('a', name, ['c', x, None])\n"
    program = program_of(text + "tf.keras.layers.Dense(1, 'd', bias_initializer='f')\ntf.keras.losses.get('g')")
    assert [(one.kind, one.text, one.is_in_place) for one in lookups_in(program, program.uses) if one.text] == [
        ("losses", "e", False),
        ("metrics", "c", True),
        ("optimizers", "a", True),
        ("activations", "d", True),
        ("initializers", "f", True),
        ("losses", "g", True),
    ]


def test_the_keys_that_are_read_from_the_logs():
    program = program_of("h = r.history\nh['a'], h.get('b'), h.get('c', 0)\ntf.keras.callbacks.Stop(monitor='d')")
    assert ["".join(one.step.text for one in log_keys_read(program, only)) for only in (False, True)] == ["abcd", "abd"]
    head = "tf.keras.Sequential().compile(metrics=['mae'])\n"
    table = {"": False, "r.history['val_loss']": False, "r.history['x']": True, "r.history": True}
    holds(lambda text: shows_log_keys(program_of(head + text)), table | {"m.metrics_names": True})


def test_names_on_a_setup():
    holds(under_v1, {"tf.log": "tf.compat.v1.log", "tf.contrib.a": "tf.contrib.a", "tf_keras.a": "tf_keras.a"})
    assert collapse_double_compat("tf.compat.v1.compat.v2.a") == "tf.compat.v2.a"
    setups = {name: Setup(release_named("tensorflow", name), None) for name in ("1.15", "2.0", "2.15", "2.16")}
    assert [name for name, one in setups.items() if one.is_version_1] == ["1.15"]
    assert [name for name, one in setups.items() if one.has_keras_3] == ["2.16"]
    holds(TODAY.has, {"tf.sin": True, "tf.log": False, "tf.nn.nonsense": False, "tf_slim.a": None})
    gone = "tf.keras.layers.LocallyConnected1D"
    assert (TODAY.has(gone), TODAY._replace(is_legacy_keras=True).has(gone)) == (False, True)
