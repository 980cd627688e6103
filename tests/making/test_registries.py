"""The small TensorFlow with registries: a stand-in for its Python answers the probe, or dies as real ones do."""

import json
import os
import shutil
import sys

import pytest
from samples import write_files

import tfindex

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in is a script with a #! line")
STAND_IN = """
    #!{python}
    import os, shutil, sys
    if not sys.argv[1].endswith("probe.py"):
        os.execv({real!r}, [{real!r}, *sys.argv[1:]])
    if not os.path.exists({answer!r}):
        os.kill(os.getpid(), 4)
    shutil.copy({answer!r}, sys.argv[2])
    """


def kernel(device, dtype, name, host=()):
    constraints = [["T", [dtype]]]
    return {"op": "Blend", "device": device, "constraints": constraints, "label": "", "priority": 0} | {
        "host_memory": host,
        "class": name,
    }


def argument(name):
    return {"name": name, "attr": "T", "dtype": None, "count": "", "ref": False}


BLEND = {
    "name": "Blend",
    "inputs": [argument("a"), argument("b")],
    "outputs": [argument("mix")],
    "attrs": [
        {"name": "T", "type": "type", "default": None, "allowed": ["DT_FLOAT", "DT_HALF", "DT_INT32", "DT_UINT8"]}
    ],
    "stateful": False,
    "deprecation": None,
}
ON_CPU = [kernel("CPU", "DT_FLOAT", "BlendOp<CPUDevice, float>"), kernel("CPU", "DT_UINT8", "NewerOp")]
ON_GPU = [
    kernel("GPU", "DT_FLOAT", "BlendOp<GPUDevice, float>"),
    kernel("GPU", "DT_INT32", "BlendOp<CPUDevice, int32>", ["a", "b", "mix"]),
    kernel("XLA_CPU_JIT", "DT_FLOAT", "XlaJitOp"),
]


@pytest.fixture
def build(world, run, monkeypatch):
    """Builds with these kernels in the runtime. With None, importing TensorFlow dies."""
    answer, stand_in = world.folder / "answer.json", world.python.with_name("python-stand-in")
    write_files(
        stand_in.parent,
        {stand_in.name: STAND_IN.format(python=sys.executable, real=str(world.python), answer=str(answer))},
    )
    stand_in.chmod(0o755)
    monkeypatch.setenv("TFINDEX_DB", str(world.db))

    def build(kernels, *options):
        answer.unlink(missing_ok=True)
        if kernels is not None:
            said = {"git_version": "v9", "ops": [BLEND], "kernels": kernels, "descriptors": "", "lite": {}}
            answer.write_text(json.dumps(said))
        return run("build", "--python", stand_in, *options)

    return build


def supported(device, dtype):
    with tfindex.open_index() as index:
        return index.query("Blend", device=device, dtype=dtype).support


def test_the_runtime_says_what_exists_and_the_sources_say_where(build, world):
    assert build(ON_CPU + ON_GPU, "--source", world.tree).returncode == 0
    with tfindex.open_index() as index:
        query = "SELECT device, dtype, in_runtime, class_name, line FROM kernels JOIN kernel_types ON kernel_id = id"
        rows = {tuple(row[:2]): row[2:] for row in index.sql(query).rows}
    assert rows["CPU", "float32"] == (1, "BlendOp<CPUDevice, float>", 6)
    assert rows["GPU", "float32"] == (1, "BlendOp<GPUDevice, float>", 8)
    assert rows["XLA_CPU_JIT", "float32"] == (1, "BlendOp", 4)
    assert rows["CPU", "uint8"] == (1, "NewerOp", None)
    assert rows["CPU", "float16"][::2] == (0, 6)
    assert [supported("CPU", dtype).supported for dtype in ("float32", "uint8", "float16")] == [True, True, False]


@pytest.fixture
def outranked(build, world):
    """Asked for the class of either float kernel, the runtime names that of the one with the higher priority."""
    usual = kernel("CPU", "DT_FLOAT", "FastBlendOp")
    assert build([usual, usual | {"priority": 2}], "--source", world.tree).returncode == 0
    with tfindex.open_index() as index:
        yield index


def test_a_shadowed_kernel_has_its_own_class(outranked):
    rows = outranked.sql("SELECT priority, class_name FROM kernels WHERE in_runtime ORDER BY priority").rows
    assert list(map(tuple, rows)) == [(0, "BlendOp<CPUDevice, float>"), (2, "FastBlendOp")]


def test_the_kernel_of_the_highest_priority_wins(outranked):
    assert outranked.query("Blend", device="CPU", dtype="float32").op.kernels[0].class_name == "FastBlendOp"


def test_a_kernel_in_host_memory_computes_on_the_cpu(build):
    build(ON_CPU + ON_GPU)
    assert [supported("GPU", dtype).on_host for dtype in ("float32", "int32")] == [False, True]
    assert "on the CPU" in supported("GPU", "int32").reason


def test_a_cpu_only_wheel_does_not_know_of_gpus(build, run):
    build(ON_CPU)
    assert [supported(device, "float32").supported for device in ("CPU", "GPU", "XLA_GPU")] == [True, None, None]
    listed = run("list", "--ops", "--device", "GPU")
    assert "GPU?" in listed.stdout


def test_a_failed_import_is_unknown_and_names_the_signal(build, run):
    assert "SIGILL" in "".join(map(str, vars(build(None)).values()))
    shown = run("query", "Blend", "--dtype", "float32").stdout
    assert (shown.startswith("Unknown"), "SIGILL" in shown) == (True, True)


def test_a_failed_import_keeps_what_was_known_of_the_same_installation(build):
    build(ON_CPU)
    assert "SIGILL" in build(None, "--force").stderr
    assert supported("CPU", "uint8").supported is True


@pytest.mark.slow
def test_the_same_installation_is_asked_again_only_by_force(build, world):
    build(ON_CPU)
    shutil.rmtree(world.folder / "cache")
    write_files(world.site, {"keras/src/layers.py": "class Blender: pass"})
    assert build(ON_CPU[:1]).returncode == 0
    assert supported("CPU", "uint8").supported is True
    build(ON_CPU[:1], "--force")
    assert supported("CPU", "uint8").supported is False
