"""Answers that would be easy to state wrongly: chains, the ops of things with none, and names that are not there."""

import codecs
import inspect
from operator import attrgetter
from pathlib import Path

import pytest
from samples import World, write_files

import tfindex
from tfindex.faces.face_index import open_for_face

KERNELS = "tensorflow/core/kernels/"
DISPATCH = {
    "tensorflow/core/framework/types.h": """
        #define CALL_REALS(m) m(float) m(Eigen::half)
        namespace tensorflow {
        class OpKernel { public: virtual void Compute(Context* ctx) = 0; };
        class Stage : public OpKernel {
          void Compute(Context* ctx) override { ComputeMatrix(ctx); }
          virtual void ComputeMatrix(Context* ctx) = 0;
        };
        class Status { bool ok(); };
        inline Status OkStatus() { return Status(); }
        void Dispatch(OpKernel* kernel) { kernel->Compute(nullptr); }
        }
        """,
    KERNELS + "fold_op.cc": """
        #include "tensorflow/core/framework/types.h"
        namespace tensorflow {
        void Iron() {}
        class PleatOp : public Stage { void ComputeMatrix(Context* ctx) override { Iron(); } static void Measure() {} };
        class FoldOp : public Stage { void ComputeMatrix(Context* ctx) override { PleatOp::Measure(); } };
        REGISTER_OP("Pleat").Input("x: float");
        REGISTER_KERNEL_BUILDER(Name("Fold").Device(DEVICE_CPU), FoldOp);
        REGISTER_KERNEL_BUILDER(Name("Pleat").Device(DEVICE_CPU), PleatOp);
        }
        """,
    KERNELS + "BUILD": """
        filegroup(name = "everything", srcs = glob(["*.cc"]))
        tf_kernel_library(name = "blends", prefix = "blend")
        cc_library(name = "folds", srcs = ["a.cc"] + if_folding([":fold_op.cc"]))
        cc_library(name = "others", srcs = glob(["z*.cc"], exclude = ["blend_op.cc"]))
        cc_library(name = "android_all", srcs = ["blend_op.cc"])
        """,
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("dispatch"))
    write_files(world.tree, DISPATCH)
    build_file = world.tree / KERNELS / "BUILD"
    build_file.write_bytes(codecs.BOM_UTF8 + build_file.read_bytes().replace(b"\n", b"\r\n"))
    assert world.build().returncode == 0
    with tfindex.open_index(world.db) as index:
        yield index


def names_in(chain):
    return [hop.symbol.name.rpartition("::")[2].rpartition(".")[2] for hop in chain]


def test_a_chain_goes_through_the_op_that_runs_and_on_to_its_kernel(index):
    chain = index.callees("tf.blend", to="kernel").chain
    assert names_in(chain) == ["blend", "_blend", "blend", "Compute", "Compute"]
    assert (chain[-1].how, chain[-1].symbol.name) == ("kernel", "tensorflow::BaseBlendOp::Compute")


def test_only_the_kernels_of_that_op_follow(index):
    assert names_in(index.callees("tf.math.fold_up", to="FoldOp::ComputeMatrix").chain)[-1] == "ComputeMatrix"
    other = index.callees("tf.math.fold_up", to="PleatOp::ComputeMatrix")
    assert (other.chain, other.found) == ([], False)
    assert "part of other ops' kernels" in other.notes[0]
    assert not index.callees("tf.math.fold_up", to="Iron").found
    assert index.callees("tf.math.fold_up", to="PleatOp::Measure").found


def test_where_no_op_is_known_any_kernel_may_follow(index):
    assert index.callees("Dispatch", to="PleatOp::ComputeMatrix").chain[-1].certainty == "likely"


@pytest.mark.parametrize(("op", "target"), [("Blend", "blends"), ("Fold", "folds")])
def test_the_target_that_compiles_a_kernel(index, op, target):
    built = [file.name for file in index.refs(op).files if file.role == "build"]
    assert built == [f"//tensorflow/core/kernels:{target}"]


def test_a_place_that_is_only_scanned_is_a_name(index):
    (target,) = [file.location for file in index.refs("Fold").files if file.role == "build"]
    for typed in (str(target), f"{target.path}:{target.line}"):
        assert index.query(typed).definition.location == target


def test_another_letter_case_is_only_a_suggestion_in_cpp(index):
    gone, miscased = index.query("Status::OK"), index.query("tensorflow::dispatch")
    assert (gone.definition, gone.notes) == (None, ["Status::OK was removed. Write absl::OkStatus()."])
    assert (miscased.found, miscased.suggestions[0].name) == (False, "tensorflow::Dispatch")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Dispach", "tensorflow::Dispatch"),
        ("FoldOp::Comptue", "tensorflow::Stage::Compute"),
        ("CALL_REAL", "CALL_REALS"),
    ],
)
def test_a_misspelt_cpp_name(index, typed, meant):
    assert index.query(typed).suggestions[0].name == meant


@pytest.mark.parametrize(
    ("typed", "meant"), [("tf.layers.conv2", "tf.layers.conv2d"), ("tf.estimator.Estimatr", "tf.estimator.Estimator")]
)
def test_a_name_that_never_was_is_not_gone(small, typed, meant):
    answer = small.query(typed)
    assert (answer.found, answer.suggestions[0].name) == (False, meant)
    assert "is gone" not in answer.notes[0]
    assert small.query(meant).found


@pytest.mark.parametrize(
    ("typed", "name", "release"),
    [
        ("slim.conv2d", "tf.contrib.slim.conv2d", "1.15"),
        ("tf.placeholder", "tf.placeholder", "1.15"),
        ("2.4", "2.4", "2.4"),
    ],
)
def test_a_search_leads_to_the_history(small, run, typed, name, release):
    past = small.search(typed).history
    assert (past.name, past.release) == (name, release)
    assert f"tfindex history {release}" in " ".join(run("search", typed).stdout.split())


