import json
import random

import pytest

from tfindex import TfindexError
from tfindex.asking.query.names.spelling import plain_name


def where(location):
    return f"{location.path.rpartition('/')[2]}:{location.line}"


def test_the_chain_of_an_op(small):
    op = small.query("Blend").op
    assert (op.summary, op.category, where(op.location)) == ('Blends "a" into b.', "math", "math_ops.cc:1")
    assert [argument.description for argument in op.inputs] == ["The first ingredient.", "The second ingredient."]
    assert (op.python[0].name, where(op.python[0].location)) == ("tf.math.blend", "blend_ops.py:6")
    assert [(group.device, group.dtypes, group.class_name) for group in op.kernels] == [
        ("CPU", ["float16", "float32"], "BlendOp<CPUDevice, T>"),
        ("GPU", ["float32"], "BlendOp<GPUDevice, float>"),
        ("DEFAULT", ["int32"], "BlendOp<DEFAULTDevice, int32>"),
        ("XLA", ["float16", "float32"], "BlendOp"),
    ]
    cpu, gpu, _, xla = op.kernels
    assert (where(cpu.method.location), where(cpu.registered[0]), where(cpu.functor.location)) == (
        "blend_op.h:9",
        "blend_op.cc:6",
        "blend_op.h:4",
    )
    assert where(gpu.cuda) == "blend_op_gpu.cu.cc:2"
    assert xla.method.location.path == "tensorflow/compiler/tf2xla/kernels/blend_op.cc"
    assert op.unimplemented == ["uint8"]
    assert [(gradient.function, gradient.ops) for gradient in op.gradients] == [("_BlendGrad", ["Fold"])]


def test_a_generic_compute_leads_on_to_the_ops_own_logic_and_absence_is_said(small, run):
    (group,) = small.query("Fold").op.kernels
    assert (where(group.method.location), where(group.logic.location)) == ("types.h:4", "fold_op.cc:5")
    shown = run("query", "Fold").stdout
    assert all(text in shown for text in ("no GPU kernel", "no XLA kernel", "declared not differentiable"))
    assert "no gradient" in run("query", "Sift").stdout


def test_other_builds_kernels_and_checks_are_shown_only_with_all(small, run):
    assert "TENSORFLOW_USE_ROCM" not in run("query", "Blend").stdout
    shown = run("query", "Blend", "--all").stdout
    assert "!GOOGLE_CUDA && TENSORFLOW_USE_ROCM" in shown
    assert "a.size() == b.size()" in shown


@pytest.mark.parametrize(
    "typed",
    [
        *("tf.blend", "tensorflow.math.blend", "y = tf.blend(a, (b))", "TF.BLEND", "blend", "bLEND", "`tf.blend`"),
        *("from tensorflow.math import blend", "gen_blend_ops.blend", "tensorflow.python.ops.blend_ops.blend"),
        *("BlendOp", "::tensorflow::BlendOp<CPUDevice, float>::Compute", "_BlendGrad", "keras.layers.Blender"),
        *("tf.mix", "tf.compat.v1.blend", "Blender.work", "core\\kernels\\blend_op.h:10"),
    ],
)
def test_any_name_on_the_chain_leads_to_the_op(small, typed):
    assert small.query(typed).op.name == "Blend"


@pytest.mark.parametrize(
    ("typed", "place"),
    [
        ("tf.math.multiply", "blend_ops.py:25"),
        ("tf.keras.layers.Blender.call", "layers.py:4"),
        ("tf.Tensor.__neg__", "gen_blend_ops.py:11"),
        ("tf.Tensor.shape", "tensor.py:5"),
        ("tf.Tensor.LIMIT", "tensor.py:2"),
        ("C:\\env\\site-packages\\tensorflow\\python\\ops\\blend_ops.py", "blend_ops.py:1"),
    ],
)
def test_definitions(small, typed, place):
    assert where(small.query(typed).definition.location) == place


def test_a_module_of_wrappers_leads_to_its_ops_and_their_file(small):
    answer = small.query("gen_blend_ops")
    assert answer.relations == {"wraps": ["Blend", "Fold"]}
    assert [file.path for file in answer.related_files] == ["tensorflow/core/ops/math_ops.cc"]


def test_the_working_op_comes_first_with_its_call_path(small):
    assert small.query("tf.blend").other_ops == 1  # Fold needs an argument that is not given by default.
    first, second = small.query("tf.blend", all=True).ops_run
    assert (first.op, first.via, second.op) == (
        "Blend",
        ["blend_ops.blend", "blend_ops._blend", "gen_blend_ops.blend"],
        "Fold",
    )


