"""Which kernel an op gets, and what is said of devices and dtypes, on rows written by hand."""

import pytest
from rows_by_hand import HandIndex, names_in

from tfindex.asking.query.commands.chain import query
from tfindex.asking.query.commands.listing import determinism_listing, listing
from tfindex.asking.query.ops import definitions, groups, rewrites, traits
from tfindex.asking.query.ops.grid import grid_of
from tfindex.asking.query.ops.kernels import Kernels
from tfindex.asking.query.ops.onednn import SWITCH, onednn_is_on, onednn_replacement_of, running_kernel
from tfindex.asking.query.ops.support import ON_HOST, lite_support, support_of
from tfindex.asking.query.ops.verdicts import verdict_on
from tfindex.common.dtypes import KNOWN


def with_mix(**meta):
    index = HandIndex(**meta)
    index.op("Mix", attrs={"T": "float16 float32 int32 uint8"}, category="math")
    index.kernel("Mix", "CPU", "float16 float32 int32 int64")
    return index


def said(index, op, device, dtype):
    one = support_of(Kernels(index, op), device, dtype)
    return one.supported, one.certainty, one.reason, one.alternatives


@pytest.mark.parametrize("default", ["on", "off", "unknown"])
def test_only_four_words_switch_onednn(default, monkeypatch):
    index, usual = HandIndex(onednn=default), default == "on"
    for word, is_on in {
        "1": True,
        "TRUE": True,
        "0": False,
        "false": False,
        "": usual,
        "no": usual,
        "2": usual,
    }.items():
        monkeypatch.setenv(SWITCH, word)
        assert (onednn_is_on(index), onednn_is_on(index, "")) == (is_on, usual), word


def test_a_devices_own_kernel_of_the_highest_priority_is_first_and_default_does_not_serve_xla():
    index = HandIndex()
    index.op("Mix")
    index.kernel("Mix", "DEFAULT", priority=9, class_name="any")
    index.kernel("Mix", "GPU", class_name="low")
    index.kernel("Mix", "GPU", priority=1, class_name="high")
    index.kernel("Mix", "GPU", label="odd", class_name="labelled")
    index.kernel("Mix", "GPU", in_runtime=0, class_name="not built")
    index.kernel("Mix", "GPU", in_runtime=0, _expected=2, priority=-1, class_name="yours")
    kernels = Kernels(index, "Mix")
    assert [one.class_name for one in kernels.on("GPU")] == ["high", "low", "yours", "any"]
    assert [one.class_name for one in kernels.choose("GPU", {}, "odd")] == ["labelled"]
    assert kernels.on("XLA") == kernels.choose("GPU", {"T": ("float32", "int8")}) == []
    assert said(index, "Mix", "CPU", None)[2] == "Mix runs on CPU, through a DEFAULT kernel"


def test_a_no_gives_its_ground_and_what_works():
    index = with_mix()
    assert said(index, "Mix", "GPU", "int32") == (False, "known", "Mix with int32 has no GPU kernel", ["int32 on CPU"])
    working = ["on CPU: float16 float32 int32"]
    assert said(index, "Mix", "CPU", "int64") == (
        False,
        "known",
        "Mix does not allow int64 for T on any device",
        working,
    )
    assert said(index, "Mix", None, "uint8") == (False, "known", "Mix with uint8 has no CPU or GPU kernel", working)
    assert [said(index, "Mix", device, None)[0] for device in ("TPU", "TPU_SYSTEM")] == [None, False]
    op = query(index, "Mix", None, None, False).op
    assert (op.unimplemented, op.disallowed) == (["uint8"], ["int64"])
    assert op.absent == {"GPU": "no GPU kernel", "XLA": "no XLA kernel"}


