"""The atlas: what its script draws from a sample tree, and what a build makes of it where the sources are absent."""

import importlib
import random
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from samples import World, write_files

from tfindex.common.fingerprints import WORD, fingerprints_of, runs_in
from tfindex.common.history.releases import TENSORFLOW, release_named
from tfindex.common.rows import KernelRow
from tfindex.making.link.cpp.atlas import tables
from tfindex.making.link.cpp.atlas.joining import AtlasJoin
from tfindex.making.link.cpp.implementations import Implementation
from tfindex.making.link.cpp.includes import Includes
from tfindex.making.link.cpp.program import CppProgram

KERNELS = "tensorflow/core/kernels"
# Two real ops, with their real files and classes around made-up code.
TREE = {
    "tensorflow/core/framework/common_shape_fns.h": """
        namespace tensorflow { namespace shape_inference { Status UnchangedShape(InferenceContext* c); } }
        """,
    "tensorflow/core/framework/common_shape_fns.cc": """
        #include "tensorflow/core/framework/common_shape_fns.h"
        namespace tensorflow { namespace shape_inference { Status UnchangedShape(InferenceContext* c) {} } }
        """,
    "tensorflow/core/ops/math_ops.cc": """
        #include "tensorflow/core/framework/common_shape_fns.h"
        namespace tensorflow {
        REGISTER_OP("Bucketize").Input("x: float").Output("y: int32").SetShapeFn(shape_inference::UnchangedShape);
        }
        """,
    "tensorflow/core/ops/nn_ops.cc": """
        REGISTER_OP("NthElement").Input("x: float").Output("y: float").SetShapeFn([](InferenceContext* c) {});
        """,
    "tensorflow/lite/delegates/flex/allowed.cc": 'static Names allowlisted_flex_ops = Names({"Bucketize"});',
    f"{KERNELS}/bucketize_op.cc": """
        namespace tensorflow {
        namespace functor {
        template <typename T> struct BucketizeFunctor<CPUDevice, T> { static Status Compute(T* out) {} };
        }
        template <typename Device, typename T>
        class BucketizeOp : public OpKernel {
          void Compute(Context* ctx) override {
            OP_REQUIRES(ctx, dry, errors::InvalidArgument("The bucket leaks at height ", height, ", so mend it."));
            functor::BucketizeFunctor<Device, T>::Compute(out);
          }
        };
        REGISTER_KERNEL_BUILDER(Name("Bucketize").Device(DEVICE_CPU), BucketizeOp<CPUDevice, float>);
        }
        """,
    "tensorflow/compiler/tf2xla/kernels/bucketize_op.cc": """
        namespace tensorflow {
        class BucketizeOp : public XlaOpKernel { void Compile(Context* ctx) override {} };
        REGISTER_XLA_OP(Name("Bucketize"), BucketizeOp);
        }
        """,
    "tensorflow/compiler/mlir/lite/transforms/legalize_patterns.td": """
        def Buckets : Pat<(TF_BucketizeOp $x), (TFL_BucketizeOp $x)>;
        """,
    "tensorflow/lite/core/kernels/register.cc": """
        namespace tflite { namespace ops { namespace builtin {
        TfLiteRegistration* Register_BUCKETIZE();
        void Resolve() { AddBuiltin(BuiltinOperator_BUCKETIZE, Register_BUCKETIZE()); }
        } } }
        """,
    "tensorflow/lite/kernels/bucketize.cc": """
        namespace tflite { namespace ops { namespace builtin {
        namespace bucketize {
        TfLiteStatus Prepare(Node* node) {}
        TfLiteStatus Eval(Node* node) {
          switch (node->type) {
            case kTfLiteFloat32: case kTfLiteFloat64: case kTfLiteInt32: case kTfLiteInt64: return Sorted(node);
          }
        }
        }
        TfLiteRegistration* Register_BUCKETIZE() {
          static TfLiteRegistration r = {nullptr, nullptr, bucketize::Prepare, bucketize::Eval};
          return &r;
        }
        } } }
        """,
}


@pytest.fixture(scope="module")
def script():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "scripts/atlas")
        yield importlib.import_module


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("atlas"))
    write_files(world.tree, TREE)
    assert world.build().returncode == 0
    with closing(sqlite3.connect(world.db)) as connection:
        connection.row_factory = sqlite3.Row
        yield connection


@pytest.fixture(scope="module")
def drawn(sources, script, tmp_path_factory):
    folder = tmp_path_factory.mktemp("drawn")
    script("writing").write_atlas(script("drawing").draw(sources), folder)
    return folder


def lines_of(folder, name):
    return (folder / f"{name}.txt").read_text(encoding="utf-8").splitlines()


def join(atlas, version):
    return AtlasJoin(atlas, version, CppProgram({}, {}, Includes({})))


def placed(joined, op, device, class_name, constraints="{}"):
    """A kernel as the runtime alone knows it, with the places that the atlas gives."""
    unknown = dict.fromkeys(KernelRow._fields)
    row = KernelRow(**unknown | {"op": op, "device": device, "class_name": class_name, "constraints": constraints})
    entry = joined.kernels.entry_for(row)
    return entry and joined.kernels.placed(row, Implementation(), entry)[0]


@pytest.mark.parametrize(("name", "count"), [("ops", 2), ("kernels", 2), ("rewrites", 1), ("lite", 1)])
def test_the_shipped_atlas_has_the_lines_that_its_script_draws_from_the_sample(drawn, name, count):
    real = [line for line in lines_of(drawn, name) if re.match(r"(?i)(Bucketize|NthElement)\|", line)]
    assert len(real) == count
    assert set(real) - set(lines_of(tables.SHIPPED, name)) == set()


