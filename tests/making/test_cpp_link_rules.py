"""How C++ types fit, and how kernels, rewrites and checks are joined to their ops."""

from types import SimpleNamespace

import pytest

from tfindex.making.extract.cpp.facts import CppFacts, CppSymbol, GraphRule, LitePattern
from tfindex.making.extract.facts import ErrorSite
from tfindex.making.extract.ops import KernelConstraint, KernelDef, OpArgDef, OpDef
from tfindex.making.extract.runtime.registries import ObservedRewrite
from tfindex.making.link.cpp import conversions, kernels, op_checks, refusals, types
from tfindex.making.link.cpp.catalogue import IndexedSymbol
from tfindex.making.link.cpp.implementations import _for_dtype
from tfindex.making.link.cpp.includes import Includes
from tfindex.making.link.cpp.kernel_traits import _when_refused
from tfindex.making.link.cpp.linker import _devices
from tfindex.making.link.cpp.lite_rewrites import _is_usual, lite_rewrite_rows
from tfindex.making.link.cpp.ops import category_of
from tfindex.making.link.cpp.rewrites import rewrite_rows, tried_rows
from tfindex.making.link.cpp.templates import best_fit
from tfindex.making.link.cpp.types import Type


def typed(spelling):
    name = spelling.removeprefix("const ").rstrip("*&")
    return types.shaped(Type(name), spelling.replace(name, ""))


def test_conversions_have_the_ranks_of_cpp():
    expected = {
        ("int", "int32_t"): conversions.EXACT,
        ("float*", "const float*"): conversions.EXACT,
        ("float", "double"): conversions.PROMOTED,
        ("bool", "int"): conversions.PROMOTED,
        ("double", "float"): conversions.CONVERTED,
        ("nullptr_t", "float*"): conversions.CONVERTED,
        ("float*", "void*"): conversions.CONVERTED,
        ("float*", "bool"): conversions.TESTED,
        ("const char*", "string"): conversions.BY_A_CLASS,
        ("string", "string_view"): conversions.BY_A_CLASS,
        ("string_view", "string"): conversions.NEVER,
        ("const float*", "float*"): conversions.NEVER,
        ("const float", "float&"): conversions.NEVER,
        ("float*", "int"): conversions.NEVER,
        ("{,}", "int"): conversions.NEVER,
        ("value_type", "int"): conversions.ANY_FIT,
    }
    assert {pair: conversions.Conversions(None).fit(*map(typed, pair)) for pair in expected} == expected


def test_operators_and_containers_give_their_types():
    expected = {"char + char": "int32_t", "int * float": "float", "int << int64_t": "int32_t", "int < float": "bool"}
    expected |= {"char ? char": "char", "char* + string": "string", "float* + int": "float*"}
    for text, result in expected.items():
        left, sign, right = text.split()
        assert types.combined(sign, [typed(left), typed(right)]) == typed(result), text
    table = Type("map", arguments=(Type("K"), Type("V")))
    assert [types.foreign_member(types.element_of(table), name).name for name in ("first", "second")] == ["K", "V"]
    assert types.foreign_member(table._replace(const=True), "at") == typed("const V&")
    assert types.foreign_member(Type("unique_ptr", arguments=(Type("V"),)), "get") == typed("V*")


def test_a_file_sees_the_headers_that_it_reaches_and_means_the_nearest():
    includes = Includes({"m/a.cc": ("b.h",), "m/b.h": ("x/c.h",), "x/c.h": (), "tensorflow/d.cc": ("b.h",)})
    assert includes.order[:3] == ["x/c.h", "m/b.h", "m/a.cc"]
    pairs = [("m/a.cc", "x/c.h"), ("x/c.h", "m/b.h"), ("tensorflow/d.cc", "m/b.h")]
    assert [includes.sees(*pair) for pair in pairs] == [True, False, False]
    assert includes.nearest("m/a.cc", {"x/c.h", "m/b.h"}) == "m/b.h"


def test_the_most_specialised_template_takes_the_arguments():
    forms = [(("D", "T"), ()), (("T",), ("GPUDevice", "T")), ((), ("GPUDevice", "int32"))]
    classes = [
        IndexedSymbol(i, "a.h", CppSymbol("struct", "F", "", None, 1, 1, parameters=free, specialization=fixed))
        for i, (free, fixed) in enumerate(forms)
    ]
    given = [("CPUDevice", "int"), ("Eigen::GpuDevice", "float"), ("GPUDevice", "int32_t")]
    assert [(fit.cls.id, fit.arguments) for fit in (best_fit(classes, one, None) for one in given)] == [
        (0, {"D": "CPUDevice", "T": "int"}),
        (1, {"T": "float"}),
        (2, {}),
    ]


