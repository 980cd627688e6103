"""What a public name gets from the Python linker: its signature, its docstring, and the op that stands for it."""

from collections import defaultdict

import pytest
from samples import code

from tfindex.making.extract.python.module import extract_python
from tfindex.making.link.python.linker import PythonInputs, PythonLinker, TensorFlowLinkState
from tfindex.making.store.batches import Flat

FILES = {
    "gen_a.py": "# MACHINE GENERATED\n"
    + "".join(
        f'def {op.lower()}(x, y):\n  _op_def_library._apply_op_helper("{op}", x=x)\n'
        for op in ("Log", "Exp", "Sum", "Cast", "Less")
    ),
    "a.py": """
        import gen_a as g
        @tf_export("log")
        def log(x): return g.exp(g.log(g.sum(x)))
        @tf_export("logdet")
        def logdet(x): return g.exp(g.log(g.sum(x)))
        @tf_export("thin")
        def thin(x):
          "Is thin."
          return g.exp(0, g.cast(0)) if x is None else g.sum(0, x)
        @tf_export("tests")
        def tests(x): return g.less(x)
        @tf_export("gone")
        def gone(): raise RuntimeError("It is gone.")
        class Base:
          def __init__(self, kind="exp"): self.kind = kind
          def fit(self): "Fits."
          def call(self, x): "Says nothing."
        @tf_export("Layer")
        class Layer(Base):
          def fit(self): pass
          def call(self, x): return g.exp(x) if self.kind == "exp" else g.log(x)
        """,
}


@pytest.fixture(scope="module")
def rows():
    facts, ids = {path: extract_python(code(text)) for path, text in FILES.items()}, {"gen_a.py": 1, "a.py": 2}
    link = PythonLinker(PythonInputs(facts, {}, TensorFlowLinkState(), False, "9.1.0", set(), ids, [], []))
    found = defaultdict(list)

    def keep(batches):
        for row in (row for batch in batches if not isinstance(batch, Flat) for row in batch):
            found[type(row).__name__].append(row)

    keep(link.code_rows())
    keep(link.name_rows({"tf.thin": "Is thin. (deprecated arguments)"}))
    plan = link.plan()
    keep(link.op_rows(plan, link.search(plan, plan.starts))[0])
    return found


def api_name(rows, name):
    return next(row for row in rows["ApiNameRow"] if row.name == f"tf.{name}")


def test_the_first_op_stands_for_its_namesake_or_for_a_thin_function(rows):
    def working(name):
        return [row.op for row in rows["EntryOpRow"] if row.entry == api_name(rows, name).entry and row.works]

    expected = {"log": ["Log"], "logdet": [], "thin": ["Sum"], "tests": [], "Layer": ["Exp"]}
    assert {name: working(name) for name in expected} == expected


def test_a_layer_runs_what_its_constructors_defaults_choose(rows):
    layer = api_name(rows, "Layer")
    assert [(row.rank, row.op, row.usual) for row in rows["EntryOpRow"] if row.entry == layer.entry] == [
        (1, "Exp", True),
        (2, "Log", False),
    ]
    symbol = next(row for row in rows["SymbolRow"] if row.id == layer.symbol_id)
    assert (symbol.signature, symbol.bases) == ('Layer(kind="exp")', "Base")


def test_an_argument_enters_the_input_at_which_it_is_passed(rows):
    assert [(row.op, row.input) for row in rows["PassageRow"] if row.entry == api_name(rows, "thin").entry] == [
        ("Sum", 1)
    ]


def test_docstrings_are_inherited_and_a_function_that_only_raises_is_unusable(rows):
    docs = {row[0]: row[1:] for row in rows["DocstringRow"]}
    assert [docs.get(api_name(rows, name).symbol_id) for name in ("Layer.fit", "Layer.call", "thin")] == [
        ("Fits.", "Fits."),
        None,
        ("Is thin.", "Is thin. (deprecated arguments)"),
    ]
    assert {row.name: row.unusable for row in rows["ApiNameRow"] if row.unusable} == {
        "tf.gone": "RuntimeError: It is gone."
    }
