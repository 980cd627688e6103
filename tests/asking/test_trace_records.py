"""What the tracer notes of made-up ops, and what `trace` makes of such notes."""

import json
import signal
from pathlib import Path
from types import SimpleNamespace as Thing
from unittest.mock import Mock

import pytest

from tfindex.asking.trace import running, tracer
from tfindex.asking.trace.tracer import ExecutedOp, Written
from tfindex.common.errors import TfindexError


def ran(op="Blend", **changes):
    usual = ExecutedOp(op, (("T", ("float32",)),), "", False, "eager", ("a.py", 3), ("lib.py", 7))
    return usual._asdict() | {"count": 2, "shapes": "[2] -> [2]"} | changes


@pytest.fixture
def trace(small, monkeypatch):
    def trace(status=0, given=([], "pass", None), **seen):
        def start(command, environment, stdout):
            trace.arguments, trace.environment = command[1:], environment
            Path(json.loads(environment[tracer.SETTINGS])["output"]).write_text(json.dumps({"whole": True} | seen))
            return status

        monkeypatch.setattr(running, "run_to_its_end", start)
        return running.trace(small._reader, *given, False)

    monkeypatch.setattr(running, "installed_packages", Mock())
    monkeypatch.setattr(running, "explain", lambda reader, text, *_: f"of {text}")
    return trace


def test_equal_ops_add_up_and_each_gets_its_device_lines_and_kernel(trace):
    others = ran(within="branch", device="/device:GPU:0"), ran(within="graph", compiled=True, user=None)
    found = trace(ran=[ran(), *others, ran(count=5), ran(within="graph", as_written=False)]).ops
    assert [(op.count, op.device, op.certain, op.as_written, op.user_line) for op in found] == [
        (7, "CPU", True, False, "a.py:3"),
        (2, "GPU", False, True, "a.py:3"),
        (2, "XLA_CPU_JIT", True, False, None),
        (2, "CPU", True, False, "a.py:3"),
    ]
    assert (found[0].dtypes, found[0].library_line, found[0].shapes) == (["float32"], "lib.py:7", "[2] -> [2]")
    assert found[0].class_name.startswith("BlendOp")
    names = ["_EagerConst", "ReadVariableOp", "BatchDatasetV2", "RefSwitch", "Pack", "Unpack", "AssignAdd", "Reshape"]
    assert [op.op for op in trace(ran=list(map(ran, names))).ops if op.is_plumbing] == names[:5]


@pytest.mark.parametrize(
    ("status", "seen", "wanted"),
    [
        (0, {"error": "Caught"}, (None, None, False, 0, False)),
        (1, {"error": "Raised"}, ("Raised", "of Raised", False, 1, False)),
        (3, {}, ("SystemExit: 3", None, False, 3, False)),
        (3, {"whole": False}, ("The script ended early (exit status 3).", None, False, 3, True)),
        (1, {"error": "KeyboardInterrupt\n"}, (None, None, True, None, False)),
        (-signal.SIGINT, {"whole": False}, (None, None, True, None, False)),
    ],
)
def test_how_the_script_ended(trace, status, seen, wanted):
    found = trace(status, **seen)
    is_abrupt = any("ended abruptly" in warning for warning in found.warnings)
    assert (found.error, found.explanation, found.interrupted, found.status, is_abrupt) == wanted


def test_only_code_is_run_quietly_and_the_notes_are_passed_on(trace, monkeypatch):
    monkeypatch.delenv("TF_CPP_MIN_LOG_LEVEL", raising=False)
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    monkeypatch.setenv("PYTHONPATH", "own")
    found = trace(fault="odd", traced={"f": 2}, children=True)
    assert (found.traced_functions, found.unseen_children) == ({"f": 2}, True)
    assert found.warnings[-1] == "Some ops could not be traced: odd"
    assert (trace.environment["TF_CPP_MIN_LOG_LEVEL"], trace.environment["KERAS_BACKEND"]) == ("2", "jax")
    assert trace.environment["PYTHONPATH"].endswith("own")
    for given, arguments in (((["x"], None, "m"), ["-m", "m", "x"]), (([__file__, "x"], None, None), [__file__, "x"])):
        trace(given=given)
        assert (trace.arguments, trace.environment.get("TF_CPP_MIN_LOG_LEVEL")) == (arguments, None)


def test_what_cannot_be_traced_is_refused(trace, tmp_path):
    for name, message in {"a.TFLITE": "tfindex model", "a.weights.h5": "only weights", "a.ipynb": "notebook"}.items():
        (tmp_path / name).touch()
        with pytest.raises(TfindexError, match=message):
            trace(given=([str(tmp_path / name)], None, None))
    for version, message in (("1.14.0", r"1\.15 or later, not 1\.14\.0"), ("1.15", "Give a script")):
        with pytest.raises(TfindexError, match=message):
            running.trace(Thing(meta={"python": __file__}, version=version), [], None, None, False)


