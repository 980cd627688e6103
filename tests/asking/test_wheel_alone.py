"""Answers from the atlas: on made-up wheels of several releases, and on the installed one."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from samples import write_files

import tfindex
from tfindex.asking.query.model.optimiser import ops_it_may_add

REPOSITORY = "https://github.com/tensorflow/tensorflow/blob"
WRAPPERS = {
    "tensorflow/python/ops/gen_array_ops.py": '''
        """Wrappers. This file is MACHINE GENERATED!"""
        def unique(x, name=None):
          _op_def_library._apply_op_helper("Unique", x=x)

        def random_index_shuffle(x, name=None):
          _op_def_library._apply_op_helper("RandomIndexShuffle", x=x)
        '''
}
NEXT_STEP = "C++ sources not indexed"


def said(text):
    return " ".join(text.split())


def wheel_alone(world, version, run):
    (world.site / "tensorflow-9.1.0.dist-info").rename(world.site / f"tensorflow-{version}.dist-info")
    write_files(world.site, WRAPPERS)
    assert run("build", "--python", world.python, "--db", world.db).returncode == 0
    return tfindex.open_index(world.db)


@pytest.mark.parametrize(
    ("version", "tag", "certainty"),
    [("2.21.0", "v2.21.0", "known"), ("2.15.1", "v2.15.1", "likely"), ("2.21.0rc1", "v2.21.0-rc1", "likely")],
)
def test_a_link_is_at_the_installed_tag_and_known_only_for_the_atlas_release(world, run, version, tag, certainty):
    with wheel_alone(world, version, run) as index:
        place = index.query("Unique").op.location
        (row,) = index.sql("SELECT path, line, provenance FROM ops WHERE name = 'Unique'").rows
    assert tuple(row) == ("tensorflow/core/ops/array_ops.cc", None, "atlas")
    assert (place.url, place.certainty) == (f"{REPOSITORY}/{tag}/tensorflow/core/ops/array_ops.cc", certainty)
    shown = said(run("query", "Unique", "--db", world.db).stdout)
    assert (place.url in shown, "likely, not known" in shown) == (True, certainty == "likely")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("version", "op", "reason"),
    [
        ("2.22.1", "Blend", "the op is newer than"),
        ("2.15.1", "Blend", "the op was gone by"),
        ("2.8.4", "RandomIndexShuffle", "this release has no such file"),
    ],
)
def test_an_op_with_no_file_says_why(world, run, version, op, reason):
    with wheel_alone(world, version, run) as index:
        assert index.query(op).op.location is None
    assert reason in said(run("query", op, "--db", world.db).stdout)


def test_real_sources_win(world):
    write_files(world.site, WRAPPERS)
    write_files(world.tree, {"tensorflow/core/ops/set_ops.cc": '\n// Moved here.\nREGISTER_OP("Unique");'})
    assert world.build().returncode == 0
    with tfindex.open_index(world.db) as index:
        (row,) = index.sql("SELECT path, line, provenance FROM ops WHERE name = 'Unique'").rows
    assert tuple(row) == ("tensorflow/core/ops/set_ops.cc", 2, None)


@pytest.mark.slow
def test_a_link_beside_partial_sources_is_likely_too(world, run):
    write_files(world.site, WRAPPERS)
    assert world.build().returncode == 0
    linked, placed = (said(run("query", op, "--db", world.db).stdout) for op in ("Unique", "Blend"))
    assert ("likely, not known" in linked, "likely, not known" in placed) == (True, False)


def test_a_header_that_the_atlas_names_is_given_on_this_machine(wheel, with_gpu_kernels):
    (kernel,) = wheel.query("GatherV2", device="GPU", dtype="float32").op.kernels[:1]
    assert Path(str(kernel.cuda)).is_file()


def test_a_models_fusions_have_each_op_once_and_a_link(wheel):
    fusion, *_ = ops_it_may_add(wheel._reader, {"MatMul", "BiasAdd", "Relu"})
    assert (fusion.becomes, fusion.ops) == (["_FusedMatMul"], ["MatMul", "BiasAdd", "Relu"])
    assert (fusion.location.url.rpartition("/")[2], fusion.location.full_path) == ("remapper.cc", None)


def test_an_ops_answer_links_to_its_registration_and_its_method(wheel, run):
    root = f"{REPOSITORY}/v{wheel.info().tensorflow_version}/tensorflow"
    shown = run("query", "tf.unique").stdout
    files = ("core/ops/array_ops.cc", "core/kernels/unique_op.cc", "compiler/tf2xla/kernels/unique_op.cc")
    assert [file for file in files if f"{root}/{file}" not in shown] == []
    kernel = json.loads(run("query", "Unique", "--json").stdout)["op"]["kernels"][0]
    assert kernel["method"]["name"] == "tensorflow::UniqueOp::Compute"
    assert [kernel["method"]["location"][key] for key in ("path", "line", "full_path")] == [
        "tensorflow/core/kernels/unique_op.cc",
        None,
        None,
    ]


def test_sql_tells_the_rows_of_the_atlas(wheel):
    for relation in ("ops", "kernels", "symbols", "op_rewrites", "kernel_libraries", "lite_ops"):
        query = f"SELECT count(*) > 100, count(line) FROM {relation} WHERE provenance = 'atlas'"
        assert list(wheel.sql(query).rows) == [(1, 0)], relation
    unmarked = "SELECT path FROM kernels WHERE path NOT IN (SELECT path FROM files) AND provenance IS NULL"
    assert list(wheel.sql(unmarked).rows) == []


def test_open_opens_the_link(wheel, run, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    result = run("open", "Unique", "--device", "CPU")
    assert (result.returncode, result.stdout.split()) == (0, opened)
    assert opened[0].endswith("/tensorflow/core/kernels/unique_op.cc")


@pytest.mark.parametrize(
    ("command", "wanted"),
    [
        ("query Unique", "unique_op.cc"),
        ("query unique_op.cc", "Unique"),
        ("query FULLY_CONNECTED", "fully_connected.cc"),
        ("doc UniqueOp", "unique_op.cc"),
        ("source Unique", "array_ops.cc"),
        ("source Unique --device CPU", "unique_op.cc"),
        ("source TFE_Execute", "For its body"),
        ("query TF_CPP_MIN_LOG_LEVEL", "and settings"),
        ("source NoSuchKernelClass", "The index has nothing named"),
        ("refs Unique", "Kernels registered in"),
        ("callers UniqueOp::Compute", "unique_op.cc"),
        ("callees UniqueOp::Compute", "its calls are not known"),
        ("callees tf.unique --to Compute", "runs kernel UniqueOp::Compute"),
        ("list UniqueOp", "its members are not known"),
        ("list --ops --category lite", "fully_connected.cc"),
        ("list --ops --determinism refuses", "Bincount"),
        ("grep UniqueOpGPU", "unique_op_gpu.cu.h"),
        ("info", "file list"),
    ],
)
def test_each_command_answers_and_gives_the_next_step_once(wheel, run, command, wanted):
    result = run(*command.split())
    shown = said(result.stdout + result.stderr)
    assert wanted in shown
    assert (shown.count(NEXT_STEP), "--source URL" in shown, "no documentation" in shown) == (1, True, False)


PROVOKING = """
import json, tensorflow as tf
pastes = {}
for call in %r:
    try:
        eval(call)
    except Exception as error:
        pastes[call] = f"{type(error).__name__}: {error}"
