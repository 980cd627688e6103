"""Rewrites, libraries, determinism, refusals and Lite, on a made-up tree that is written as the real one is."""

import random

import pytest
from samples import World, write_files

import tfindex
from tfindex.making.extract.cpp.file import extract_cpp
from tfindex.making.extract.cpp.lite_patterns import read_tablegen

CORE, CONVERTER = "tensorflow/core", "tensorflow/compiler/mlir/lite/transforms"
TREE = {
    f"{CORE}/ops/nn_ops.cc": """
        REGISTER_OP("Stir").Input("x: T").Output("y: T").Attr("T: {half, float, double}");
        REGISTER_OP("_MklNativeStir").Input("x: T").Output("y: T").Attr("T: {float}");
        REGISTER_OP("_FusedStir").Input("x: T").Output("y: T").Attr("T: {float}");
        REGISTER_OP("Salt").Input("x: float").Output("y: float");
        REGISTER_OP("Abs").Input("x: float").Output("y: float");
        REGISTER_OP("Knead").Input("x: float").Output("y: float");
        REGISTER_OP("Every").Input("x: bool").Input("axis: I").Output("y: bool").Attr("I: {int32, int64}");
        """,
    f"{CORE}/kernels/stir_op.h": """
        #include "tensorflow/core/framework/types.h"
        namespace functor {
        template <typename Device, typename T> struct Stir;
        template <typename Device, typename T> struct SetZeroFunctor {
          void operator()(const Device& d, T out) { out.device(d) = out * 0; }
        };
        }
        """,
    f"{CORE}/kernels/stir_op.cc": """
        #include "tensorflow/core/kernels/stir_op.h"
        namespace functor {
        template <typename T> struct Stir<CPUDevice, T> {
          void operator()(const CPUDevice& d, T out) {
            out.device(d) = out + out;
          }
        };
        }
        template <typename Device, typename T>
        class StirOp : public OpKernel {
          void Compute(Context* ctx) override {
            OP_REQUIRES(ctx, x.dtype() != DT_HALF, errors::Unimplemented("Halves are not stirred."));
            OP_REQUIRES(ctx, x.dims() == 2, errors::InvalidArgument("The spoon does not fit this bowl at all: ", x));
            if (std::is_same<Device, GPUDevice>::value) {
              OP_REQUIRES(ctx, !OpDeterminismRequired(), errors::Unimplemented("Stirring is not deterministic."));
            }
            functor::SetZeroFunctor<Device, T>()(d, out);
            functor::Stir<Device, T>()(d, out);
          }
        };
        class SaltOp : public OpKernel {
          void Compute(Context* ctx) override {
            int threads = OpDeterminismRequired() ? 1 : 8;
            functor::SetZeroFunctor<CPUDevice, float>()(d, out);
          }
        };
        class KneadOp : public OpKernel {
          void Compute(Context* ctx) override {
            ctx->SetStatus(errors::Unimplemented("Nobody kneads here."));
          }
        };
        #define REGISTER(D, T) \\
          REGISTER_KERNEL_BUILDER(Name("Stir").Device(DEVICE_##D).TypeConstraint<T>("T"), StirOp<D##Device, T>);
        REGISTER(CPU, float);
        REGISTER(CPU, double);
        REGISTER(CPU, Eigen::half);
        REGISTER(GPU, float);
        REGISTER_KERNEL_BUILDER(Name("Salt").Device(DEVICE_CPU), SaltOp);
        REGISTER_KERNEL_BUILDER(Name("Every").Device(DEVICE_CPU), SaltOp);
        REGISTER_KERNEL_BUILDER(Name("Knead").Device(DEVICE_CPU), KneadOp);
        """,
    f"{CORE}/kernels/stir_op_gpu.cu.cc": """
        #include "tensorflow/core/kernels/stir_op.h"
        namespace functor {
        template <typename T> struct Stir<GPUDevice, T> {
          void operator()(const GPUDevice& d, T out) {
            if (small) GpuLaunchKernel(StirKernel<T>, out);
            else blas->BlasGemm(out);
          }
        };
        }
        """,
    f"{CORE}/kernels/mkl/mkl_stir_op.cc": """
        #include "tensorflow/core/framework/types.h"
        class MklStirOp : public OpKernel {
          void Compute(Context* ctx) override {
            OP_REQUIRES(ctx, x.dims() == 2, errors::InvalidArgument("The spoon does not fit this bowl at all: ", x));
            primitive.execute(stream);
          }
        };
        REGISTER_KERNEL_BUILDER(
            Name("_MklNativeStir").Device(DEVICE_CPU).TypeConstraint<float>("T").Label("MklNameChangeOp"), MklStirOp);
        """,
    f"{CORE}/common_runtime/eager/mkl_eager_op_rewrite.cc": """
        MklEagerOpRewrite::MklEagerOpRewrite() {
          InsertMKLEagerOps({"Stir", RewriteConv2D, CreateGenericMklOp});
        }
        """,
    f"{CORE}/common_runtime/mkl_layout_pass.cc": """
        void Fill() {
          csinfo_.stir = "Stir";
          csinfo_.salt = "Salt";
          rinfo_.push_back({csinfo_.stir, GetMklOpName(csinfo_.stir), CopyAttrsAll, SlowRewrite, GetRewriteCause()});
          rinfo_.push_back({csinfo_.salt, GetMklOpName(csinfo_.salt), CopyAttrsAll, AlwaysRewrite, GetRewriteCause()});
        }
        """,
    f"{CORE}/grappler/optimizers/remapper.cc": """
        constexpr char kFusedStir[] = "_FusedStir";
        bool FindStirWithSalt(const Node& node) { return IsSalt(node) && IsStir(node.input) && !IsInPreserveSet(node); }
        Status AddFusedStir(Context* ctx, const StirWithSalt& matched) { fused_op.set_op(kFusedStir); }
        Status Remapper::Optimize() {
          StirWithSalt match;
          if (FindStirWithSalt(node)) {
            TF_RETURN_IF_ERROR(AddFusedStir(&ctx, match));
          }
        }
        """,
    f"{CONVERTER}/legalize_patterns.td": """
        def LegalizeAbs : Pat<(TF_AbsOp $arg), (TFL_AbsOp $arg)>;
        // def Old : Pat<(TF_KneadOp $arg), (TFL_AbsOp $arg)>;
        def LegalizeStir : Pat<(TF_StirOp F32Tensor:$x),
                               (TFL_FullyStirredOp $x)>;
        def Both : Pat<(TF_KneadOp (TF_SaltOp $x)), (TFL_AbsOp $x)>;
        """,
    "tensorflow/compiler/mlir/tensorflow/transforms/lower_tf.cc": """
        class LowerSaltOp : public RewritePattern {
          LogicalResult matchAndRewrite(Operation* op) {
            rewriter.create<StirOp>(rewriter.create<AbsOp>(rewriter.create<ConstOp>(one)));
          }
        };
        """,
    "tensorflow/compiler/mlir/lite/ir/tfl_ops.td": """
        def TFL_FullyStirredOp : TFL_Op<"fully_stirred"> {
          let arguments = (ins TFL_TensorOf<[I32]>:$indices, TFL_TensorOf<[F32, QI16]>:$x);
        }
        """,
    "tensorflow/lite/core/kernels/register.cc": """
        TfLiteRegistration* Register_STIR();
        void Resolve() {
          AddBuiltin(BuiltinOperator_FULLY_STIRRED, Register_STIR());
          AddBuiltin(BuiltinOperator_ABS, Register_ABS());
        }
        """,
    "tensorflow/lite/kernels/stir.cc": """
        TfLiteStatus Eval(Node* node) {
          switch (node->type) {
            case kTfLiteInt8: return Quantized(node);
            case kTfLiteFloat32: return Plain(node);
          }
        }
        TfLiteRegistration* Register_STIR() {
          static TfLiteRegistration r = {nullptr, nullptr, nullptr, Eval};
          return &r;
        }
        """,
}
SPOON = "InvalidArgumentError: {where} The spoon does not fit this bowl at all: [3]{then}"


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("stir"))
    write_files(world.tree, TREE)
    assert world.build().returncode == 0
    return world.db