def test_a_runtime_kernel_gets_the_live_registration_of_its_dtype():
    def kernel(dtype, **more):
        return KernelDef("A", "CPU", (KernelConstraint("T", (dtype,)),), **more)

    written = [
        kernel("int32", line=1),
        kernel("float32", line=2, live=False),
        kernel("float32", line=3, class_name="S"),
    ]
    sources = [kernels.SourceRegistration(one, "a.cc") for one in written]
    runtime = [kernel("float32", class_name="R"), kernel("bool", class_name="B")]
    joined = kernels._join_group(runtime, sources, True)
    assert [(one.source and one.source.kernel.line, one.in_runtime, one.class_name) for one in joined] == [
        (3, True, "R"),
        (None, True, "B"),
        (1, False, None),
        (2, False, None),
    ]
    assert {one.in_runtime for one in kernels._join_group([], sources, False)} == {None}
    shadowed = [kernel("float32", class_name="R"), kernel("float32", class_name="R", priority=1)]
    assert [one.class_name for one in kernels._join_group(shadowed, sources[2:], True)][:2] == ["S", "R"]


def test_a_build_is_for_the_gpu_if_over_a_tenth_of_its_kernels_are():
    def devices(*names):
        return _devices(SimpleNamespace(kernels=[KernelDef("A", name) for name in names]))

    assert (devices("GPU", *["CPU"] * 9), devices("GPU", *["CPU"] * 8)) == ("CPU", "CPU,GPU")
    assert devices("XLA_CPU_JIT") == "CPU,XLA"


def test_a_rewrite_needs_a_twin_with_kernels_and_keeps_what_was_seen():
    rules = [GraphRule("layout", line, (op,), (), None) for line, op in enumerate("ABC", 1)]
    runs = [("B", "float32", "_MklB"), ("B", "float16", "B"), ("D", "float32", "_MklD"), ("E", "float32", "E")]
    twins = {"_MklA", "_MklNativeA", "_MklB", "_MklNativeB"}
    tried = tried_rows([ObservedRewrite(*one) for one in runs])
    rows = rewrite_rows({"a.cc": CppFacts(graph_rules=rules)}, set("ABCDE"), twins, tried)
    assert [(row.op, row.becomes, row.line, row.seen_with) for row in rows] == [
        ("A", "_MklNativeA", 1, None),
        ("B", "_MklB", 2, "float32"),
        ("D", "_MklD", None, "float32"),
    ]


def test_lite_patterns_are_followed_to_their_builtins():
    made = {"A": ("TFL_FullyConnected", "TFL_Reshape"), "B": ("TF_A", "TF_Const", "TF_Z"), "C": ("TFL_Reshape",)}
    patterns = [LitePattern(f"TF_{op}", makes, None, 1) for op, makes in made.items()]
    rows = lite_rewrite_rows({"a.td": patterns}, {*"ABCZ", "Identity"}, ["FULLY_CONNECTED", "RESHAPE"])
    assert [(row.op, row.becomes) for row in rows] == [
        ("A", "FULLY_CONNECTED"),
        ("B", "FULLY_CONNECTED"),
        ("B", "FlexZ"),
        ("C", "RESHAPE"),
        ("Identity", None),
    ]


def test_a_check_is_about_inputs_whose_position_is_known():
    op = OpDef("A", [OpArgDef("a", "T"), OpArgDef("many", "N * T"), OpArgDef("last", "T")])
    expected = {"0": {"a"}, "1": {"many"}, "2": set(), "*": {"a", "many", "last"}, "a_shape": {"a_shape", "a"}}
    assert {subject: set(op_checks._arguments_meant(op, subject)) for subject in expected} == expected
    assert [op_checks.stage_of(one) for one in ("CPU", "GPU", "XLA_GPU_JIT")] == ["kernel", "gpu", "xla"]


def test_a_kernel_refuses_every_dtype_only_if_it_does_nothing_else():
    function = IndexedSymbol(1, "a.cc", CppSymbol("method", "Compute", "A", None, 10, 14))

    def refused(line, end_line, condition=None):
        return refusals._refused(ErrorSite(0, line, end_line, None, condition, ("",)), function)

    assert (refused(12, 13), refused(13, 13), refused(12, 12)) == ([None], [], [])
    assert refused(11, 11, "dtype != DT_HALF && x.dtype() != DT_BOOL") == ["float16", "bool"]
    assert _when_refused(ErrorSite(0, 1, 1, None, "!(OpDeterminismRequired() && b)", ("",), "a")) == "a && b"


def test_file_names_tell_a_category_and_a_dtype():
    paths = ["o/gen_nn_ops.py", "o/special_math_ops.cc", "o/sparse_csr_ops.cc", "jit/jit/a.cc", "o/array_grad.cc"]
    assert list(map(category_of, paths)) == ["nn", "math", "sparse", "xla", "array"]
    files = (("a.h", 1), ("a_int.cu.cc", 2), ("a_int64.cu.cc", 3))
    assert [_for_dtype(files, one)[1] for one in ("float", "int32", "int64_t")] == [1, 2, 3]


@pytest.mark.parametrize(("condition", "is_usual"), [("rhs is not a constant", True), ("rhs is a constant", False)])
def test_a_later_lite_rule_for_special_values_is_not_the_usual_one(condition, is_usual):
    assert _is_usual(LitePattern("TFL_A", ("TFL_B",), condition, 1)) == is_usual
