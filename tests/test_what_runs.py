"""What tfindex says runs, against the installed TensorFlow as it runs, with oneDNN on and off."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from samples import code

from tfindex.making.link.python.ops.observed import observed_ops, observed_release

CALLS = {
    "tf.matmul": "m, m",
    "tf.nn.softmax": "m",  # The eager table lacks it, and it is replaced all the same.
    "tf.nn.relu": "m",  # The layout table has it, and it is not.
    "tf.transpose": "m",
    "tf.nn.conv2d": "i, i, 1, 'SAME'",
    "tf.nn.max_pool2d": "i, 1, 1, 'SAME'",
}
DTYPES = ("float32", "float64", "float16", "bfloat16")
CALLING = f"""
    import os, tensorflow as tf
    for dtype in {DTYPES}:
        m, i = tf.ones([2, 2], dtype), tf.ones([1, 1, 1, 1], dtype)
        for name, arguments in {CALLS}.items():
            os.write(2, f"\\nCALL {{name}} {{dtype}}\\n".encode())
            eval(f"{{name}}({{arguments}})")
        os.write(2, b"\\nCALL none none\\n")
    """
FUSING = """
    import tensorflow as tf; from tensorflow.python.eager import context
    tf.config.threading.set_intra_op_parallelism_threads(1)  # It raises if the tracer has started the devices.
    image, kernel, bias = tf.ones([1, 4, 4, 2]), tf.Variable(tf.ones([1, 1, 2, 2])), tf.Variable([1.0, 2.0])

    @tf.function
    def layer(x):
        y = tf.nn.conv2d(x, kernel, 1, "SAME")
        return tf.nn.relu(tf.nn.bias_add(y, bias))

    tf.function(lambda x: layer(x) * tf.exp(2.0))(image)
    tf.nn.max_pool2d(image, 1, 1, "SAME")
    tf.nn.max_pool2d(image, 2, 1, [[0, 0], [1, 1], [1, 1], [0, 0]])
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        fed = tf.compat.v1.placeholder("float32", [2, 2])
        session.run(tf.nn.bias_add(tf.matmul(fed, fed), fed[0]), {fed: [[1, 2], [3, 4]]})
    tf.summary.trace_on(graph=True)
    tf.function(tf.sin)(image)
    print("graphs:", len(context.export_run_metadata().function_graphs))
    """


@pytest.fixture(params=["1", "0"])
def setting(request, monkeypatch):
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", request.param)
    return request.param


def kernels_made(script, environment):
    logging = {"TF_CPP_VMODULE": "op_kernel=1", "TF_CPP_MIN_LOG_LEVEL": "0"}
    ran = subprocess.run([sys.executable, "-c", script], env=environment | logging, capture_output=True, check=True)
    made = {}
    for part in ran.stderr.decode().split("\nCALL ")[1:]:
        made[tuple(part.split()[:2])] = re.findall(r"Instantiating kernel for node: .*? = (\w+)\[", part)
    return made


def wrongly_named(index, made):
    wrong = []
    for name in CALLS:
        for dtype in DTYPES:
            op = index.query(name, device="CPU", dtype=dtype).op
            if (op.kernels[0].runs_as or op.name) not in made[name, dtype] or op.kernels[0].certainty != "known":
                wrong.append((name, dtype, op.kernels[0].runs_as, made[name, dtype]))
    return wrong


@pytest.mark.slow
def test_the_first_kernel_is_the_one_that_runs(wheel, setting):
    assert wrongly_named(wheel, kernels_made(code(CALLING).decode(), os.environ)) == []


@pytest.mark.slow
def test_and_so_it_is_by_default(wheel, monkeypatch):
    monkeypatch.delenv("TF_ENABLE_ONEDNN_OPTS")
    assert wrongly_named(wheel, kernels_made(code(CALLING).decode(), os.environ)) == []


@pytest.mark.slow
def test_trace_lists_what_ran_under_the_line_that_made_it(wheel, setting, tmp_path):
    (script := tmp_path / "s.py").write_bytes(code(FUSING))
    command = [sys.executable, "-m", "tfindex", "trace", "--json", script]
    ended = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    ops = [op for op in json.loads(ended.stdout)["ops"] if not op["is_plumbing"] and op["op"] != "StridedSlice"]
    has_onednn = setting == "1" and bool(list(wheel.sql("SELECT 1 FROM op_rewrites WHERE op = 'MaxPool'").rows))
    assert [
        (op["op"], int(op["user_line"].rpartition(":")[2]), op["made_from"], bool(op["runs_as"])) for op in ops
    ] == [
        ("_FusedConv2D", 7, ["Conv2D", "BiasAdd", "Relu"], has_onednn),
        ("Mul", 10, [], False),  # Exp is folded.
        ("MaxPool", 11, [], has_onednn),
        ("MaxPool", 12, [], False),  # oneDNN leaves explicit padding alone.
        ("_FusedMatMul", 15, ["MatMul", "BiasAdd"], has_onednn),
        ("Sin", 17, [], False),
    ]
    assert ops[0]["class_name"].startswith("MklFusedConvOp" if has_onednn else "FusedConv2DOp")
    assert "graphs: 1" in ended.stderr  # The script's own collection is left to it.


def traced(tmp_path, script):
    (path := tmp_path / "s.py").write_bytes(code(script))
    command = [sys.executable, "-m", "tfindex", "trace", "--json", path]
    ended = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=300)
    return json.loads(ended.stdout), ended.stderr


@pytest.mark.slow
def test_an_asynchronous_script_neither_hangs_nor_loses_its_errors(wheel, tmp_path):
    script = """
        import tensorflow as tf
        tf.config.experimental.set_synchronous_execution(False)
        print("got", tf.py_function(lambda x: x + 1, [tf.ones([])], tf.float32).numpy())
        try:
            tf.linalg.inv(tf.zeros([2, 2])).numpy()
        except tf.errors.InvalidArgumentError:
            print("raised")
        """
    assert {"got 2.0", "raised"} <= set(traced(tmp_path, script)[1].splitlines())


@pytest.mark.slow
def test_another_thread_takes_no_functions_graph(wheel, tmp_path):
    script = """
        import threading, tensorflow as tf
        x, done = tf.ones([2, 2]), threading.Event()
        def keep_busy():
            while not done.is_set():
                x + x
        threading.Thread(target=keep_busy, daemon=True).start()
        for _ in range(8):
            tf.function(lambda x, b: tf.nn.bias_add(x @ x, b))(x, x[0])
        done.set()
        """
    counts = {op["op"]: op["count"] for op in traced(tmp_path, script)[0]["ops"]}
    assert (counts["_FusedMatMul"], "BiasAdd" in counts) == (8, False)


def test_a_layer_lists_what_it_was_seen_to_run(wheel, run):
    answer = wheel.query("tf.keras.layers.LSTM")
    assert {run.op for run in answer.ops_run} == set(observed_ops()["tf.keras.layers.LSTM"].usual)
    assert all(run.observed for run in answer.ops_run)
    assert f"seen in a run on Keras {observed_release()}" in " ".join(
        run("query", "tf.keras.layers.LSTM").stdout.split()
    )
    assert "with training=True" in " ".join(run("query", "tf.keras.layers.Dropout").stdout.split())
    assert wheel.query("tf.keras.Model.fit").observed_on is None


@pytest.mark.slow
def test_the_table_of_keras_is_what_its_script_writes(wheel, tmp_path):
    if not observed_release().startswith(f"{wheel.info().keras_version} "):
        pytest.skip(f"the table is of Keras {observed_release()}")
    root = Path(__file__).parents[1]
    subprocess.run([sys.executable, root / "scripts/observe_keras.py", tmp_path / "ops.txt"], check=True)
    fresh, shipped = (
        set(path.read_text().splitlines())
        for path in (tmp_path / "ops.txt", root / "tfindex/making/link/python/ops/keras_ops.txt")
    )
    # A few rows depend on TensorFlow too: `tf.nn.moments` has other ops in 2.22 than in 2.21.
    allowed = 0 if observed_release().endswith(f" {wheel.info().tensorflow_version}") else 10
    assert len(shipped - fresh) <= allowed, shipped - fresh


@pytest.mark.parametrize(
    ("name", "dtype", "runs", "certainty"),
    [
        ("tf.nn.batch_normalization", "float16", True, "likely"),
        ("tf.raw_ops.BatchCholesky", "float32", False, "known"),
        ("tf.io.decode_png", "uint16", True, "known"),
        ("tf.raw_ops.All", "bool", True, "known"),
        ("tf.raw_ops.All", "int32", False, "known"),
        ("tf.raw_ops.ParallelConcat", "float32", False, "known"),
    ],
)
def test_verdicts(wheel, name, dtype, runs, certainty):
    support = wheel.query(name, device="CPU", dtype=dtype).support
    assert (support.supported, support.certainty) == (runs, certainty)


def test_with_no_sources_a_header_is_not_blamed_for_what_onednn_raised(wheel, with_onednn, monkeypatch):
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "1")
    message = "Matrix size-incompatible: In[0]: [2,3], In[1]: [4,5]"
    eager = f"InvalidArgumentError: {{{{function_node __wrapped___MklMatMul_device_/CPU:0}}}} {message} [Op:MatMul]"
    sites = wheel.explain(eager).sites
    assert sites[0].path == "tensorflow/core/kernels/mkl/mkl_matmul_op.cc"
    assert [site.path for site in sites if site.path.endswith("matmul_op_impl.h")] == []
    in_a_graph = wheel.explain(f"InvalidArgumentError: {message}\n [[{{{{node MatMul}}}}]]")
    assert [site.certain for site in in_a_graph.sites[:1]] == [False]