@pytest.fixture
def index(db, monkeypatch):
    monkeypatch.setenv("TFINDEX_DB", str(db))
    with tfindex.open_index() as index:
        yield index


@pytest.fixture
def onednn(monkeypatch):
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "True")


def classes(answer):
    return [(group.class_name.partition("<")[0], group.runs_here) for group in answer.op.kernels]


def test_each_rule_has_its_line_and_its_condition(index):
    rows = index.sql("SELECT op, becomes, rewriter, condition, line FROM op_rewrites WHERE rewriter != 'lite'").rows
    assert sorted(rows) == [
        ("Salt", "_FusedStir", "remapper", "it is in a graph, as inside tf.function", 6),
        ("Stir", "_FusedStir", "remapper", "it is in a graph, as inside tf.function", 6),
        ("Stir", "_MklNativeStir", "eager", "padding is not EXPLICIT", 2),
        ("Stir", "_MklNativeStir", "layout", "SlowRewrite agrees", 4),
    ]  # Salt is in the layout pass too, but has no oneDNN kernel.


def test_with_onednn_on_its_kernel_leads(index, onednn, run):
    answer = index.query("Stir", device="CPU", dtype="float32")
    assert classes(answer) == [("MklStirOp", True), ("StirOp", False)]
    assert answer.op.kernels[0].certainty == "likely"  # Nothing ran.
    assert classes(index.query("Stir", device="CPU", dtype="float64")) == [("StirOp", True)]
    assert index.source("Stir", device="CPU").snippets[0].title == "MklStirOp::Compute"
    assert index.source("Stir", device="CPU", dtype="float64").snippets[0].title == "StirOp::Compute"
    assert "float16 float64 (also float32 with TF_ENABLE_ONEDNN_OPTS=0)" in run("query", "Stir").stdout