def test_the_shipped_atlas_is_as_its_script_writes_it(script, tmp_path):
    script("writing").write_atlas(tables.read_atlas(), tmp_path)
    for file in tables.SHIPPED.glob("*.txt"):
        assert lines_of(tmp_path, file.stem) == lines_of(tables.SHIPPED, file.stem), file.name
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 1_000_000


def test_an_atlas_gives_each_kernel_the_files_that_the_sources_gave(sources, drawn):
    joined = join(tables.read_atlas(drawn), "9.1.0")
    kernels = sources.execute("SELECT * FROM kernels").fetchall()
    assert {kernel["op"] for kernel in kernels} == {"Blend", "Bucketize", "Fold"}
    for kernel in kernels:
        row = placed(joined, kernel["op"], kernel["device"], kernel["class_name"], kernel["_constraints"])
        assert (row.path, row.method_path) == (kernel["path"], kernel["method_path"])
        assert (row.line, row.method_line, row.provenance) == (None, None, "atlas")


def test_an_atlas_has_no_text_of_the_sources_and_still_knows_a_message(drawn):
    written = "".join(file.read_text() for file in drawn.iterdir())
    assert [word for word in ("leaks", "height", "Ingredients", "OP_REQUIRES", "Blends") if word in written] == []
    (check,) = tables.read_atlas(drawn).checks[tables.AtlasFile("kernels/bucketize_op.cc")]
    runs = {run.fingerprint for run in runs_in(WORD.findall("The bucket leaks\nat height 3, so mend it."))}
    assert [tables.read_fingerprint(one) in runs for one in check.fingerprints.split()] == [True, True]


@pytest.mark.parametrize("seed", range(20))
def test_each_phrase_is_found_in_its_message_whatever_the_values(seed):
    rng = random.Random(seed)

    def words(least):
        return [rng.choice(["rank", "of", "Größe", "input", "must", "be"]) for _ in range(rng.randint(least, 60))]

    phrases = [words(1) for _ in range(rng.randint(1, 3))]
    template = [part for phrase in phrases for part in (" ".join(phrase) + ": ", "value")]
    message = [word for phrase in phrases for word in (*phrase, *words(0))]
    fingerprints = fingerprints_of(template)
    assert len(fingerprints) == len(phrases)
    assert set(fingerprints) <= {run.fingerprint for run in runs_in(message)}
    assert [tables.read_fingerprint(tables.written_fingerprint(one)) for one in fingerprints] == fingerprints


@pytest.mark.parametrize("seed", range(20))
def test_a_shortened_path_is_read_back(seed):
    rng = random.Random(seed)
    folders = rng.choices(["tensorflow", "core", "kernels", "ops", "mkl"], k=rng.randint(0, 5))
    path = "/".join([*folders, "a_op.cc"])
    for folder in (tables.OPS_FOLDER, tables.KERNELS_FOLDER, tables.XLA_FOLDER):
        assert tables.whole_path(tables.short_path(path, folder), folder) == path


@pytest.mark.parametrize(
    ("version", "path"),
    [
        ("2.21.0", "linalg/cholesky_op.cc"),
        ("2.4.4", "linalg/cholesky_op.cc"),
        ("2.3.4", "cholesky_op.cc"),
        ("1.15.5", "cholesky_op.cc"),
        ("9.1.0", "linalg/cholesky_op.cc"),
    ],
)
def test_a_file_that_moved_is_given_where_that_release_has_it(version, path):
    assert (
        placed(join(tables.read_atlas(), version), "Cholesky", "CPU", "CholeskyOp<float>").path == f"{KERNELS}/{path}"
    )


def test_a_kernel_of_another_class_gets_no_file():
    assert placed(join(tables.read_atlas(), "2.22.1"), "Cholesky", "CPU", "RewrittenCholeskyOp<float>") is None


def test_kernels_of_one_class_are_told_apart_by_their_dtypes():
    joined = join(tables.read_atlas(), "2.21.0")
    files = [
        placed(joined, "MatMul", "CPU", "BatchMatMulOp<CPUDevice>", f'{{"T": ["{dtype}"]}}').path
        for dtype in ("float32", "complex64")
    ]
    assert files == [f"{KERNELS}/matmul_op_real.cc", f"{KERNELS}/matmul_op_complex.cc"]


def test_a_wheel_denies_only_a_file_that_would_have_left_a_trace(script):
    survey, moves = script("survey").Survey, script("moves")
    kept, moved, gone, traceless = (f"{KERNELS}/{name}.cc" for name in ("kept", "linalg/moved", "gone", "traceless"))
    own = survey(objects={"kept.cc", "moved.cc", "gone.cc"}, paths={kept, moved})
    older = survey(objects={"kept.cc", "moved.cc"}, paths={kept, f"{KERNELS}/moved.cc"})
    surveys = {release_named(TENSORFLOW, "2.3"): older, release_named(TENSORFLOW, "2.21"): own}
    found = moves.moves_of({kept, moved, gone, traceless}, own, surveys)
    assert [(move.file, move.releases, move.path_there) for move in found] == [
        ("gone.cc", "2.3", None),
        ("linalg/moved.cc", "2.3", f"{KERNELS}/moved.cc"),
    ]