@pytest.mark.parametrize(
    ("typed", "status", "said"),
    [
        ("tf.mix", 0, "renamed to tf.math.blend"),
        ("tf.mul", 0, "renamed to tf.math.multiply"),
        ("tf.to_blend", 0, "tf.cast_like."),
        ("tf.contrib.image.swirl", 0, "tfa.image.swirl"),
        ("tf.blnd", 1, "tf.math.blend"),
        ("Blendd", 1, "suggestions, not matches"),
    ],
)
def test_old_and_wrong_names(small, run, typed, status, said):
    result = run("query", typed)
    assert (result.returncode, said in result.stdout) == (status, True)


def test_a_name_that_the_installation_lacks_is_never_offered(small, run):
    assert "compat.v1.lost" not in run("query", "tf.lost").stdout


@pytest.mark.parametrize(
    ("device", "dtype", "supported"),
    [
        ("gpu", "float", True),
        ("/GPU:0", "DT_HALF", False),
        ("GPU", "tf.int32", True),
        ("xla", "int32", False),
        (None, "uint8", False),
    ],
)
def test_support(small, device, dtype, supported):
    assert small.query("Blend", device=device, dtype=dtype).support.supported is supported


def test_a_no_says_what_would_work(small):
    assert small.query("Blend", device="GPU", dtype="half").support.alternatives == [
        "on GPU: float32 int32",
        "float16 on CPU, XLA",
    ]


@pytest.mark.parametrize(
    "arguments", [["Blend", "--device", "abacus"], ["Blend", "--dtype", "float7"], [" "], ["x" * 3000]]
)
def test_bad_input(small, run, arguments):
    result = run("query", *arguments)
    assert (result.returncode, result.stdout, result.stderr[:7]) == (2, "", "error: ")


def test_json(small, run):
    answer = json.loads(run("query", "Blend", "--json").stdout)
    assert answer["op"]["location"]["path"] == "tensorflow/core/ops/math_ops.cc"
    assert json.loads(run("query", "Nothing", "--json").stdout)["found"] is False


@pytest.mark.parametrize(
    "typed", ["%", "Bl_nd", "Bl*", "tf.%", "' OR 1=1 --", '"', "[bold]x[/]", "\x1b[2J", "a\udcffb", "NEAR(a b)"]
)
def test_odd_names_are_text(small, run, typed):
    for command in ("query", "doc", "source", "callers", "list"):
        result = run(command, typed)
        assert result.returncode in (1, 2)
        assert "\x1b" not in result.stdout + result.stderr


@pytest.mark.slow
def test_random_names_are_answered_or_refused(small):
    rng = random.Random(5)
    pieces = [
        "tf",
        "Blend",
        "blend",
        ".",
        "::",
        "(",
        ")",
        "<",
        ">",
        "/",
        "\\",
        " ",
        "=",
        "operator",
        ":1",
        "%",
        "compat.v1",
        ".py",
        "é",
    ]
    for _ in range(1500):
        typed = "".join(rng.choices(pieces, k=rng.randint(1, 6)))
        try:
            answer = small.query(typed)
        except TfindexError:
            assert not typed.strip()
        else:
            assert answer.found == bool(answer.op or answer.definition), typed


def test_decoration_around_a_name_does_not_change_it():
    rng = random.Random(6)
    for _ in range(300):
        name = ".".join(["tf", *rng.choices(["nn", "Layer", "x_1", "conv2d"], k=rng.randint(1, 3))])
        typed = (
            rng.choice(["", " ", "@", "out = ", "with "])
            + rng.choice([name, "tensorflow" + name[2:]])
            + rng.choice(["", "()", "(a/b, c=[1])", ";"])
        )
        assert plain_name(typed) == name


@pytest.mark.parametrize("line", [1, 2, 6])
def test_any_line_of_a_registration_leads_to_its_op(small, line):
    answer = small.query(f"tensorflow/core/ops/math_ops.cc:{line}")
    assert (answer.op.name, answer.definition) == ("Blend", None)


@pytest.mark.parametrize(("dtype", "elsewhere"), [("float16", ["float16 on CPU, XLA"]), ("uint8", [])])
def test_a_no_names_only_the_devices_that_have_the_dtype(small, dtype, elsewhere):
    support = small.query("Blend", device="GPU", dtype=dtype).support
    assert support.alternatives == ["on GPU: float32 int32", *elsewhere]
