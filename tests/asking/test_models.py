import json
import shutil
import subprocess

import pytest

INT_MATMUL = 'node { name: "m" op: "MatMul" attr { key: "T" value { type: DT_INT32 } } }'


@pytest.fixture(scope="module")
def models(tf, tmp_path_factory):
    class Module(tf.Module):
        @tf.function(input_signature=[tf.TensorSpec([1, 4, 1, 1])], autograph=False)
        def __call__(self, x):
            y = tf.nn.conv2d(x, tf.ones([1, 1, 1, 1]), 1, "SAME")
            return tf.cond(
                tf.reduce_sum(y) > 0, lambda: tf.linalg.cholesky(y), lambda: tf.cast(tf.argsort(y), tf.float32)
            )

    folder, module = tmp_path_factory.mktemp("模型 a"), Module()
    graph = module.__call__.get_concrete_function().graph.as_graph_def()
    tf.saved_model.save(module, str(folder / "saved"))
    (folder / "graph.pb").write_bytes(graph.SerializeToString())
    (folder / "graph.txt").write_bytes(("# A comment\n" + str(graph)).replace("\n", "\r\n").encode("utf-8-sig"))
    meta = tf.compat.v1.MetaGraphDef(graph_def=graph, meta_info_def={"tags": ["serve"]})
    (folder / "graph.meta").write_bytes(meta.SerializeToString())
    (folder / "meta.pbtxt").write_text(str(meta), encoding="utf-16")
    return folder


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("graph.pb", "GraphDef"),
        ("graph.txt", "GraphDef"),
        ("graph.meta", "MetaGraph"),
        ("meta.pbtxt", "MetaGraph"),
        ("saved", "SavedModel"),
        ("saved/saved_model.pb", "SavedModel"),
    ],
)
def test_formats_are_told_apart_and_functions_are_read(wheel, models, name, kind):
    answer = wheel.model(models / name)
    assert list(answer.files.values()) == [kind]
    assert {need.status for need in answer.ops} == {"ok"}
    assert {need.op: need.class_name for need in answer.ops}["Cholesky"] == "CholeskyOp<float>"


def test_ops_that_only_save_checkpoints_are_set_apart(wheel, models):
    saver_only = {need.op for need in wheel.model(models / "saved").ops if need.part == "saver"}
    assert ("SaveV2" in saver_only, "Conv2D" in saver_only) == (True, False)


def test_pairs_equal_those_of_tensorflows_tool(tf, wheel, models):
    from tensorflow.python.tools import selective_registration_header_lib as tensorflows_tool

    path = str(models / "graph.pb")
    assert wheel.header([path]).pairs == tensorflows_tool.get_ops_and_kernels(
        "rawproto", [path], "NoOp:NoOp,_Recv:RecvOp,_Send:SendOp"
    )


@pytest.mark.parametrize(
    ("graph", "device", "status", "said"),
    [
        (INT_MATMUL, "GPU", "no_kernel", "GPU"),
        (INT_MATMUL, "XLA", "ok", ""),
        ('node { op: "DecodePng" }', "XLA", "no_kernel", "no XLA kernel"),
        ('node { op: "MatMul" }', None, "no_kernel", "lacks the attr T"),
        ('node { op: "Mystery" }', None, "unknown_op", "--extra"),
        ('node { op: "Halve" attr { key: "T" value { type: DT_FLOAT } } }', None, "ok", "HalveOp<float>"),
        ('node { op: "Shape" attr { key: "T" value { type: DT_FLOAT } } }', None, "ok", "ShapeOp<int32"),
        ('node { op: "Fact" attr { key: "_kernel" value { s: "sergey" } } }', None, "ok", "FactOpKernel2"),
        (
            'node { op: "f" } library { function { signature { name: "f" } node_def { op: "NoOp" } } }',
            "GPU",
            "ok",
            "NoOp",
        ),
    ],
)
def test_kernel_choice(wheel, request, tmp_path, graph, device, status, said):
    if device == "GPU":
        request.getfixturevalue("with_gpu_kernels")
    (tmp_path / "g").write_text(graph)
    (need,) = wheel.model(tmp_path / "g", device=device).ops
    assert (need.status, said in f"{need.class_name} {need.reason}") == (status, True)


def test_files_that_are_no_graph(wheel, models, run, tmp_path):
    whole = (models / "saved/saved_model.pb").read_bytes()
    for data, said in [
        (b"PK\x03\x04", "model.export"),
        (b"\x89HDF\r\n", "cut off"),
        (b"\x1c\0\0\0TFL3", "Lite"),
        (b"", "empty"),
        (whole[: len(whole) // 2], "cut off"),
        (b'node { op: "A', "cut-off"),
        (b"just words", "not a GraphDef"),
    ]:
        (tmp_path / "m").write_bytes(data)
        result = run("model", tmp_path / "m")
        assert (result.returncode, said in result.stderr) == (2, True), data[:20]


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_the_header_compiles_and_means_what_it_should(wheel, models, run, tmp_path):
    (tmp_path / "odd").write_text(r'node { op: "a\"\\\n??/" } node { op: "SymbolicGradient" }')
    (tmp_path / "list").write_text(json.dumps([[f"Op{n}", f"K<{n}, T>"] for n in range(3000)] + [["Bare", ""]]))
    for arguments, claims in [
        (
            ["--graphs", f"{models / 'saved'},{tmp_path / 'odd'}"],
            [
                'OP("Conv2D")',
                'OP("_Send")',
                r'OP("a\"\\\n?\?/")',
                '!OP("Conv")',
                '!OP("Conv2DX")',
                "SHOULD_REGISTER_OP_GRADIENT",
                'KERNEL(" Conv2DOp < CPUDevice,float >")',
                '!KERNEL("Conv2DOp<CPUDevice, double>")',
                '!KERNEL("")',
            ],
        ),
        (
            ["--graphs", tmp_path / "list", "--proto_fileformat", "ops_list", "--default_ops", "A:B<x::C, D>,E:F"],
            [
                'OP("Op2999")',
                'OP("Bare")',
                '!OP("NoOp")',
                'KERNEL("K<7,T>")',
                'KERNEL("B<x::C,D>")',
                "!SHOULD_REGISTER_OP_GRADIENT",
            ],
        ),
        (
            ["--graphs", models / "graph.pb", "--default_ops", "all"],
            ['OP("Any")', 'KERNEL("Any")', "SHOULD_REGISTER_OP_GRADIENT"],
        ),
    ]:
        program = (
            run("header", *arguments).stdout
            + "#define OP SHOULD_REGISTER_OP\n#define KERNEL SHOULD_REGISTER_OP_KERNEL\n"
        )
        program += "".join(f'static_assert({claim}, "");\n' for claim in claims)
        compiled = subprocess.run(
            ["g++", "-std=c++11", "-Wall", "-Werror", "-fsyntax-only", "-xc++", "-"],
            input=program,
            capture_output=True,
            text=True,
            check=False,
        )
        assert compiled.returncode == 0, compiled.stderr