def test_a_current_name_needs_no_history(small):
    assert small.search("tf.blend").history is None


def test_a_name_keeps_its_place_beside_one_of_its_parameters(wheel):
    found = [symbol.name for symbol in wheel.search("conv2d padding").results[:2]]
    assert set(found) == {"tf.nn.conv2d", "tf.keras.layers.Conv2D"}


@pytest.mark.parametrize(
    ("words", "name"),
    [("count the flops of a model", "profiler.profile"), ("freeze variables to constants", "variables_to_constants")],
)
def test_search_reaches_an_old_name_with_no_successor(wheel, words, name):
    assert any(symbol.name.endswith(name) for symbol in wheel.search(words).results[:5])


def test_a_variable_is_completed_by_its_public_class(wheel):
    with open_for_face(wheel.path) as opened:
        assert opened.starting_with("model.fit", 5)[0].name == "tf.keras.Model.fit"


@pytest.mark.parametrize(
    "name",
    [
        *("tf.distribute.MultiWorkerMirroredStrategy", "tf.keras.Model", "tf.keras.Model.save"),
        *("tf.keras.Sequential", "tf.distribute.TPUStrategy", "tf.map_fn"),
        *("tf.keras.layers.GRU.get_config", "tf.keras.layers.GRU.activation", "tf.linalg.LinearOperator.matvec"),
    ],
)
def test_a_thing_with_no_one_op_gets_none(wheel, name):
    answer = wheel.query(name)
    assert answer.op is None
    assert name.endswith("matvec") or not any(call.ops for call in answer.work)


def test_a_function_is_not_given_the_checks_of_another(wheel):
    def messages(name):
        return " ".join(check.message or "" for check in opened.requirements("Conv2D", name))

    with open_for_face(wheel.path) as opened:
        assert "NCW" in messages("tf.nn.conv1d")
        assert "NCW" not in messages("tf.nn.conv2d")


def test_a_grid_has_no_row_that_says_nothing(wheel):
    with open_for_face(wheel.path) as opened:
        grid = opened.grid("MatMul", "tf.keras.layers.Dense")
    assert (grid.of_function, list(grid.of_op)[:1]) == ({}, ["CPU"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["keras.applications.ResNet50", "map_fn", "quantization.quantize", "signal.rfft", "signal.rfft2d"]
)
def test_a_docstring_is_the_one_that_help_shows(wheel, name):
    import tensorflow as tf

    assert wheel.doc(f"tf.{name}").text == inspect.cleandoc(attrgetter(name)(tf).__doc__)


def test_a_function_with_several_ops_leads_to_the_kernel_of_the_first(wheel):
    answer = wheel.callees("tf.keras.layers.BatchNormalization", to="kernel")
    assert (answer.chain[-1].how, "does not run one single op" in answer.notes[0]) == ("kernel", True)


def test_a_kernels_class_is_an_end_and_xla_has_no_eager_stack(index):
    assert index.callees("tf.math.fold_up", to="FoldOp").chain[-1].symbol.name == "tensorflow::Stage::Compute"
    compiled = index.callees("tf.blend", to="BlendOp::Compile").chain
    assert (names_in(compiled)[-2:], compiled[-1].certainty) == (["blend", "Compile"], "likely")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("K.clear_session", "clear_session"), ("ds.map", "tf.data.Dataset.map"), ("sess.run", "Session.run")],
)
def test_the_names_that_code_gives_to_things(wheel, typed, meant):
    with open_for_face(wheel.path) as opened:
        assert opened.query(typed).definition.name.endswith(meant)
        assert opened.starting_with(typed, 5)[0].name.endswith(meant)


def test_a_half_typed_old_name_is_completed_and_a_number_is_no_release(small):
    with open_for_face(small.path) as opened:
        assert "tf.layers.dense" in [one.name for one in opened.starting_with("tf.layers.den", 5)]
        assert opened.in_history("1.0e-7") is None


def test_a_name_in_another_packages_module_is_not_denied(wheel):
    assert wheel.query("tf.compat.v1.flags.DEFINE_string").found


def test_a_link_out_of_the_sources_does_not_open(index, tmp_path):
    (tmp_path / "private.inc").write_text("int secret;")
    kernels = Path(index.query("FoldOp").definition.location.full_path).parent
    (kernels / "own.inc").write_text("int shown;")
    (kernels / "linked.inc").symlink_to(tmp_path / "private.inc")
    with open_for_face(index.path) as opened:
        assert [opened.has_file(KERNELS + name) for name in ("own.inc", "linked.inc")] == [True, False]


def test_code_side_by_side(small, world):
    edited = world.site / "tensorflow/python/ops/blend_ops.py"
    edited.write_text("\n" + edited.read_text().replace("weight < 0", "weight <= 0"))
    assert world.build().returncode == 0
    with open_for_face(small.path) as old, open_for_face(world.db) as new:
        (row,) = [row for row in old.side_by_side(new, "tf.blend").rows if row.differs]
    assert (row.old, row.new) == ((11, "  if weight < 0:"), (12, "  if weight <= 0:"))


def test_the_uses_of_a_namespace_are_not_denied(small):
    assert "not indexed" in small.refs("tensorflow::functor").notes[-1]


def test_a_bare_message_is_not_put_in_tf_keras_as_a_fact(wheel):
    (site, *_) = wheel.explain("ValueError: ReduceLROnPlateau does not support a factor >= 1.0. Got 2").sites
    assert not (site.path.startswith("tf_keras/") and site.certain)