def test_with_it_off_one_line_says_what_would_run(index, run):
    assert classes(index.query("Stir", device="CPU", dtype="float32")) == [("StirOp", True), ("MklStirOp", False)]
    assert index.source("Stir", device="CPU").snippets[0].title == "StirOp::Compute"
    assert "as _MklNativeStir, with oneDNN on, by TF_ENABLE_ONEDNN_OPTS=1" in run("query", "Stir").stdout


def test_a_fusion_is_said_of_each_op_and_leads_back(index, run):
    assert "inside tf.function, with Salt into _FusedStir" in run("query", "Stir").stdout
    assert "inside tf.function, with Stir into _FusedStir" in run("query", "Salt").stdout
    assert [origin.ops for origin in index.query("_FusedStir").op.made_from] == [["Stir", "Salt"]]
    assert [origin.ops for origin in index.query("_MklNativeStir").op.made_from] == [["Stir"]]


@pytest.mark.parametrize(
    ("setting", "where", "then", "file", "is_certain"),
    [
        ("0", "{{function_node __wrapped___MklNativeStir_device_/CPU:0}}", " [Op:Stir]", "mkl_stir_op.cc", True),
        ("1", "{{function_node __wrapped__Stir_device_/CPU:0}}", " [Op:Stir]", "stir_op.cc", True),
        ("0", "", "\n [[{{node Stir}}]]", "stir_op.cc", True),
        ("1", "", "\n [[{{node Stir}}]]", "mkl_stir_op.cc", False),  # With float64 it would be the other.
    ],
)
def test_explain_chooses_by_what_ran(index, monkeypatch, setting, where, then, file, is_certain):
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", setting)
    site = index.explain(SPOON.format(where=where, then=then)).sites[0]
    assert (site.path.rpartition("/")[2], site.certain) == (file, is_certain)


