"""On the installed wheel with a whole source tree. They run when TFINDEX_TEST_SOURCE names one."""

import importlib
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from samples import advice_of, code

from tfindex.asking.query.commands.kernel_path import EAGER_STACK
from tfindex.making.link.cpp.atlas.tables import read_atlas


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "MatMul",
            "math_ops.py gen_math_ops.py ops/math_ops.cc BatchMatMulOp matmul_op_impl.h matmul_op_real.cc _MatMulGrad",
        ),
        ("Conv2D", "nn_ops.cc Conv2DOp conv_ops_impl.h conv_ops_bfloat16.cc _Conv2DGrad Conv2DBackpropFilter"),
        ("Relu", "ReluOp Operate relu_op_gpu.cu.cc _ReluGrad"),
        ("AddV2", "cwise_op_add_1.cc (add) cwise_op_gpu_add.cu.cc"),
        ("Cholesky", "ComputeMatrix cholesky_op.cc"),
        ("RangeDataset", "MakeDataset"),
        ("ScalarSummary", "c/kernels/summary_op.cc"),
    ],
)
def test_chains(full, run, name, expected):
    shown = run("query", name).stdout.replace("\\", "/")
    assert [text for text in expected.split() if text not in shown] == []


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("MatMul --device CPU --dtype float32", "mkl_matmul_op.cc oneDNN _FusedMatMul FULLY_CONNECTED"),
        ("tf.nn.conv2d", "MklConvOp::Compute Conv2DOp::Compute cuDNN _FusedConv2D CONV_2D"),
        ("_FusedConv2D", "BiasAdd remapper.cc"),
        ("GatherNd", "GATHER_ND legalize_patterns.td"),
        ("Roll", "lowered CONCATENATION"),
        ("Cholesky", "Flex cuSOLVER"),
        ("RSQRT", "int16 Rsqrt"),
        ("GATHER_ND", "float32 GatherNd"),
        ("StatelessWhile", "WHILE"),
        ("tf.nn.softmax_cross_entropy_with_logits", "another"),
        ("DecodeJpeg", "libjpeg"),
        ("DenseBincount", "determinism raises bincount_op.cc"),
        ("Where --device CPU --dtype float16", "No: where_op.cc"),
    ],
)
def test_what_lies_beneath(full, run, monkeypatch, words, expected):
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "1")
    shown = run("query", *words.split()).stdout
    assert [text for text in expected.split() if text not in shown] == []


def test_a_call_path_ends_at_the_kernel_that_runs(full, monkeypatch):
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "1")
    assert full.callees("tf.matmul", to="Compute").to.name.endswith("MklMatMulOp::Compute")
    assert "oneDNN is on here" in full.callees("tf.matmul", to="BaseBatchMatMulOp::Compute").notes[0]


@pytest.mark.parametrize("setting", ["1", "0"])
def test_every_op_fits_one_screen(full, run, monkeypatch, setting):
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", setting)
    names = [name for (name,) in full.sql("SELECT name FROM ops WHERE in_runtime").rows]
    assert [name for name in names if len(run("query", name).stdout.splitlines()) > 50] == []


@pytest.mark.parametrize(
    "query",
    [
        "SELECT avg(path NOT NULL) FROM ops WHERE in_runtime",
        "SELECT avg(path NOT NULL) FROM kernels WHERE in_runtime",
        "SELECT avg(method_path NOT NULL) FROM kernels WHERE in_runtime AND path NOT NULL",
    ],
)
def test_nearly_everything_is_located(full, query):
    assert next(full.sql(query).rows)[0] > 0.98  # The wheel may be a release ahead of the tree.


@pytest.mark.parametrize(
    ("text", "file"),
    [
        ("Incompatible shapes: [2,3] vs. [4,5] [Op:AddV2]", "cwise_ops_common.cc"),
        ("indices[0] = 7 is not in [0, 5) [Op:ResourceGather]", "resource_variable_ops.cc"),
        (
            "OP_REQUIRES failed at save_restore_v2_ops.cc:1 : Not found: Key w not found in checkpoint",
            "tensor_bundle.cc",
        ),
        (
            "Dimensions must be equal, but are 3 and 4 for 'm' (op: 'MatMul') with input shapes: [2,3], [4,5].",
            "shape_inference.cc",
        ),
    ],
)
def test_errors(full, text, file):
    assert full.explain(text).sites[0].path.endswith("/" + file)


@pytest.mark.parametrize(
    ("name", "device", "wanted", "unwanted"),
    [("AssignSubVariableOp", "CPU", "SUB", "ADD"), ("Conv2D", "GPU", "GPUDevice", "bfloat16")],
)
def test_the_functor_is_the_specialisation_that_is_used(full, name, device, wanted, unwanted):
    functor = full.query(name, device=device, dtype="float32").op.kernels[0].functor
    head = full.source(str(functor.location)).snippets[0].code.partition("{")[0]
    assert (wanted in head, unwanted in head) == (True, False)


def test_references(full):
    assert len(full.callers("OpKernelContext::allocate_output").callers) > 800
    assert len(full.refs("OpKernel::IsExpensive").overrides) >= 44
    assert full.query("pywrap_tfe.TFE_Py_Execute").runs.location.path.endswith("tfe_wrapper.cc")
    assert any(caller.location.path.endswith(".py") for caller in full.callers("TFE_Py_TapeGradient").callers)
    assert full.query("tf.Tensor.numpy").found


