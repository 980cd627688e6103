"""How made-up graphs, Lite operators and Keras files are read and judged."""

import json
import zipfile
from collections import Counter

import pytest
from rows_by_hand import HandIndex

from tfindex import TfindexError
from tfindex.asking.query.model import keras_files
from tfindex.asking.query.model.choice import Chooser, KernelRequest, device_in
from tfindex.asking.query.model.flatbuffer import End, Operator
from tfindex.asking.query.model.graphs import GraphReader
from tfindex.asking.query.model.header import header
from tfindex.asking.query.model.lite import lite_needs
from tfindex.asking.query.model.needs import _device, worst_outcome
from tfindex.asking.query.model.optimiser import _is_enough, ops_it_may_add
from tfindex.asking.query.model.parts import GraphNode, GraphPart
from tfindex.asking.query.model.ports import lite_ports


def test_a_lite_op_runs_up_to_its_highest_version():
    index = HandIndex(_lite_types="FLOAT32 INT8")
    index.add("lite_ops", name="ADD", code=0, builtin=1, min_version=1, max_version=3)
    index.add("lite_ops", name="CALL", code=1, builtin=1)
    index.add("lite_ops", name="Mfcc", builtin=0, max_version=1)
    asked = [(0, None, 3), (0, None, 4), (1, None, 1), (9, None, 1), (32, "Mfcc", 1), (32, "ADD", 1)]
    operators = Counter({Operator(*one, frozenset({0}), None): 2 for one in asked})
    operators[Operator(0, None, 3, frozenset({1, 2}), None)] = 5
    needs = lite_needs(index, operators, "m.tflite")
    assert [(one.op, one.kind, one.status, one.outcome, one.reason) for one in needs] == [
        ("ADD", "builtin", "ok", "runs", None),
        ("ADD", "builtin", "too_new", "fails", "too new: TensorFlow 2.20.0 takes up to version 3"),
        ("CALL", "builtin", "unknown", "unknown", None),
        ("builtin 9", "builtin", "unknown_op", "fails", "an op that is newer than TensorFlow 2.20.0"),
        ("Mfcc", "custom", "ok", "runs", "a custom op that ships with Lite"),
        ("ADD", "custom", "unknown", "unknown", "a custom op: the app must register its kernel"),
    ]
    assert (needs[0].nodes, needs[0].version, needs[0].types) == (7, 3, ["float32", "int8", "type 2"])
    (port,) = lite_ports(index, "m", [End("input", "x", 1, [-1, 0, 3])])
    assert (port.dtype, port.shape) == ("int8", [None, 0, 3])
    needs[4].outcome, needs[3].part = "falls_back", "saver"
    assert [worst_outcome(some) for some in (needs, needs[2:], needs[3:5], needs[:1])] == [
        "fails",
        "unknown",
        "falls_back",
        "runs",
    ]


@pytest.mark.parametrize(
    ("op", "device", "attrs", "chosen", "outcome", "reason"),
    [
        ("Mix", "CPU", "T=int8 U=bool", 1, "runs", None),
        ("Mix", "CPU", "T= U=", 2, "runs", None),
        ("Mix", "GPU", "T=int8 U=bool", 0, "falls_back", "no GPU kernel for T=int8; it takes float32"),
        ("Mix", "GPU", "T=int64 U=bool", 0, "fails", "no GPU kernel for T=int64; it takes float32"),
        ("Mix", "CPU", "T=int8 U=string", 0, "fails", "no CPU kernel for T=int8, U=string together"),
        ("Mix", "CPU", "T=int8", 0, "fails", "the node lacks the attr U"),
        ("Mix", "XLA", "T=int8 U=bool", 0, "fails", "no XLA kernel"),
        ("Switch", "XLA", "", 0, "runs", "XLA rewrites it and needs no kernel"),
        ("Const", "XLA", "dtype=string", 0, "runs", "XLA rewrites it and needs no kernel"),
        ("PartitionedCall", "XLA", "", 0, "runs", "XLA compiles the function in its place"),
        ("Switch", "CPU", "", 0, "fails", "no CPU kernel"),
    ],
)
def test_what_becomes_of_a_node(op, device, attrs, chosen, outcome, reason):
    index = HandIndex()
    index.op(op)
    index.kernel("Mix", "CPU", "int8", {"U": ["bool"]})
    index.kernel("Mix", "CPU", "float32", {"U": ["string"]})
    index.kernel("Mix", "GPU")
    (chooser := Chooser(index, {})).choose_by_types(op, device, {})
    given = tuple((name, tuple(value.split())) for name, value in (one.split("=") for one in attrs.split()))
    choice = chooser.choose(KernelRequest(op, device, None, given))
    assert (len(choice.kernels), choice.outcome, choice.reason) == (chosen, outcome, reason)


