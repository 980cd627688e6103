"""C++ files are linked in this process: kernels get their code, libraries and checks, and the atlas fills the gaps."""

from collections import defaultdict
from types import SimpleNamespace

import pytest
from samples import code

from tfindex.making.extract.cpp.file import extract_cpp
from tfindex.making.extract.cpp.preprocessor import Preprocessor
from tfindex.making.link.bindings import name_bindings
from tfindex.making.link.cpp import linker
from tfindex.making.link.cpp.atlas import tables
from tfindex.making.link.cpp.atlas.ops import AtlasOps
from tfindex.making.link.cpp.atlas.places import AtlasLocator
from tfindex.making.link.cpp.includes import Includes
from tfindex.making.store.batches import Flat

EMPTY = tables.Atlas("2.15", [], [], [], [], {}, [])
FILES = {
    "tensorflow/core/kernels/mix_op.cc": """
        class OpKernel { virtual void Compute(OpKernelContext* c); };
        void Four() { errors::Internal("four"); }
        void Three() { errors::Internal("three"); Four(); }
        void Two() { Three(); }
        void One() { errors::Internal("one"); Two(); }
        void GetAttr() { errors::Internal("framework"); }
        void Transpose() { DoFft(x); }
        template <typename Device, typename T> struct MixFunctor { void operator()() { o.device(d) = a + b; } };
        template <typename T> struct MixFunctor<GPUDevice, T> {
          void operator()() { GpuLaunchKernel(k); BlasGemm(a); Transpose();
            if (OpDeterminismRequired() && wide) errors::Unimplemented("Not on a GPU"); } };
        class Stage : public OpKernel { void Compute(OpKernelContext* c) override { One(); GetAttr(); } };
        template <typename Device, typename T> class MixOp : public Stage {
          void Helper() {}
          void DoCompute(OpKernelContext* c) {
            OP_REQUIRES(c, c->input(1).ok(), errors::Internal("rate must fit"));
            MixFunctor<Device, T>()();
          }
        };
        class PlainOp : public OpKernel { void Compute(OpKernelContext* c) override {} };
        Status Shape() { return errors::Internal("shape"); }
        REGISTER_OP("Mix").Input("a: T").Input("b: T").Attr("rate: int").SetShapeFn(Shape).Doc("Mixes.");
        REGISTER_KERNEL_BUILDER(Name("Mix").Device(DEVICE_CPU), MixOp<CPUDevice, float>);
        REGISTER_KERNEL_BUILDER(Name("Mix").Device(DEVICE_GPU), MixOp<GPUDevice, float>);
        constexpr char kName[] = "Plain";
        REGISTER_KERNEL_BUILDER(Name(kName).Device(DEVICE_CPU), PlainOp);
        """,
    "tensorflow/lite/kernels/register.cc": """
        void Prepare() { switch (t) { case kTfLiteInt64: break; } }
        void Eval() { switch (t) { case kTfLiteFloat32: case kTfLiteInt8: break; } }
        void* Register_REF() { static TfLiteRegistration r = {nullptr, nullptr, Eval, Prepare}; }
        void* Register_ANY() { static TfLiteRegistration r = {nullptr, nullptr, Prepare, Eval}; }
        void* Register_MIX() { if (a) return Register_REF(); return Register_ANY(); }
        void All() { AddBuiltin(BuiltinOperator_MIX, Register_MIX(), 2, 5); }
        """,
    "t/wrap.cc": """
        void RunFast(); void Work(); void Other(); void RaiseIfBad();
        PYBIND11_MODULE(_wrap, m) {
          m.def("run_fast", []() { Work(); RunFast(); });
          m.def("one", []() { Work(); RaiseIfBad(); });
          py::class_<A>(m, "A").def("both", []() { Work(); Other(); });
        }
        """,
}


@pytest.fixture(scope="module")
def rows():
    """By the name of their record."""
    read = {path: extract_cpp(code(text), path) for path, text in FILES.items()}
    facts = {path: one.facts for path, one in read.items()}
    registered = {path: Preprocessor(path, one.directives, lambda _: {}).registrations() for path, one in read.items()}
    includes, ids, bound = Includes(dict.fromkeys(read, ())), {path: i for i, path in enumerate(read, 1)}, []
    link = linker.CppLinker(
        linker.CppInputs(facts, registered, includes, {}, {}, {}, {}, set(), True, "9.1", ids, bound)
    )
    first_ids = link.hierarchy.names.program.first_ids
    bound += name_bindings([(path, first_ids[path], one.bindings) for path, one in facts.items()], [])
    bodies = SimpleNamespace(
        steps=lambda path: read[path].body_steps, linked_before=lambda _: None, keep=lambda *_: None
    )
    found = defaultdict(list)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(linker, "read_atlas", lambda: EMPTY)
        for batches in (link.code_rows(bodies), link.op_rows(None)):
            for row in (row for batch in batches if not isinstance(batch, Flat) for row in batch):
                found[type(row).__name__].append(row)
    return found


def named(rows, *ids):
    symbols = {row.id: row for row in rows["SymbolRow"]}
    return [one and symbols[one].qualified_name for one in ids]


