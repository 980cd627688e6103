"""End to end on the installed TensorFlow, with no source tree."""

import inspect
import os
import subprocess
import sys

import pytest


def column(index, query):
    return [row[0] for row in index.sql(query).rows]


def test_the_summary_says_what_where_and_what_next(tf, wheel_build, run):
    db, built = wheel_build
    assert all(text in built.stdout for text in (tf.__version__, str(db), "tfindex build --download-source"))
    assert run("build", "--db", db).stdout.startswith("Up to date")


def test_matmul(wheel, run):
    shown = run("query", "MatMul").stdout
    expected = (
        "tf.linalg.matmul",
        "gen_math_ops.py",
        "BatchMatMulOp",
        "matmul_op_impl.h",
        "_MatMulGrad",
        "C++ sources not indexed",
    )
    assert [text for text in expected if text not in shown] == []
    assert len(shown.splitlines()) <= 50
    assert [
        wheel.query("MatMul", device=device, dtype="int32").support.supported is True for device in ("CPU", "GPU")
    ] == [True, False]


def test_the_registries_are_whole(tf, wheel):
    from tensorflow.python.framework import kernels, ops

    tf.function(lambda x: x + 1, jit_compile=True, autograph=False)(tf.constant(1.0))
    theirs = sorted(f"{kernel.op} {kernel.device_type}" for kernel in kernels.get_all_registered_kernels().kernel)
    assert sorted(column(wheel, "SELECT op || ' ' || device FROM kernels WHERE in_runtime")) == theirs
    # Each call under tf.custom_gradient, in any earlier test, registers one more.
    gradients = {op for op in ops._gradient_registry.list() if not op.startswith("CustomGradient-")}
    assert gradients <= set(column(wheel, "SELECT op FROM gradients"))


@pytest.mark.parametrize("namespace", ["tf.linalg", "tf.nn", "tf.image", "tf.keras.activations", "tf.compat.v1.train"])
def test_functions_are_where_python_says(tf, wheel, namespace):
    module = tf
    for part in namespace.split(".")[1:]:
        module = getattr(module, part)
    functions = {
        name: inspect.unwrap(f) for name, f in inspect.getmembers(module, inspect.isfunction) if name[0] != "_"
    }
    assert functions
    for name, function in functions.items():
        location, code = wheel.query(f"{namespace}.{name}").definition.location, function.__code__
        assert os.path.samefile(location.full_path, code.co_filename), name
        assert 0 <= location.line - code.co_firstlineno < 30, name


@pytest.mark.parametrize(
    ("name", "op"),
    [
        ("tf.nn.conv2d_transpose", "Conv2DBackpropInput"),
        ("keras.layers.Conv2D", "Conv2D"),
        ("tf.keras.layers.Dense", "MatMul"),
        ("tf.Tensor.__matmul__", "MatMul"),
        ("tf.add", "AddV2"),
        ("Dataset.batch", "BatchDatasetV2"),
        ("tf.inv", "Reciprocal"),
        ("tf.random_normal", "RandomStandardNormal"),
    ],
)
def test_the_working_op(wheel, name, op):
    assert wheel.query(name).op.name == op


@pytest.mark.parametrize(
    ("name", "device", "dtype", "supported", "op"),
    [
        ("tf.abs", "CPU", "complex64", True, "ComplexAbs"),
        ("tf.add", "CPU", "string", True, "Add"),
        ("tf.linalg.cholesky", "CPU", "half", False, "Cholesky"),
        ("tf.quantization.dequantize", None, "quint8", True, "Dequantize"),
        ("tf.strings.to_number", "CPU", "string", True, "StringToNumber"),
        ("MatMul", "TPU", None, None, "MatMul"),
    ],
)
def test_a_verdict_considers_the_ops_that_a_function_may_choose(wheel, name, device, dtype, supported, op):
    answer = wheel.query(name, device=device, dtype=dtype)
    assert (answer.support.supported, answer.op.name) == (supported, op)


def test_a_users_function_leads_to_their_op(wheel):
    assert wheel.query("halved").op.name == "Halve"


def test_custom_ops_use_the_wheels_macros(wheel):
    op = wheel.query("Halve").op
    (group,) = op.kernels
    assert {"float32", "int64", "bfloat16"} <= set(group.dtypes)
    assert (group.method.location.path, group.method.location.line, op.gradients[0].function) == (
        "ops/halve.cc",
        6,
        "_halve_grad",
    )


def test_a_build_with_no_gpu_is_not_read_as_having_no_gpu_kernels(wheel):
    wheel._reader.devices = ["CPU"]
    assert wheel.query("DecodePng").op.absent["GPU"].startswith("unknown")
    assert wheel.query("MatMul", device="GPU", dtype="int32").support.supported is None


def test_real_errors(tf, wheel):
    with pytest.raises(tf.errors.InvalidArgumentError) as raised:
        tf.reshape(tf.ones([2, 3]), [-1, -1])
    answer = wheel.explain(raised.exconly())
    assert answer.ops[0].name == "Reshape"
    with pytest.raises(tf.errors.InvalidArgumentError) as raised:
        tf.gather([1.0], [5])
    answer = wheel.explain(raised.exconly())
    assert (answer.sites[0].path, answer.ops[0].name) == ("tensorflow/core/kernels/gather_op.cc", "GatherV2")
    with pytest.raises(ValueError, match="ndim") as raised:
        tf.keras.layers.LSTM(2)(tf.ones([2, 3]))
    assert wheel.explain(raised.exconly()).sites[0].path == "keras/src/layers/input_spec.py"


@pytest.mark.slow
def test_reading_imports_nothing_heavy(wheel, tmp_path):
    (tmp_path / "g.pbtxt").write_text('node { op: "NoOp" }')
    script = f"""
import sys, tfindex, tfindex.faces.cli.app
with tfindex.open_index() as i:
    i.query("MatMul"), i.query("Matmol"), i.doc("Relu"), i.source("tf.add"), i.callers("Relu")
    i.search("a"), i.grep("a")
    i.list("tf.nn"), i.explain("x"), i.header([{str(tmp_path / "g.pbtxt")!r}]), i.sql("SELECT 1"), i.info(), i.diff(i)
print(sorted({{"tensorflow", "sqlalchemy", "alembic", "tree_sitter"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