def test_the_saver_stays_on_the_cpu_and_compiled_nodes_go_to_xla():
    placements = "", "/job:a/task:0", "/job:a/device:GPU:1", "gpu:*"
    assert list(map(device_in, placements)) == ["CPU", "CPU", "GPU", "GPU"]
    parts = {"part": GraphPart.SAVER}, {"outside": True}, {"compiled": True}
    nodes = [GraphNode(None, GraphPart.MODEL)._replace(**one) for one in parts]
    assert [_device(node, "GPU") for node in nodes] == ["CPU", "GPU", "XLA_GPU_JIT"]
    assert [_device(node, "XLA") for node in nodes] == ["CPU", "CPU", "XLA"]


def test_a_fusion_needs_its_joining_op_or_most_of_a_large_pattern():
    for becomes, members, enough, too_few in (
        ("_FusedMix", "Mix BiasAdd Add Relu", "Mix AddV2", "Mix Relu"),
        ("_FusedMix", "Mix Relu", "Mix Relu", "Relu"),
        ("_X", "A B C", "A B C", "A B"),
        ("_X", "A B C D", "A B C", "A B"),
        ("_X", "A B C D E F", "A B C D E", "A B C D"),
    ):
        assert [_is_enough(becomes, members.split(), one.split()) for one in (enough, too_few)] == [True, False]
    index = HandIndex()
    index.rewrite("Relu", "_FusedMix", "remapper", neighbours="Mix")
    index.rewrite("Mix", "_FusedMix", "remapper", neighbours="Relu")
    index.rewrite("_FusedMix", "_MklFusedMix")
    added = [(one.ops, one.becomes, one.needs_onednn) for one in ops_it_may_add(index, {"Mix", "Relu"})]
    assert added == [(["Mix", "Relu"], ["_FusedMix"], False), (["_FusedMix"], ["_MklFusedMix"], True)]
    assert ops_it_may_add(index, {"Mix"}) == []


def test_a_header_counts_its_ops_and_classes_apart(tmp_path):
    (listed := tmp_path / "ops.json").write_text(json.dumps([["SymbolicGradient", None], ["Add", "A?"]]))
    made = header(HandIndex(), [listed], "ops_list", "Mul:B<x, std::y>,NoOp:")
    assert made.pairs == [("Add", "A?"), ("Mul", "B<x, std::y>"), ("NoOp", None), ("SymbolicGradient", None)]
    assert 'kKernelClasses[] = {\n    "A\\077",\n    "B<x, std::y>",\n    nullptr}' in made.text
    for line in (
        "OP(op) (::ops_to_register::Among(op, ::ops_to_register::kOps, 4))",
        "OP_KERNEL(clz) (::ops_to_register::Among(clz, ::ops_to_register::kKernelClasses, 2))",
        "OP_GRADIENT true",
    ):
        assert f"#define SHOULD_REGISTER_{line}\n" in made.text
    assert "GRADIENT false" in header(HandIndex(), [], "ops_list", "").text
    assert "OP(op) true" in header(HandIndex(), [], "ops_list", "all").text
    with pytest.raises(TfindexError, match="not 'Add'"):
        header(HandIndex(), [], "ops_list", "Add")