def test_a_kernel_has_its_inherited_method_its_own_logic_and_the_functor_of_its_device(rows):
    mix = ["MixOp", "Stage::Compute", "MixOp::DoCompute", "MixFunctor"]
    assert [
        (k.op, k.device, k.line, named(rows, k.class_id, k.method_id, k.logic_id, k.functor_id))
        for k in rows["KernelRow"]
    ] == [
        ("Mix", "CPU", 23, mix),
        ("Mix", "GPU", 24, mix),
        ("Plain", "CPU", 26, ["PlainOp", "PlainOp::Compute", None, None]),
    ]
    lines = {row.id: row.line for row in rows["SymbolRow"]}
    assert [lines[k.functor_id] for k in rows["KernelRow"][:2]] == [8, 9]


def test_libraries_and_determinism_come_from_the_code_of_the_device(rows):
    assert [(row.kernel_id, row.library, row.line) for row in rows["KernelLibraryRow"]][:2] == [
        (1, "Eigen", 8),
        (2, "cuBLAS", 10),
    ]
    assert [(row.kernel_id, row.line) for row in rows["KernelLibraryRow"]][2:] == [(2, 10), (3, 20)]
    assert [(row.kernel_id, row.effect, row.condition, row.message) for row in rows["KernelDeterminismRow"]] == [
        (2, "refuses", "wide", "Not on a GPU")
    ]


def test_an_op_has_the_checks_within_three_calls_but_not_those_of_the_framework(rows):
    messages = {row.id: row.message for row in rows["CheckRow"]}
    found = {messages[row.check_id]: (row.stage, row.distance) for row in rows["OpCheckRow"]}
    assert found.pop("Not on a GPU")
    assert found == {
        "rate must fit": ("kernel", 0),
        "one": ("kernel", 1),
        "three": ("kernel", 3),
        "shape": ("shape", 0),
    }
    assert [row[2:] for row in rows["OpCheckArgRow"]] == [("b", "input"), ("rate", "attr")]
    (op,) = rows["OpRow"]
    assert (op.summary, op.category, op.in_runtime, named(rows, op.shape_function_id)) == (
        "Mixes.",
        "mix",
        None,
        ["Shape"],
    )


def test_a_lite_op_leads_to_its_last_variant_and_its_dtypes(rows):
    (op,) = rows["LiteOpRow"]
    assert (op.min_version, op.max_version) == (2, 5)
    assert named(rows, op.registration_id, op.prepare_id, op.eval_id) == ["Register_MIX", "Prepare", "Eval"]
    assert {row.dtype for row in rows["LiteTypeRow"]} == {"float32", "int8"}


def test_a_binding_leads_to_its_namesake_or_to_its_only_work(rows):
    assert {row.name: named(rows, row.symbol_id)[0] for row in rows["BindingRow"]} == {
        "t._wrap.run_fast": "RunFast",
        "t._wrap.one": "Work",
        "t._wrap.A": "t._wrap.A",
        "t._wrap.A.both": "t._wrap.A.both",
    }


@pytest.mark.parametrize(
    ("version", "versions"), [("2.15.1", (2, 5)), ("2.15.0rc1", (None, None)), ("2.14.0", (None, None))]
)
def test_the_atlas_gives_lite_versions_only_for_its_own_release(version, versions):
    atlas = EMPTY._replace(
        lite_ops=[tables.AtlasLiteOp(name, "1", "2", "5", "a.cc") for name in ("OLD", "NEW")],
        rewrites=[tables.AtlasRewrite("A", "lite", "OLD"), tables.AtlasRewrite("B", "lite", "OLD NEW")],
    )
    ops = AtlasOps(atlas, AtlasLocator(atlas, version, None))
    (row,) = ops.lite_op_rows([linker.LiteOpRow(name="OLD", code=1, builtin=True)])
    assert ((row.min_version, row.max_version), row.path) == (versions, "tensorflow/lite/kernels/a.cc")
    assert [(row.op, row.becomes) for row in ops.lite_rewrite_rows({"A", "B"}, {"OLD"})] == [("A", "OLD")]


def test_rewrite_tables_give_each_op_its_twin_and_its_condition():
    source = """
        void F() {
          csinfo_.conv = "Conv"; csinfo_.twin = "_Twin"; csinfo_.relu = "Relu";
          rinfo_.push_back({csinfo_.conv, csinfo_.twin, Copy, AlwaysRewrite, GetRewriteCause()});
          rinfo_.push_back({csinfo_.relu, Name(csinfo_.relu), Copy, LeakyReluRewrite, GetRewriteCause()});
          InsertMKLEagerOps({"Mul", OddRewrite, Make});
        }
        """
    layout, eager = (
        extract_cpp(code(source), f).facts.graph_rules for f in ("mkl_layout_pass.cc", "mkl_eager_op_rewrite.cc")
    )
    assert layout + eager == [
        ("layout", 3, ("Conv",), ("_Twin",), None, True),
        ("layout", 4, ("Relu",), (), "alpha is at most 1", True),
        ("eager", 5, ("Mul",), (), "OddRewrite agrees", True),
    ]
