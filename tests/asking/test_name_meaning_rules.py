"""What a typed name is taken for, and what old code is told to write, on rows written by hand."""

from rows_by_hand import HandIndex, names_in

from tfindex.asking.query import anything, docstrings, since
from tfindex.asking.query.commands.chain import query
from tfindex.asking.query.names import classes, completion, spelling
from tfindex.asking.query.names.arguments import functions_with_argument
from tfindex.asking.query.names.counterparts import counterparts_of
from tfindex.asking.query.names.in_history import in_history
from tfindex.asking.query.names.old_cpp import successor_in_cpp
from tfindex.asking.query.names.past_spellings import argument_in, meanings_of
from tfindex.asking.query.names.renames import successor_of
from tfindex.asking.query.names.resolve import resolve
from tfindex.asking.query.porting import strings
from tfindex.asking.query.porting.advice import advice_for
from tfindex.asking.query.porting.arguments import advice_on, takes
from tfindex.asking.query.porting.name_status import status_of_member, status_of_name
from tfindex.asking.query.porting.never_existed_names import never_existed
from tfindex.asking.query.search import wording


def test_each_operator_names_its_method():
    signs = "+ - * / // % ** @ & | ^ < <= > >= == !=".split()  # noqa: SIM905
    methods = "add sub mul truediv floordiv mod pow matmul and or xor lt le gt ge eq ne".split()  # noqa: SIM905
    assert [spelling.operator_method(f"a {sign} b") for sign in signs] == [f"__{one}__" for one in methods]
    others = {"-x": "__neg__", "~": "__invert__", "-": "__sub__", "a += 1": "__add__", "x[1:3]": "__getitem__"}
    others |= {"ops/math": None, "a +": None, "[Op:Add]": None}
    assert {typed: spelling.operator_method(typed) for typed in others} == others


def test_names_and_devices_are_read_as_people_write_them():
    names = {
        "from a.b import c as d": "a.b.c",
        "import tensorflow as tf": "tf",
        "K.dot": "tf.keras.backend.dot",
        "keras": "tf.keras",
        "tf.compat.v1.compat.v2.x": "tf.compat.v2.x",
        "[Op:AddV2]": "AddV2",
        "ctx->input(0)": "ctx.input",
        "A<B<int>>::operator()": "A::operator()",
        'File "a\\b.py", line 7, in f': "a/b.py:7",
        "f.<locals>.g": "f.<locals>.g",
    }
    assert {typed: spelling.plain_name(typed) for typed in names} == names
    devices = {
        "cuda": "GPU",
        "jit": "XLA",
        "xla_cpu": "XLA_CPU_JIT",
        "XLA_GPU:0": "XLA_GPU_JIT",
        "/physical_device:CPU:0": "CPU",
    }
    assert {typed: spelling.device_name(typed) for typed in devices} == devices
    assert [argument_in(one) for one in ("Adam(lr=)", "f(a == 1)", "Adam")] == ["lr", None, None]
    assert [anything._is_surely_an_error(one) for one in ("a " * 14, "a " * 15, "a\nb")] == [False, True, True]
    assert [anything._may_be_a_name(one) for one in ("from a import b", "f(a if b)", "a b")] == [True, True, False]


def test_an_op_wins_unless_it_is_also_a_class_and_cpp_keeps_its_case():
    index = HandIndex()
    for name, kind in (("Mix", "function"), ("Box", "class")):
        index.op(name)
        index.publish(f"tf.{name}", kind=kind)
    index.define("ns::Status::ok", "method")
    index.add("lite_ops", name="ADD")
    meant = {
        "Mix": ["Mix", "tf.Mix"],
        "Box": ["tf.Box", "Box"],
        "FlexMix": ["Mix"],
        "tfl.add": ["ADD"],
        "Status::OK": [],
    }
    meant |= {"Status::ok": ["ns::Status::ok"], "Status.ok": ["ns::Status::ok"]}
    assert {typed: names_in(resolve(index, typed)) for typed in meant} == meant
    assert resolve(index, "tf.mIX")[0].note == "The exact spelling of tf.mIX is tf.Mix."
    assert query(index, "Box", None, None, False).notes == ["It could also be tf.raw_ops.Box."]