def test_a_keras_file_gives_its_layers_and_whether_it_holds_code(tmp_path):
    dense = {"class_name": "Dense", "config": {"name": "d"}, "build_config": {"input_shape": [None, 3]}}
    first = {"class_name": "InputLayer", "config": {"batch_shape": [None, 2]}}
    config = {"class_name": "Model", "config": {"layers": [first, {"class_name": "Sequential", "config": [dense]}]}}
    with zipfile.ZipFile(path := tmp_path / "m.keras", "w") as archive:
        archive.writestr("config.json", json.dumps(config))
        archive.writestr("metadata.json", '{"keras_version": "3.1"}')
    file = keras_files.read_keras_file(path)
    model = keras_files.summary_of(file._replace(weights={"d": [[1]], "InputLayer": [[2]], "Sequential": [[3]]}))
    assert (model.class_name, model.keras_version, file.is_archive) == ("Model", "3.1", True)
    assert [(one.name, one.depth, one.input_shape, one.weights) for one in model.layers] == [
        ("InputLayer", 0, [None, 2], [[2]]),
        ("Sequential", 0, None, []),
        ("d", 1, [None, 3], []),
    ]
    assert not keras_files.holds_code(file)
    for layer in ({"module": "mine"}, *({"class_name": one} for one in ("Lambda", "function", "TorchModuleWrapper"))):
        assert keras_files.holds_code(file._replace(config={"layers": [layer]})), layer


GRAPH = """
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
           attr { key: "shape" value { shape { dim { size: -1 } dim { size: 3 } } } } }
    node { name: "before" op: "NoOp" }
    node { name: "y" op: "Neg" input: "x:0" input: "^before" attr { key: "T" value { type: DT_FLOAT } } }
    node { name: "loose" op: "Neg" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
    node { name: "file" op: "Const" attr { key: "dtype" value { type: DT_STRING } } }
    node { name: "save_1/all" op: "NoOp" input: "file" }
"""


def test_a_bare_graph_has_placeholders_for_inputs_and_loose_ends_for_outputs(wheel, tmp_path):
    (path := tmp_path / "g.pbtxt").write_text(GRAPH)
    answer = wheel.model(path)
    assert (answer.files, answer.nodes, answer.outcome) == ({str(path): "GraphDef"}, 6, "runs")
    assert [(one.op, one.nodes, one.part) for one in answer.ops if one.op[0] == "N"] == [
        ("Neg", 2, "model"),
        ("NoOp", 2, "model"),
    ]
    assert [(one.direction, one.name, one.dtype, one.shape, one.certain) for one in answer.ports] == [
        ("input", "x", "float32", [None, 3], True),
        ("output", "y", None, None, False),
        ("output", "loose", None, None, False),
    ]


def test_signatures_decide_which_nodes_are_the_model(wheel, tmp_path):
    (tmp_path / "saved_model.pbtxt").write_text(
        """meta_graphs { graph_def { GRAPH
          node { name: "call" op: "outer" input: "y" attr { key: "_XlaMustCompile" value { b: true } } }
          node { name: "init" op: "NoOp" }
          library { function { signature { name: "outer" } node_def { name: "on" op: "inner" } }
                    function { signature { name: "inner" } node_def { name: "deep" op: "Abs" } }
                    function { signature { name: "spare" } node_def { name: "never" op: "Abs" } } } }
          signature_def { key: "serve" value { outputs { key: "out" value { name: "call:0" } } } }
          signature_def { key: "__saved_model_init_op" value { outputs { key: "i" value { name: "init" } } } } }
        """.replace("GRAPH", GRAPH)
    )
    graph = GraphReader(wheel._reader).read(tmp_path)
    assert graph.kind == "SavedModel"
    assert {part.value: [one.node.name for one in graph.nodes if one.part == part] for part in GraphPart} == {
        "model": ["x", "before", "y", "deep"],
        "saver": ["file", "save_1/all", "init"],
        "unused": ["loose", "never"],
    }
    assert [one.node.name for one in graph.nodes if one.compiled] == ["deep"]
