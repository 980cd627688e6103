"""How Python names are followed and preferred, and which ops a call reaches."""

import math
from collections import Counter

import pytest
from samples import code

from tfindex.making.extract.python.module import extract_python
from tfindex.making.link.bindings import name_bindings
from tfindex.making.link.python import api
from tfindex.making.link.python.linker import PythonInputs, PythonLinker, TensorFlowLinkState
from tfindex.making.link.python.ops import branches, ranking, tensors
from tfindex.making.link.python.program import PythonProgram
from tfindex.making.link.python.values import Arguments, Constant, TensorValue

WRAPPERS = "# MACHINE GENERATED\n" + "".join(
    f'def {op.lower()}(x):\n  _op_def_library._apply_op_helper("{op}", x=x)\n' for op in ("Yes", "No")
)


def facts_of(files):
    return {path: extract_python(code(text)) for path, text in files.items()}


def ways_of(body):
    source = f"from gen_a import yes, no\ndef f(x, n=2, s='a', none=None, **kw):\n  {body}\n"
    facts = facts_of({"gen_a.py": WRAPPERS, "a.py": source})
    ids = {"gen_a.py": 1, "a.py": 2}
    link = PythonLinker(PythonInputs(facts, {}, TensorFlowLinkState(), False, "9.1.0", set(), ids, [], []))
    for rows in link.code_rows():
        list(rows)
    plan, function = link.plan(), link.program.attribute("a", "f").id
    (reached,) = link.search(plan, [start for start in plan.starts if start.entry_id == function])
    return {way.op: way for way in reached.ways}


def test_imports_mean_what_they_do_in_python():
    library = {
        "p/__init__.py": "from p import sub\ndef shadow(): pass",
        "p/sub.py": "__all__ = ['one']\ndef one(): pass\ndef two(): pass",
        "p/shadow.py": "",
        "p/more.py": "def one(): pass\ndef _hidden(): pass",
    }
    expected = {
        "from p import sub as x": "p.sub",
        "from p import more as x": "p.more",
        "from p import shadow as x": "p:shadow",
        "import p.sub as x": "p.sub",
        "import p.sub\nx = p": "p",
        "from ..sub import two as x": "p.sub:two",
        "from p.sub import *\nx = two": None,
        "from p.more import *\nx = _hidden": None,
        "from p.sub import *\nfrom p.more import *\nx = one": "p.more:one",
        "from p.sub import one as y\nx = y\nfrom p.sub import two as y": "p.sub:one",
        "try:\n  from p.sub import one as x\nexcept E:\n  from p.sub import two as x": "p.sub:one",
        "if six.PY2:\n  from p.sub import one as x\nelse:\n  from p.sub import two as x": "p.sub:two",
        "class A:\n  def m(s): 1\nclass B(A): 1\nclass C(A):\n  def m(s): 1\nclass D(B, C): 1\nx = D.m": "p.q.a:C.m",
    }

    def meaning(source):
        program = PythonProgram(facts_of(library | {"p/q/a.py": source}), False)
        found = program.attribute("p.q.a", "x")
        if isinstance(found, str):
            return found
        name = f"{program.file_of[found.id].module}:{program.definitions[found.id].qualified_name}"
        return None if program.kind(found) == "constant" else name

    assert {source: meaning(source) for source in expected} == expected


def test_the_first_export_is_preferred_and_members_come_after_their_class():
    source = """
        @tf_export("math.f", "f", "g", v1=["f"])
        @deprecated_endpoints("g")
        def f(): pass
        class Base:
          def old(self): "DEPRECATED: Use new."
        @tf_export("keras.C")
        class C(Base):
          def new(self): pass
          def _own(self): pass
        """
    names, _ = api.public_names(PythonProgram(facts_of({"a.py": source}), False), "9.1.0")
    assert [[(one.name, one.preference, one.deprecation) for one in e.names] for e in api.group_entries(names)] == [
        [("tf.math.f", 0, None), ("tf.f", 1, None), ("tf.g", 9, ""), ("tf.compat.v1.f", 31, None)],
        [("tf.keras.C", 2, None)],
        [("tf.keras.C.new", 8, None)],
        [("tf.keras.C.old", 16, "Use new.")],
    ]
    order = [
        "tf.f",
        "tf.keras.f",
        "tf.losses.f",
        "tf.experimental.f",
        "tf.raw_ops.F",
        "tf.compat.v1.f",
        "tf.compat.v2.f",
    ]
    assert [api._penalties(name) for name in order] == [0, 2, 4, 10, 20, 30, 60]