def test_a_member_is_sought_in_the_bases_and_then_in_the_subclasses():
    index = HandIndex()
    top = index.define("m.Top", "class", bases="object")
    middle = index.publish("tf.Session", index.define("m.Session", "class", base=top, bases="Top"), "class")
    low = index.define("m.Low", "class", base=middle, bases="Session; Foreign")
    for name, owner in (("Top.up", top), ("Top.own", top), ("Session.own", middle), ("Low.up", low), ("Low.down", low)):
        index.define(f"m.{name}", "method", parent_id=owner)
    assert resolve(index, "tf.Session.up")[0].note == "tf.Session inherits up from Top."
    assert resolve(index, "tf.Session.down")[0].note == "tf.Session itself has no down. Its subclass Low has."
    assert resolve(index, "sess.own")[0].note == "sess is read as a tf.Session."
    family = query(index, "tf.Session", None, None, False).family
    assert [names_in(one) for one in vars(family).values()] == [["m.Session.own", "m.Top.up"], ["m.Top"], ["m.Low"]]
    assert [classes.is_fully_known(index, one) for one in ([middle, top], [low])] == [True, False]
    asked = ("zzz", True), ("zzz", False), ("down", True), ("__zzz__", True)
    assert [status_of_member(index, "tf.Session", *one).kind for one in asked] == ["missing", *["unknown"] * 3]
    index.define("m.Top.__getattr__", "method", parent_id=top)
    assert status_of_member(index, "tf.Session", "zzz", True).kind == "unknown"


def test_a_place_means_the_innermost_definition_or_the_name_in_that_column():
    index = HandIndex()
    index.define("p.m", "module", "p/m.py", end_line=20)
    index.define("p.m.A", "class", "p/m.py", line=3, end_line=9)
    index.define("p.m.A.f", "method", "p/m.py", line=5, end_line=7)
    start = index.row("SELECT _id FROM files")[0] << 32
    index.add("_refs", place=start + (6 << 12) + 10, symbol_id=index.define("o.abc"), role=1)
    meant = {"4": ["p.m.A"], "7": ["p.m.A.f"], "8": ["p.m.A"], "520": ["p.m"], "521": []}
    meant |= {"6:9": ["p.m.A.f"], "6:10": ["o.abc"], "6:12": ["o.abc"], "6:13": ["p.m.A.f"]}
    assert {at: names_in(resolve(index, f"C:\\env\\p\\m.py:{at}")) for at in meant} == meant


def test_an_old_name_leads_to_the_new_one():
    index = HandIndex()
    index.publish("tf.fresh tf.compat.v1.fresh tf.compat.v1.alias")
    index.publish("tf.broken", unusable="ValueError: no")
    index.publish("tf.compat.v1.noted", deprecated=1, deprecation="Use tf.broken or tf.fresh.")
    index.publish("tf.compat.v1.guided", index.define("m.g", doc="@compatibility(TF2)\nUse `tf.fresh`."))
    index.publish("tf.compat.v1.alone")
    index.publish("tf", kind="module")
    index.add("renames", old="tf.stale", new="tf.fresh", _tail="stale")
    successors = [successor_of(index, f"tf.compat.v1.{one}") for one in ("alias", "noted", "guided", "alone")]
    assert successors == ["tf.fresh", "tf.fresh", "tf.fresh", None]
    for typed in ("tf.stale", "tf.STALE", "stale"):
        assert resolve(index, typed)[0].note == "tf.stale was renamed to tf.fresh."
    assert (
        resolve(index, "tf.compat.v2.fresh")[0].note
        == "This TensorFlow has no tf.compat.v2.fresh, but it has tf.fresh."
    )
    assert index.public_symbol("tf.fresh").aliases == ["tf.compat.v1.alias"]
    assert advice_for(index, "tf.noted")[1:4] == ("tf.fresh", None, "tf.compat.v1.noted")
    assert (
        advice_for(index, "tf.alone").text == "It has no replacement. TensorFlow 2 keeps it only as tf.compat.v1.alone."
    )
    assert status_of_name(index, "tf.stale.x")[:4] == (
        "missing",
        "tf.stale",
        "tf.fresh",
        "TensorFlow 2.20.0 has no tf.stale.",
    )
    assert status_of_name(index, "tf.broken").fault == "tf.broken is there, but using it raises ValueError."
    kinds = {"tf.fresh": "works", "tf.fresh.x": "unknown", "tf._x": "unknown", "keras.x": "unknown"}
    assert {name: status_of_name(index, name).kind for name in kinds} == kinds