def test_kernels_that_check_their_inputs_are_not_listed_as_unchecked(full):
    page = (Path(__file__).parents[1] / "docs/sql.md").read_text(encoding="utf-8")
    query = page.partition("no input check")[2].split("```")[1].removeprefix("sql")
    assert {row[0] for row in full.sql(query).rows}.isdisjoint({"ResizeBilinear", "Unbatch", "_MklMatMul"})


def test_every_registered_lite_op_is_located(full):
    names = [name for (name,) in full.sql("SELECT name FROM lite_ops WHERE builtin AND max_version").rows]
    assert len(names) > 150
    assert [name for name in names if not full.query(f"tfl.{name}").lite_op.registration] == []
    assert "lite_op" in [other.kind for other in full.query("LSTM").alternatives]
    assert full.query("FULLY_CONNECTED").lite_op.eval.location.path.endswith("kernels/fully_connected.cc")
    assert (full.query("Erf").op.flex, full.query("XlaSort").op.flex) == (True, False)


def test_a_logged_failure_names_its_op_though_it_has_advice(full):
    answer = full.explain(
        "W0000 00:00:1.5 7 op_kernel.cc:1858] OP_REQUIRES failed at example_parsing_ops.cc:98 : INVALID_ARGUMENT: "
        "Feature: age (data type: int64) is required but could not be found."
    )
    assert advice_of(answer)
    assert "ParseExampleV2" in [op.name for op in answer.ops]


def test_a_test_belongs_to_the_op_that_its_function_runs(full):
    query = "SELECT op, name FROM op_files WHERE path GLOB '*/partitioned_variables_test.py' AND op GLOB 'Concat*'"
    assert [(op, name[:4]) for op, name in full.sql(query).rows] == [("ConcatV2", "test")]


def test_what_becomes_of_a_saved_model(full, run, monkeypatch, tmp_path):
    saving = """
        import sys, tensorflow as tf
        module = tf.Module()
        module.kernel, module.bias = tf.Variable(tf.ones([1, 1, 2, 2])), tf.Variable([1.0, 2.0])
        @tf.function(input_signature=[tf.TensorSpec([1, 2, 2, 2])])
        def serve(x):
            y = tf.nn.max_pool2d(tf.nn.bias_add(tf.nn.conv2d(x, module.kernel, 1, "SAME"), module.bias), 1, 1, "SAME")
            return tf.linalg.cholesky(y) + tf.random.uniform([], seed=1) + tf.random.normal([])
        tf.saved_model.save(module, sys.argv[1], signatures=serve)
        """
    subprocess.run([sys.executable, "-c", code(saving).decode(), tmp_path], check=True, capture_output=True)
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "1")
    answer = full.model(tmp_path, device="CPU")
    assert {need.op: need.runs_as for need in answer.ops}["MaxPool"] == "_MklNativeMaxPool"
    assert ["_FusedConv2D"] in [rule.becomes for rule in answer.may_add]
    assert [(one.op, one.device) for one in answer.refusing] == [("RandomStandardNormal", "CPU")]
    assert answer.no_builtin == ["Cholesky"]
    assert "_FusedConv2D" in run("header", "--graphs", tmp_path).stderr


def test_the_shipped_atlas_is_what_its_script_draws_from_its_release(full, monkeypatch, tmp_path):
    info, shipped = full.info(), read_atlas()
    if not info.tensorflow_version == info.source_version == f"{shipped.release}.0":
        pytest.skip("the atlas is of another release")
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "scripts/atlas")
    with closing(sqlite3.connect(full.path)) as connection:
        connection.row_factory = sqlite3.Row
        drawn = importlib.import_module("drawing").draw(connection)
    importlib.import_module("writing").write_atlas(drawn._replace(moves=shipped.moves), tmp_path)
    assert [name for name, rows in read_atlas(tmp_path)._asdict().items() if rows != getattr(shipped, name)] == []


def test_nearly_every_op_has_the_target_that_compiles_its_kernel(full):
    lacking = full.sql(
        "SELECT DISTINCT op FROM kernels WHERE path GLOB 'tensorflow/core/kernels/*' AND op IN (SELECT name FROM ops) "
        "AND op NOT IN (SELECT op FROM op_files WHERE role = 'build' AND path GLOB 'tensorflow/core/kernels/*')"
    )
    assert len(list(lacking.rows)) < 10
    assert next(one.name for one in full.refs("MatMul").files if one.role == "build").endswith("core/kernels:matmul_op")


def test_a_chain_keeps_to_the_stack_of_an_eager_op(full):
    chain = full.callees("tf.add", to="Compute").chain
    names = [hop.symbol.name for hop in chain]
    assert names[1] == "tf.raw_ops.AddV2"
    assert [name for name in names if name in EAGER_STACK] == list(EAGER_STACK)
    assert "indirect" not in [hop.how for hop in chain]
    assert not full.callees("tf.add", to="CholeskyOp::ComputeMatrix").found
    assert not full.callees("tf.add", to="AsyncOpKernel::ComputeAsync").found