def test_a_binding_belongs_to_its_module_or_to_that_which_its_file_is_named_after():
    files = [("t/wrap_more.cc", 10, [(None, "f", 1)]), ("t/b.cc", 20, [("_wrap", "g", 2), ("own", "h", 3)])]
    assert name_bindings(files, ["p._wrap"]) == [("p._wrap.f", 11), ("p._wrap.g", 22), ("t.own.h", 23)]


@pytest.mark.parametrize(
    ("holds", "fails"),
    [
        ("n < 3", "n < 2"),
        ("n <= 2", "n <= 1"),
        ("n > 1", "n > 2"),
        ("n >= 2", "n >= 3"),
        ("n == 2.0", "n != 2"),
        ("none is None", "none is not None"),
        ("s in ('b', 'a')", "s not in ('b', 'a')"),
        ("none or n", "n and none"),
        ("not none", "kw"),
        ("isinstance(s, str)", "isinstance(n, (str, float))"),
        ("isinstance(x, Tensor)", "isinstance(x, SparseTensor)"),
        ("x.dtype.is_floating", "x.dtype.is_complex"),
        ("s.upper() == 'A'", "callable(s)"),
        ("kw.get('k', 1)", "kw.get('k')"),
        ("(0, 1)[1]", "(0, 1)[0]"),
        ("forward_compatible()", "inside_function()"),
        ("image_data_format() == 'channels_last'", "deprecated_argument_lookup('a', 0, 'b', none)"),
    ],
)
def test_defaults_and_an_ordinary_tensor_choose_the_usual_branch(holds, fails):
    for test, first, second in ((holds, "yes", "no"), (fails, "no", "yes")):
        ways = ways_of(f"if {test}: return {first}(x)\n  return {second}(x)")
        assert {op: (way.unusual, way.doubts) for op, way in ways.items()} == {"Yes": (False, 0), "No": (True, 0)}


def test_a_call_costs_more_the_further_it_is_from_the_result():
    expected = {
        "return yes(no(x))": {"Yes": 0.25, "No": 0.75},
        "no(x); return yes(x)": {"Yes": 0.25, "No": 1.75},
        "return yes(x) if unknown else no(x)": {"Yes": 1.0, "No": 0.5},
        "if unknown: raise E(no(x))\n  return yes(x)": {"Yes": 0.25},
    }
    assert {body: {op: way.cost for op, way in ways_of(body).items()} for body in expected} == expected


def test_an_operator_between_tensors_stands_for_its_op():
    expected = {"y + y": "AddV2", "y - y": "Sub", "y * y": "Mul", "y / y": "RealDiv", "y // y": "FloorDiv"}
    expected |= {"y % y": "FloorMod", "y ** y": "Pow", "y @ y": "MatMul", "y < y": "Less", "y <= y": "LessEqual"}
    expected |= {"y > y": "Greater", "y >= y": "GreaterEqual", "y & y": "LogicalAnd", "y | y": "LogicalOr"}
    expected |= {"y[1:]": "StridedSlice", "-y": "Neg", "~y": "LogicalNot", "[y] * y": ""}
    found = {one: ways_of(f"y = yes(x); return {one}").values() for one in expected}
    assert {one: "".join(way.op for way in ways if way.inferred) for one, ways in found.items()} == expected


def test_only_what_holds_in_both_branches_is_sure_of_a_tensor():
    one, other = TensorValue(3, 6, 1, True, True), TensorValue(1, 12, 4, False, False)
    assert tensors.either(one, other) == (1, 4, 5, True, False)
    given = Arguments((TensorValue(1, 2, 3),))
    assert [tensors.output(op, given)[:3] for op in ("Exp", "Identity", "Shape")] == [(0, 3, 3), (1, 2, 3), (0, 0, 0)]
    assert branches.compared(None, "<", None, Constant("1")) == branches.EITHER_WAY


def test_an_op_is_ranked_by_its_name_its_dimension_and_how_common_it_is():
    def features(op, label):
        way = ranking.PathToOp(False, False, 2.0, 1.0, (), op)
        return ranking.features_of(way, ranking.subject_of({label}, None), [], Counter({op: 10}))

    pairs = [("AvgPool", "average_pooling"), ("ConcatV2", "concatenate"), ("Sum", "reduce_sum"), ("Pack", "stack")]
    assert [ranking.likeness(*pair) for pair in pairs] == [1] * 4
    assert ranking.likeness("BiasAdd", "add") == pytest.approx(0.8 * 6 / 10)
    assert ranking.score_of(features("Cast", "cast")) == 2 + 0.5 - 6
    assert ranking.score_of(features("Cast", "other")) == pytest.approx(2 + 0.5 + 0.6 * math.log(10) + 1.5)
    pairs = [("Conv2D", "conv1d"), ("Conv3D", "conv2d"), ("Conv3D", "conv")]
    assert [features(*pair)[-2:] for pair in pairs] == [(False, False), (True, False), (False, True)]