def test_an_import_from_an_inner_module_is_missing_only_if_the_file_cannot_hold_it(tmp_path):
    index = HandIndex(tmp_path)
    index.publish("tf", kind="module")
    index.file("tensorflow/inner/__init__.py", "held = 1\n# told\n")
    index.file("tensorflow/inner/open.py", "from x import *\n")
    kinds = {"held": "unknown", "told": "missing", "hel": "missing", "_pywrap_x": "unknown", "open.any": "unknown"}
    assert {name: status_of_name(index, f"tf.inner.{name}", 3).kind for name in kinds} == kinds
    assert [status_of_name(index, "tf.inner.held", imported).kind for imported in (1, 2)] == ["missing", "unknown"]


def test_a_renamed_argument_leads_from_old_to_new():
    index = HandIndex()
    index.publish(
        "tf.f tf.g", index.define("m.f", signature="f(x, *, newer=1)", doc="F.\n  newer: The\n    one.\n  x: No.")
    )
    index.publish("tf.compat.v1.f", index.define("m.f1", signature="f(x, kept=1, newer_still=2)"))
    for old, new in (("older", "newer"), ("dropped", None), ("astray", "absent")):
        index.add("_argument_renames", function="tf.g", old=old, new=new)
    assert advice_on(index, "tf.f", "older")[:2] == ("Replace older with newer.", "newer")
    assert advice_on(index, "tf.f", "dropped")[:2] == ("It is not needed, so remove it.", None)
    assert advice_on(index, "tf.f", "kept").text == "The old function, tf.compat.v1.f, still accepts it."
    assert advice_on(index, "tf.f", "astray") is advice_on(index, "tf.f", "newer") is None
    assert [(one.name, one.summary) for one in functions_with_argument(index, "newer")] == [("tf.f", "The one.")]


def test_a_keyword_is_followed_through_kwargs_until_a_base_refuses_it(tmp_path):
    index = HandIndex(tmp_path)
    index.file("m.py", "def __init__():\n  kwargs.pop('popped')\n")
    base = index.define("m.Base", "class")
    own = index.publish("tf.Own", index.define("m.Own", "class", base=base), "class")
    index.define("m.Own.__init__", parent_id=own, signature="(self, near, **kwargs)", end_line=2)
    last = index.define("m.Base.__init__", parent_id=base, signature="(self, far, **kwargs)")
    assert [takes(index, "tf.Own", one) for one in ("near", "far", "popped", "other")] == [True, True, None, None]
    index.add("checks", symbol_id=last, condition="not kwargs")
    assert [takes(index, "tf.Own", one) for one in ("far", "popped", "other")] == [True, None, False]


def test_keras_strings_come_from_its_tables(tmp_path):
    index = HandIndex(tmp_path)
    index.file("keras/src/metrics/__init__.py", 'ALL = {\n    AUCScore,\n}\n@keras_export("late")\n')
    index.file("keras/src/losses/__init__.py", 'ALL = {"mse": 1}\n')
    known = strings.valid_strings(index, "metrics")
    assert known == {"AUCScore", "auc_score", "aucscore", "mse", "accuracy", "acc", "crossentropy", "ce"}
    assert (strings.valid_strings(index, "losses"), strings.valid_strings(index, "optimizers")) == ({"mse"}, None)
    assert [strings.is_valid(*one) for one in ((known, "MSE"), (known, "late"), (None, "x"))] == [True, False, True]