def test_the_lines_are_the_users_innermost_and_the_most_telling_of_the_library():
    def frames(*names):
        return [(f"/e/site-packages/{name}.py", 1) for name in names]

    idle = frames("numpy/a", "tensorflow/python/ops/gen_nn_ops", "tensorflow/python/util/dispatch")
    idle += [("<string>", 1), ("/t/__autograph_generated_file.py", 1), (json.__file__, 1)]
    library = frames("tensorflow_core/python/ops/nn_ops", "keras/src/layers/layer")
    keras, own = frames("keras/src/layers/core/dense", "tf_keras/src/losses/a"), [("a.py", 3), ("b.py", 4)]
    assert tracer.lines_of(idle + library + keras + own) == (own[0], keras[0])
    assert tracer.lines_of(idle + library + own + keras) == (own[0], library[0])
    assert tracer.lines_of(idle) == (None, None)
    assert tracer.whose(r"C:\e\site-packages\keras\src\layers\a.py") == "keras"


def test_the_first_shapes_at_a_line_are_kept():
    values = [Thing(shape=(None, 3)), Thing(shape=Thing(rank=None)), [1, 2], 5, 6]
    made = tracer.Tracer("")
    made.note_shapes("A", 1, values, [Thing(shape=Thing(rank=1, as_list=lambda: [0]))])
    made.note_shapes("A", 1, [], [])
    made.note_shapes("A", 2, [5], None)
    assert made.shapes == {("A", 1): "[?,3] [...] [2] [] -> [0]", ("A", 2): "[]"}


def test_a_fused_node_is_made_from_the_earlier_ones_that_are_gone():
    rows = (
        ("x", "Exp", []),
        ("w", "Const", []),
        ("m", "MatMul", ["x", "w"]),
        ("b", "BiasAdd", ["m"]),
        ("r", "Relu", "b"),
    )
    written = {name: Written(op, inputs, None) for name, op, inputs in rows}
    assert [one.op for one in tracer.fused_into("r", written, {"x": 0, "r": 0})] == ["MatMul", "BiasAdd", "Relu"]
    assert tracer.fused_into("other", written, {}) == []


def test_a_node_of_the_optimiser_leads_to_the_one_that_it_replaces():
    written = {name: Written(name, [], None) for name in ("s/add_1", "s/1", "while/body/add")}
    for name in ("s/add_1", "s/add_1/unary_ops_composition", "s/ArithmeticOptimizer/AddOpsRewrite_add_1"):
        assert tracer.origin_of(name, written).op == "s/add_1"
    for op, name, wanted in (("Add", "while/body/_6/add", True), ("_Arg", "s/1", False), ("Add", "add", False)):
        assert tracer.is_made_from(Thing(node=[Thing(op=op, name=name)]), written) is wanted


def test_only_the_nodes_that_an_output_needs_count_in_their_own_order():
    nodes = [Thing(name=name, input=inputs) for name, inputs in {"a": [], "b": [], "c": ["a:z:0"], "d": ["^c"]}.items()]
    assert [node.name for node in tracer._needed(nodes, ["d:0", "fed"])] == ["a", "c", "d"]


def test_a_twin_stands_for_its_plain_op_and_a_function_for_its_graph():
    made = tracer.Tracer("")
    made.op_def = {"MatMul": 1, "_FusedConv2D": 1}.get
    found = [made.before_onednn(op) for op in ("_MklMatMul", "_MklNativeFusedConv2D", "_MklSwish", "MatMul")]
    assert found[:2] == [("MatMul", "_MklMatMul"), ("_FusedConv2D", "_MklNativeFusedConv2D")]
    assert found[2:] == [("_MklSwish", None), ("MatMul", None)]
    made.made = {("step", "a"): (1, 2)}
    assert [made.lines_that_made("__inference_step_12", node) for node in "ab"] == [(1, 2), (None, None)]


def test_counts_add_up_under_the_calling_line_unless_an_op_has_its_own(tmp_path):
    made, op = tracer.Tracer(str(tmp_path / "out")), ExecutedOp("A", (), "", False, "graph", None, None)
    for _ in range(2):
        made.count({op: 2, op._replace(user=("a.py", 1)): 3}, (("a.py", 9), None))
    made.note_seed("Seeded", 1)
    made.note_seed("Free", 0)
    made.harmless(int)("x")
    made.save(is_whole=False)
    saved = json.loads((tmp_path / "out").read_text())
    assert [(one["user"], one["count"]) for one in saved["ran"]] == [(["a.py", 9], 4), (["a.py", 1], 6)]
    assert (saved["unseeded"], saved["whole"], saved["fault"][:10]) == (["Free"], False, "ValueError")