def test_a_line_that_onednn_logged_in_passing_settles_nothing(index):
    paste = SPOON.format(where="{{function_node __wrapped__Stir_device_/CPU:0}}", then=" [Op:Stir]")
    site = index.explain(paste + "\nW0000 mkl_layout_pass.cc:1200] harmless").sites[0]
    assert site.path.endswith("/stir_op.cc")


def test_each_device_has_its_own_libraries(index):
    rows = index.sql(
        "SELECT DISTINCT op, device, library, l.line FROM kernels JOIN kernel_libraries AS l ON kernel_id = id "
        "WHERE op IN ('Stir', 'Salt', 'Knead', '_MklNativeStir')"
    ).rows
    assert sorted(rows) == [
        ("Salt", "CPU", "own code", 22),  # To set its output to zero is not its arithmetic.
        ("Stir", "CPU", "Eigen", 5),
        ("Stir", "GPU", "cuBLAS", 6),
        ("Stir", "GPU", "own CUDA kernel", 5),
        ("_MklNativeStir", "CPU", "oneDNN", 5),
    ]


def test_determinism_is_said_for_the_device_that_asks(index, run):
    assert [(one.device, one.effect, one.condition) for one in index.query("Stir").op.determinism] == [
        ("GPU", "refuses", None)
    ]
    assert "takes another path on CPU" in run("query", "Salt").stdout
    assert [op.name for op in index.list(determinism="refuses").ops] == ["Stir"]
    assert [op.name for op in index.list(determinism="any", device="cpu").ops] == ["Every", "Salt"]
    assert "may also give different results" in run("list", "--determinism", "changes").stderr
    assert run("list", "--determinism", "yes").returncode == 2


@pytest.mark.parametrize(
    ("op", "dtype", "runs", "words"),
    [
        ("Stir", "float16", False, "Halves are not stirred"),
        ("Stir", "float64", True, "runs on CPU"),
        ("Knead", "float32", False, "Nobody kneads here"),
        ("_MklNativeStir", "float32", True, "runs on CPU"),
        ("Every", "bool", True, "runs on CPU"),
        ("Every", "int32", False, "takes only bool"),
    ],
)
def test_to_be_registered_is_not_enough(index, op, dtype, runs, words):
    support = index.query(op, device="CPU", dtype=dtype).support
    assert (support.supported, words in support.reason) == (runs, True)


def test_lite_in_both_directions(index, run):
    assert "FULLY_STIRRED, if the dtype is float32" in run("query", "Stir").stdout
    assert "lowered to FULLY_STIRRED, ABS" in run("query", "Salt").stdout
    assert index.query("Knead").op.lite == []
    lite_op = index.query("FULLY_STIRRED").lite_op
    assert (lite_op.made_from, lite_op.part_of, lite_op.dtypes) == (["Stir"], ["Salt"], ["float32", "int8", "int16"])
    assert [index.query("FULLY_STIRRED", dtype=dtype).support.supported for dtype in ("int8", "int32")] == [True, False]


def test_with_no_patterns_nothing_is_said_to_need_flex(small):
    assert small.query("Blend").op.lite is None


@pytest.mark.parametrize("path", [path for path in TREE if "runtime" in path or "transforms" in path or "grap" in path])
def test_damaged_rules_raise_nothing_and_line_ends_change_nothing(path):
    def read(data):
        if path.endswith(".td"):
            return read_tablegen(data).patterns
        facts = extract_cpp(data, path).facts
        return [*facts.graph_rules, *facts.lite_patterns]

    data, chance = TREE[path].replace("\n        ", "\n").encode(), random.Random(31)
    assert read(data) == read(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")) != []
    for _ in range(200):
        start = chance.randrange(len(data))
        damaged = (
            data[:start] + chance.choice([b"", b"(", b"}", b'"', b"<", b","]) + data[start + chance.randrange(30) :]
        )
        assert all(1 <= rule.line <= damaged.count(b"\n") + 1 for rule in read(damaged))