def test_foreign_and_old_cpp_names_lead_only_to_what_is_there():
    index = HandIndex()
    for names in ("tf.concat", "tf.abs tf.math.abs", "tf.keras.layers.Conv2D"):
        index.publish(names)
    found = [counterparts_of(index, one) for one in ("torch.cat", "np.abs", "torch.nn.Conv2d", "pd.concat")]
    assert [(library, *names_in(ours)) for library, ours in found] == [
        ("PyTorch", "tf.concat"),
        ("NumPy", "tf.abs"),
        ("PyTorch", "tf.keras.layers.Conv2D"),
        ("",),
    ]
    assert successor_in_cpp(index, "CudaAtomicAdd") is None
    for name in ("{}LaunchConfig", "Get{}LaunchConfig", "{}2DLaunchConfig", "Get{}2DLaunchConfig", "{}AtomicAdd"):
        index.define(new := "tensorflow::" + name.format("Gpu"))
        successor = successor_in_cpp(index, "tensorflow::" + name.format("Cuda"))
        assert (successor.spelling, successor.symbol.name) == (name.format("Gpu"), new)
    assert completion.completions(index, "tf.") == ["tf.abs", "tf.concat"]
    assert completion.completions(index, "keras.layers.C") == ["keras.layers.Conv2D"]
    assert names_in(completion.starting_with(index, "con", 5)) == ["tf.concat", "tf.keras.layers.Conv2D"]
    assert names_in(completion.starting_with(index, "Con", 1)) == ["tf.keras.layers.Conv2D"]


def test_the_history_tells_releases_old_names_and_names_that_never_were():
    index = HandIndex()
    assert (in_history(index, "1.15").kind, in_history(index, "1.05"), in_history(index, "1.0e-7")) == (
        "release",
        None,
        None,
    )
    old = in_history(index, "contrib.slim.conv2d")
    assert (old.name, old.kind, old.release) == ("tf.contrib.slim.conv2d", "old name", "1.15")
    assert meanings_of("keras.layers.Dense") == ["keras.layers.Dense"]
    assert [never_existed(index, one) for one in ("tf.nn.zzz", "tf.nn.relu", "tf.nn.relu.zzz", "tf.zzz")] == [
        True,
        False,
        False,
        False,
    ]
    assert since.since(index, "tf.function").release == "1.14"
    assert since.since(index, "tf.matmul") is since.since(index, "tf.compat.v1.Session") is None


def test_words_meet_by_their_stems():
    stems = {"dims": "dim", "shuffling": "shuffl", "shuffle": "shuffl", "padded": "pad", "entries": "entry"}
    stems |= {
        "axes": "axi",
        "axis": "axi",
        "indices": "index",
        "matrices": "matrix",
        "loss": "loss",
        "radius": "radius",
    }
    assert {word: wording.stem(word) for word in stems} == stems
    assert wording.english_words("MatMul oneHotEncoder one") == ["matmul", "one", "hot", "encoder"]
    assert [wording.telling_words(one) for one in (["how", "sort"], ["how"])] == [["sort"], ["how"]]
    assert wording.share(["concat", "co", "sums", "zip"], ["concatenates", "sum"]) == 0.5
    assert wording.share(["concatenates", "inner"], ["concat", "in"]) == 0.5


def test_the_first_example_is_code_and_not_a_formula():
    assert docstrings.first_example("```\na + b\n```\n\n  >>> f()\n  1\n\nMore.") == ">>> f()\n1"
    assert docstrings.first_example("```python\n  f(1)\n```\n>>> g") == "f(1)"