def test_a_device_that_was_not_asked_is_unknown_or_judged_by_the_sources():
    blind, read = with_mix(devices="CPU,XLA"), with_mix(devices="CPU", source="tree")
    assert [blind.was_asked_about(one) for one in ("CPU", "XLA_CPU_JIT", "XLA_GPU_JIT")] == [True, True, False]
    supported, _, reason, _ = said(blind, "Mix", None, "uint8")
    assert supported is None
    assert reason.startswith("Mix with uint8 has no CPU kernel. Whether it has a GPU kernel is unknown: this inst")
    assert query(blind, "Mix", None, None, False).op.unimplemented == []
    grid = grid_of(blind, "Mix", "Mix")
    assert (list(grid.of_op), grid.unknown_devices, grid.of_function) == (["CPU", "XLA"], ["GPU"], None)
    assert [one.supported for one in grid.of_op["CPU"]] == [True, True, True, False]
    read.kernel("Mix", "GPU", in_runtime=0, guard="CUDA")
    read.kernel("Mix", "GPU", "int32", in_runtime=0, _expected=0)
    assert said(read, "Mix", "GPU", "int32")[:3] == (False, "likely", "Mix with int32 has no GPU kernel in the sources")
    reason = "Mix runs on GPU, according to the sources, under #if CUDA; this installation does not have that kernel"
    assert said(read, "Mix", "GPU", None) == (True, "likely", reason, [])


def test_the_dtype_is_that_of_the_data_and_not_of_an_index():
    index = HandIndex()
    index.op("Put", "at:I values:T", attrs={"I": "int32 int64", "T": None})
    index.op("All", "x:bool axis:I", "y:bool", {"I": "int32 int64"})
    index.op("Decode", "text:string", "image:uint8", {})
    for op in ("Put", "All", "Decode"):
        index.kernel(op, dtypes=None)
    _, certainty, reason, _ = said(index, "Put", "CPU", "bool")
    assert (certainty, reason.partition(",")[0]) == ("likely", "Put with bool for its input `values` runs on CPU")
    assert said(index, "All", "CPU", "int32") == (False, "known", "All takes only bool for x", ["on CPU: bool"])
    assert said(index, "All", "CPU", "bool")[:2] == (True, "known")
    assert said(index, "Decode", "CPU", "uint8")[2] == "Decode with uint8 for its output `image` runs on CPU"
    assert said(index, "Decode", "CPU", "int8")[0] is False
    assert definitions.signature_of(definitions.read_op(index, "Put")) == "(at: I, values: T) -> y: T"


def test_a_registered_kernel_may_compute_on_the_host_or_refuse_or_be_removed():
    index = with_mix()
    index.kernel("Mix", "GPU", "int32", on_host=1)
    index.add(
        "kernel_refusals", kernel_id=index.kernel("Mix", "GPU", "float16 float32"), dtype="float16", message="No."
    )
    assert said(index, "Mix", None, "int32")[2] == f"Mix with int32 runs on CPU. It can be placed on GPU, but {ON_HOST}"
    assert said(index, "Mix", "GPU", "float16")[::2] == (
        False,
        'Mix with float16 has a GPU kernel, but that raises "No"',
    )
    assert said(index, "Mix", "GPU", "float16")[3] == ["float16 on CPU"]
    assert said(index, "Mix", "GPU", "float32")[2] == "Mix with float32 runs on GPU"
    assert said(index, "Mix", "GPU", None)[2] == "Mix runs on GPU"
    index.op("Old", deprecation="Use Mix.")
    index.kernel("Old")
    assert said(index, "Old", "CPU", None)[::2] == (False, "TensorFlow has removed Old, and refuses to run it: Use Mix")
    index.op("Stub")
    index.add("kernel_refusals", kernel_id=index.kernel("Stub"), provenance="atlas")
    index.meta["atlas_certainty"] = "likely"
    assert said(index, "Stub", "CPU", None)[1:3] == (
        "likely",
        "In TensorFlow 2.21, Stub has a CPU kernel, but that raises an error",
    )