print(json.dumps(pastes))
"""
RAISED_IN = {
    "tf.unique([[1]])": "kernels/unique_op.cc",
    "tf.math.segment_sum([1., 2.], [0])": "kernels/segment_reduction_ops_impl_1.cc",
    "tf.nn.bias_add(tf.ones([2, 3]), tf.ones([4]))": "kernels/bias_op.cc",
    "tf.gather([1.], [5])": "kernels/gather_op.cc",
    "list(tf.data.Dataset.range(3).map(lambda i: tf.gather([1], i + 4)))": "kernels/gather_op.cc",
    "tf.function(lambda: tf.linalg.cholesky(tf.ones([2])), autograph=False)()": "framework/shape_inference.cc",
}


@pytest.fixture(scope="module")
def pastes(wheel_build):
    command = [sys.executable, "-c", PROVOKING % list(RAISED_IN)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@pytest.mark.parametrize("call", RAISED_IN)
def test_an_error_is_put_in_its_absent_file_and_in_no_look_alike(wheel, pastes, run, call):
    sites = wheel.explain(pastes[call]).sites
    assert (sites[0].path, sites[0].line) == (f"tensorflow/core/{RAISED_IN[call]}", None)
    assert [site.path for site in sites if re.search(r"gpu|\.py$", site.path)] == []
    shown = said(run("explain", pastes[call]).stdout)
    assert (sites[0].url in shown, shown.count(NEXT_STEP)) == (True, 1)


def test_the_same_text_from_a_gpu_is_put_in_its_header(wheel, with_gpu_kernels, pastes):
    site = wheel.explain(pastes["tf.unique([[1]])"].replace("device:CPU", "device:GPU")).sites[0]
    assert (site.path, site.url) == ("tensorflow/core/kernels/unique_op_gpu.cu.h", None)


def test_an_unknown_text_is_put_in_the_ops_kernel_and_is_no_fact(wheel, pastes):
    paste = re.sub(r"\}\} .* \[Op", "}} Nobody ever wrote these words. [Op", pastes["tf.unique([[1]])"])
    site = wheel.explain(paste).sites[0]
    assert (site.path, site.match, site.certain) == ("tensorflow/core/kernels/unique_op.cc", "op", False)


OUT_OF_RANGE = "indices[0] = 9 is not in [0, 3)"


def test_a_nodes_name_proves_no_op_and_the_log_settles_it(wheel):
    paste = f"InvalidArgumentError: {OUT_OF_RANGE}\n\t [[{{{{node Gather}}}}]] [Op:__inference_<lambda>_9]"
    sites = wheel.explain(paste).sites
    assert {site.path.rpartition("/")[2] for site in sites} == {"gather_op.cc", "resource_variable_ops.cc"}
    assert not sites[0].certain
    answer = wheel.explain(f"OP_REQUIRES failed at resource_variable_ops.cc:831 : {OUT_OF_RANGE}\n{paste}")
    assert answer.sites[0].path == "tensorflow/core/kernels/resource_variable_ops.cc"
    assert [op.name for op in answer.ops] == ["ResourceGather"]


def test_a_logged_call_rules_out_the_look_alike_in_its_own_header(wheel):
    query = """
        SELECT end_line FROM checks
        WHERE path GLOB '*/conv_ops_impl.h' AND condition GLOB 'ComputeConv2DDimension(*' ORDER BY line DESC LIMIT 1
    """
    ((line,),) = wheel.sql(query).rows
    message = "input depth must be evenly divisible by filter depth: 3 vs 2"
    paste = f"OP_REQUIRES failed at conv_ops_impl.h:{line} : {message}\nInvalidArgumentError: {message} [Op:Conv2D]"
    assert wheel.explain(paste).sites[0].path == "tensorflow/core/kernels/conv_ops.cc"


@pytest.mark.parametrize(
    "paste",
    [
        "Error in user-defined function passed to MapDataset:7 transformation with iterator: Iterator::Root::Map: Odd.",
        "Odd.\n\t [[{{node concat}}]]\n\ttf2xla conversion failed while converting f[_XlaMustCompile=true]. Run with",
        "buffer_size must be greater than zero.\n\t [[{{node ShuffleDataset}}]]",
    ],
)
def test_neither_a_wrapper_nor_another_ops_text_is_a_fact(wheel, paste):
    assert [site for site in wheel.explain(f"InvalidArgumentError: {paste}").sites if site.certain] == []


def test_an_error_of_seldom_run_code_is_not_given_to_its_look_alike(wheel):
    site = wheel.explain("AbortedError: Could not create record writer [Op:DumpTensor]").sites[0]
    assert site.path.endswith("/dump_tensor_op.cc")


def test_an_op_with_no_public_name_is_explained(wheel):
    paste = "InvalidArgumentError: Incorrect number of output types specified.3 3 [Op:RpcGetValue]"
    assert wheel.explain(paste).sites[0].path.endswith("/rpc_ops.cc")


def test_a_generators_error_is_put_in_the_python_that_raised_it(wheel):
    paste = (
        "InvalidArgumentError: TypeError: `generator` yielded an element of shape (2,) where an element of shape (3,)"
        " was expected.\n\t [[{{node PyFunc}}]] [Op:IteratorGetNext]"
    )
    assert wheel.explain(paste).sites[0].path.endswith("/from_generator_op.py")


def test_a_check_that_both_devices_share_is_the_gpus_too(wheel, with_gpu_kernels):
    node = "{{function_node __wrapped__Squeeze_device_/job:localhost/replica:0/task:0/device:GPU:0}}"
    message = "Can not squeeze dim[0], expected a dimension of 1, got 2"
    site = wheel.explain(f"InvalidArgumentError: {node} {message} [Op:Squeeze]").sites[0]
    assert site.path == "tensorflow/core/kernels/shape_ops.h"
    assert site.certain


ONEDNN_EINSUM = "{{function_node __wrapped____MklEinsum_N_2_device_/job:localhost/replica:0/task:0/device:CPU:0}}"


def test_a_header_that_onednns_kernel_shares_is_not_ruled_out(wheel, with_onednn):
    paste = f"InvalidArgumentError: {ONEDNN_EINSUM} Expected input 0 to have rank 3 but got: 2 [Op:Einsum]"
    assert wheel.explain(paste).sites[0].path == "tensorflow/core/kernels/linalg/einsum_op_impl.h"


def test_a_few_common_words_outside_the_ops_code_are_no_fact(wheel):
    paste = f"InvalidArgumentError: {ONEDNN_EINSUM} Expected seven purple zebras but got: 2 [Op:Einsum]"
    assert [site.path for site in wheel.explain(paste).sites if site.certain] == []
