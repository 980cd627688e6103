"""No guess passes for a fact: on the installed wheel, against really running it."""

import contextlib

import pytest


def runs(call):
    with contextlib.suppress(Exception):
        call()
        return True
    return False


@pytest.mark.parametrize(
    ("name", "dtype", "arguments"),
    [
        ("tf.divide", "int32", 2),
        ("tf.nn.leaky_relu", "int32", 1),
        ("tf.math.real", "float32", 1),
        ("tf.linalg.pinv", "int32", 1),
        ("tf.matmul", "uint8", 2),
    ],
)
def test_a_function_that_converts_its_argument_gets_no_wrong_verdict(tf, wheel, name, dtype, arguments):
    really = runs(lambda: eval(name)(*[tf.eye(2, dtype=dtype)] * arguments))
    support = wheel.query(name, device="CPU", dtype=dtype).support
    assert support.supported is really or (support.certainty == "unknown" and "`tfindex trace`" in support.reason)


@pytest.mark.parametrize("dtype", ["float32", "int32"])
@pytest.mark.parametrize("name", ["tf.linalg.cholesky", "tf.math.sqrt", "tf.nn.softplus"])
def test_a_thin_function_is_decided(tf, wheel, name, dtype):
    really = runs(lambda: eval(name)(tf.eye(2, dtype=dtype)))
    assert wheel.query(name, device="CPU", dtype=dtype).support.supported is really


def test_a_keras_export_is_judged_by_what_its_signatures_run(tf, wheel, tmp_path):
    tf.keras.Sequential([tf.keras.Input((3,)), tf.keras.layers.Dense(2)]).export(tmp_path, verbose=False)
    loaded = tf.saved_model.load(tmp_path)
    assert loaded.serve(tf.ones([1, 3])).shape == (1, 2)
    assert [wheel.model(tmp_path, device=device).outcome != "fails" for device in ("CPU", "GPU", "XLA")] == [True] * 3
    assert {need.op: need.part for need in wheel.model(tmp_path).ops}["SaveV2"] == "saver"


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(("function", "dtype"), [("cholesky", "float16"), ("det", "float32")])
def test_a_compiled_function_needs_xlas_kernels(tf, wheel, tmp_path, function, dtype, compiled):
    module, spec = tf.Module(), [tf.TensorSpec([2, 2], dtype)]
    module.f = tf.function(getattr(tf.linalg, function), input_signature=spec, jit_compile=compiled)
    tf.saved_model.save(module, tmp_path, signatures=module.f)
    really = runs(lambda: tf.saved_model.load(tmp_path).f(tf.eye(2, dtype=dtype)))
    assert wheel.model(tmp_path).outcome == ("runs" if really else "fails")


def test_an_op_with_only_a_cpu_kernel_falls_back(tf, wheel, tmp_path):
    graph = tf.function(tf.strings.lower).get_concrete_function(tf.TensorSpec([], tf.string)).graph
    needs = wheel.model(tf.io.write_graph(graph, str(tmp_path), "g.pb", as_text=False), device="GPU")
    has_gpu = wheel.query("MatMul", device="GPU").support.supported
    assert {need.op: need.outcome for need in needs.ops}["StringLower"] == ("falls_back" if has_gpu else "unknown")


def test_what_calls_itself_deprecated_is_marked(wheel):
    query = "SELECT name FROM api_names JOIN docstrings USING (symbol_id) WHERE summary GLOB 'DEPRECATED*'"
    assert list(wheel.sql(query + " AND canonical AND NOT deprecated").rows) == []
    assert "not supported in Keras 3" in wheel.query("keras.optimizers.legacy.Adam").definition.unusable


def test_an_exact_name_or_path_wins(wheel):
    paths = [
        path for (path,) in wheel.sql("SELECT path FROM files WHERE path GLOB '*/__init__.py' OR rowid % 20 = 0").rows
    ]
    assert [path for path in paths if wheel.query(path).definition.location.path != path] == []
    assert wheel.query("Device").definition.name.endswith("Device")
    assert wheel.query("tensorflow::functor").definition.kind == "namespace"


def test_an_error_with_no_frame_of_tensorflows_is_not_its_own(wheel):
    paste = (
        'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\nValueError: slice step cannot be zero'
    )
    assert wheel.explain(paste).sites == []


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("keras.layers.LSTM", "LSTMCell.call"),
        ("keras.optimizers.Adam", "Adam.update_step"),
        ("keras.layers.Conv2DTranspose", "Conv2DTranspose.call"),
        ("keras.Model.fit", "train_step"),
        ("keras.Model.fit", "GradientTape.gradient"),
        ("keras.layers.Dropout", "dropout"),
        ("keras.layers.MultiHeadAttention", "_compute_attention"),
        ("keras.losses.binary_crossentropy", "backend.tensorflow."),
        ("tf.GradientTape.gradient", "TFE_Py_TapeGradient"),
    ],
)
def test_a_composite_shows_where_its_work_is_done(wheel, run, name, wanted):
    answer = wheel.query(name)
    assert (any(wanted in call.name for call in answer.work), answer.op) == (True, None)
    assert [call.name for call in answer.work if not wheel.query(call.name).found] == []
    assert len(run("query", name).stdout.splitlines()) <= 50


@pytest.mark.parametrize(
    ("name", "op"),
    [
        ("tf.sort", "TopKV2"),
        ("tf.signal.irfft", "IRFFT"),
        ("tf.pad", "Pad"),
        ("tf.data.Dataset.shuffle", "ShuffleDatasetV3"),
        ("+", "AddV2"),
        ("@", "MatMul"),
        ("x[1:3]", "StridedSlice"),
    ],
)
def test_the_op_that_does_the_work(wheel, name, op):
    assert wheel.query(name).ops_run[0].op == op


def test_no_invented_chains(wheel):
    assert "SaveDataset" not in [run.op for run in wheel.query("keras.utils.save_img", all=True).ops_run]
    assert "StridedSlice" not in wheel.query("Relu").op.gradients[0].ops + wheel.query("Tanh").op.gradients[0].ops
    assert any("ApplyAdam" in run.op for run in wheel.query("tf.train.AdamOptimizer").ops_run[:2])


def test_an_inherited_method_is_not_named_after_a_sibling(wheel):
    assert [call.name for call in wheel.query("keras.losses.Huber").work if "CTC" in call.name] == []
    assert wheel.query("LossFunctionWrapper.call").definition.name.endswith("LossFunctionWrapper.call")
    assert [call.name for call in wheel.query("keras.Model.fit").work if "LossScale" in call.name] == []
    assert wheel.query("%").family.derived == []