@pytest.mark.parametrize(
    ("seen", "condition", "switch", "dtypes", "runs"),
    [
        ("float16 float32", None, "1", ["float16", "float32"], True),
        ("float16 float32", None, "0", ["float16", "float32"], False),
        (None, "it is plain", "1", ["float32"], True),
        ("", None, "1", ["float32"], False),
    ],
)
def test_onednns_kernel_comes_first_only_where_it_runs(seen, condition, switch, dtypes, runs, monkeypatch):
    monkeypatch.setenv(SWITCH, switch)
    index = with_mix()
    index.op("_MklMix")
    index.kernel("_MklMix", label="MklLayoutDependentOp", class_name="Unused")
    index.kernel("_MklMix", dtypes="float16 float32", label="MklNameChangeOp", class_name="Twin")
    index.rewrite("Mix", "_MklMix", seen_with=seen, condition=condition)
    twin = onednn_replacement_of(index, "Mix")
    assert (twin.dtypes, twin.runs_here) == (dtypes, runs)
    chosen = [running_kernel(Kernels(index, "Mix"), "CPU", dtype).class_name for dtype in (None, "int32")]
    assert chosen == ["Twin" if runs else "MixCPU", "MixCPU"]
    shown = query(index, "Mix", None, None, False).op.kernels
    own, replacing = reversed(shown) if runs else shown
    assert (own.runs_as, own.replaced_for, own.runs_here) == (None, dtypes if runs else [], True)
    assert (replacing.runs_as, replacing.runs_here, replacing.certainty) == (
        "_MklMix",
        runs,
        "known" if seen else "likely",
    )
    assert query(index, "Mix", "CPU", "float32", False).op.kernels[1].runs_here is False


@pytest.mark.parametrize(
    ("names", "common"),
    [
        (["A<float, float, int>", "A<half, half, long>"], "A<T, T, U>"),
        (["A<CPUDevice, float>", "A<Eigen::ThreadPoolDevice, half>"], "A<CPUDevice, T>"),
        (["A<CPUDevice, int>", "A<GPUDevice, int>"], "A<Device, int>"),
        (["AddDT_HALFDT_HALFOp", "AddDT_INT8DT_INT8Op"], "Add*Op"),
    ],
)
def test_classes_that_differ_share_one_spelling(names, common):
    assert groups._common_spelling(names[0], set(names)) == common


@pytest.mark.parametrize(
    ("needing", "sufficing", "carries", "int32", "uint8"),
    [(1, 1, 0, True, False), (0, 1, 0, True, None), (1, 0, 0, None, False), (1, 1, 1, True, None)],
)
def test_an_op_speaks_for_a_function_only_as_far_as_the_argument_gets_there(needing, sufficing, carries, int32, uint8):
    index = with_mix()
    index.runs(entry := index.publish("tf.mix"), "Mix")
    bits = sum(1 << KNOWN.index(dtype) for dtype in ("int32", "uint8"))
    index.add(
        "_passages",
        entry=entry,
        op="Mix",
        input=0,
        carries=carries,
        entering=bits,
        needing=bits * needing,
        sufficing=bits * sufficing,
    )
    assert [verdict_on(index, "Mix", entry, "CPU", one).support.supported for one in ("int32", "uint8")] == [
        int32,
        uint8,
    ]


def test_a_function_of_several_ops_likely_runs_if_all_do_and_another_form_casts_doubt_on_a_no():
    index = with_mix()
    for op, device in (("Stir", "CPU"), ("Cast", "CPU"), ("MixV2", "GPU")):
        index.op(op)
        index.kernel(op, device)
    index.runs(both := index.publish("tf.both"), "Mix", "Cast", "Stir")
    yes, unsure, untyped = (verdict_on(index, "Mix", both, "CPU", one).support for one in ("float32", "float16", None))
    assert (yes.supported, yes.certainty, yes.reason) == (
        True,
        "likely",
        "each op that it is likely to run takes float32 on CPU: Mix, Stir",
    )
    assert (unsure.supported, untyped.supported, untyped.certainty) == (None, True, "likely")
    assert verdict_on(index, "Mix", both, "GPU", None).support.supported is None
    index.runs(one := index.publish("tf.one"), "Mix")
    assert verdict_on(index, "Mix", one, "GPU", None).support.supported is False
    index.add("_forms", entry=one, op="MixV2")
    assert verdict_on(index, "Mix", one, "GPU", None).support.supported is None


@pytest.mark.parametrize(("returned", "flows"), [("grad, None", True), ("[None, None]", False)])
def test_no_gradient_flows_through_a_function_that_returns_only_none(returned, flows, tmp_path):
    index = with_mix(folder=tmp_path)
    index.file("g.py", f"def grad(op, grad):\n  return {returned}\n")
    index.add(
        "gradients",
        op="Mix",
        language="python",
        function="grad",
        symbol_id=index.define("g.grad", path="g.py", end_line=2),
    )
    index.runs(index.publish("tf.mix"), "Mix")
    index.runs(index.publish("tf.twice"), "Mix", "Stir")
    assert [query(index, name, None, None, False).differentiable for name in ("tf.mix", "tf.twice")] == [flows, None]


@pytest.mark.parametrize(("fits", "kept"), [((1, 4.4, 4.5), 2), ((6, 6.9, 7), 2), ((1, 1.1, 1.2, 1.3), 3)])
def test_only_the_few_names_that_fit_an_op_best_stand_for_it(fits, kept):
    index = with_mix()
    index.add("wrappers", op="Mix", symbol_id=index.publish("tf.raw_ops.Mix"))
    for number, fit in enumerate(fits):
        index.runs(index.publish(f"tf.f{number}"), "Mix", fit=fit)
    assert names_in(definitions.read_python_names(index, "Mix")) == [
        *(f"tf.f{n}" for n in range(kept)),
        "tf.raw_ops.Mix",
    ]


def test_rewrites_are_read_in_both_directions(monkeypatch):
    index = HandIndex()
    index.rewrite("Mix", "_FusedMix", "remapper", neighbours="Tanh Relu BiasAdd")
    index.rewrite("Mix", "_FusedMix", "remapper", neighbours="Gelu", needs_onednn=1)
    index.rewrite("_FusedMix", "_MklFusedMix")
    assert [one.ops for one in rewrites.fusions_of(index, "Mix")] == [["Mix", "BiasAdd", "Relu", "Tanh"]]
    monkeypatch.setenv(SWITCH, "1")
    assert rewrites.fusions_of(index, "Mix")[0].ops[-1] == "Gelu"
    origins = [(one.ops, one.becomes, one.is_fusion) for one in rewrites.origins_of(index, "_MklFusedMix")]
    assert origins == [(["_FusedMix"], ["_MklFusedMix"], False), (["Mix"], ["_FusedMix"], True)]
    assert rewrites.conversions_of(index, "Mix") is None
    for op, builtin, rule in (("Abs", "ABS", 1), ("Norm", "ABS", 2), ("Norm", "SUM", 2), ("Norm", None, 3)):
        index.rewrite(op, builtin, "lite", _rule=rule)
    assert rewrites.conversions_of(index, "Mix") == []
    assert [one.becomes for one in rewrites.conversions_of(index, "Norm")] == [["ABS", "SUM"], []]
    index.add("lite_ops", name="ABS", min_version=1, max_version=5)
    index.add("lite_types", name="ABS", dtype="int8")
    lite = definitions.read_lite_op(index, "ABS")
    assert (lite.min_version, lite.max_version, lite.made_from, lite.part_of) == (1, 5, ["Abs"], ["Norm"])
    assert [lite_support(lite, dtype).supported for dtype in ("int8", "bool")] == [True, False]


def test_a_list_of_ops_keeps_to_its_filters():
    index = with_mix()
    index.op("Zip", category="data_flow")
    index.op("_Inner")
    index.op("Unbuilt", in_runtime=0)
    kernel = index.kernel("Zip", "GPU", on_host=1)
    index.add("kernel_determinism", kernel_id=kernel, effect="refuses", condition="it has no seed")

    def listed(category=None, device=None, dtype=None):
        return listing(index, None, True, category, device, dtype)

    assert [(op.name, op.devices, op.on_host) for op in listed().ops] == [
        ("Zip", ["GPU"], ["GPU"]),
        ("Mix", ["CPU"], []),
    ]
    filtered = listed("Data-Flow ops"), listed(device="cpu"), listed(dtype="int32"), listed(dtype="bool")
    assert [names_in(one.ops) for one in filtered] == [["Zip"], ["Mix"], ["Mix"], []]
    asked = ("any", None), ("REFUSES", "gpu"), ("refuses", "cpu"), ("changes", None)
    assert [names_in(determinism_listing(index, listed(), *one).ops) for one in asked] == [["Zip"], ["Zip"], [], []]
    assert [len(traits.refusing_ops(index, {"Zip"}, unseeded)) for unseeded in ({"Zip"}, set())] == [1, 0]
