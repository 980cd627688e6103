"""Which work a second build repeats, and that what it keeps is still right."""

import sqlite3
from contextlib import closing

import pytest
from samples import rows_of, write_files

import tfindex

USES_BLEND = "import tensorflow as tf\ndef mix(x): return tf.blend(x, x)\n"
FUNCTOR = """
    template <> struct Stir<CPUDevice> { void operator()() { %s; } };
    class StirOp : public OpKernel { void Compute(Context* c) { Stir<CPUDevice>()(); } };
    REGISTER_OP("%s");
    REGISTER_KERNEL_BUILDER(Name("%s").Device(DEVICE_CPU), StirOp);
    """


def values(world, query):
    with tfindex.open_index(world.db) as index:
        return [tuple(row) for row in index.sql(query).rows]


def parts_linked_after(world, change):
    """A part that is kept anew is a new row of the shelf."""

    def kept():
        (shelf,) = world.folder.glob("cache/**/shelf")
        with closing(sqlite3.connect(shelf)) as connection:
            return set(connection.execute("SELECT path, rowid FROM items WHERE slot = 'files'"))

    before = kept()
    change()
    assert world.build().returncode == 0
    linked, incremental = {name for name, _ in kept() - before}, rows_of(world.db)
    world.build_afresh()
    assert rows_of(world.db) == incremental
    return linked


@pytest.mark.parametrize(
    ("root", "files", "linked"),
    [
        ("mine", {"layer.py": USES_BLEND, "a_new.py": "def first(): raise ValueError('No.')"}, set()),
        pytest.param("mine", {"op.cc": 'REGISTER_OP("Mine");'}, {"cpp", "cpp ops"}, marks=pytest.mark.slow),
        pytest.param(
            "mine",
            {"wrap.py": '"""MACHINE GENERATED"""\ndef mine():\n  x._apply_op_helper("Mine")'},
            {"cpp", "cpp ops"},
            marks=pytest.mark.slow,
        ),
        ("site", {"keras/src/layers.py": "class Blender: pass"}, {"python", "python ops"}),
        pytest.param(
            "tree",
            {"tensorflow/core/kernels/fold_op.cc": "void Other() {}"},
            {"cpp", "cpp ops"},
            marks=pytest.mark.slow,
        ),
    ],
)
def test_only_the_parts_that_a_change_touches_are_linked(world, root, files, linked):
    world.mine = world.folder / "mine"
    write_files(world.mine, {"layer.py": "def mix(x): pass"})
    world.build("--extra", world.mine)
    assert parts_linked_after(world, lambda: write_files(getattr(world, root), files)) == linked


def test_the_users_patches_count_for_their_code_and_not_for_tensorflow(world, small_world):
    patches = "from tensorflow.python.ops import blend_ops, gen_blend_ops\ntf.mixed = mix\n"
    patches += "def folded(x): return gen_blend_ops.fold(x)\nblend_ops.stirred = folded\n"
    write_files(world.folder / "mine", {"a.py": USES_BLEND + patches + "def use(x): return blend_ops.stirred(x)"})
    world.build("--extra", world.folder / "mine")
    for query in ("SELECT * FROM api_names", "SELECT * FROM refs WHERE path != 'a.py'"):
        assert values(world, query) == values(small_world, query)
    with tfindex.open_index(world.db) as index:
        assert ("Blend" in str(index.query("a.mix")), "Fold" in str(index.query("a.use"))) == (True, True)


def test_a_generated_wrapper_of_the_users_documents_their_op(world):
    wrapper = '"""MACHINE GENERATED"""\ndef mine():\n  r"""Is all mine."""\n  x._apply_op_helper("Mine")'
    write_files(world.folder / "mine", {"op.cc": 'REGISTER_OP("Mine");', "wrap.py": wrapper})
    world.build("--extra", world.folder / "mine")
    assert values(world, "SELECT summary FROM ops WHERE name = 'Mine'") == [("Is all mine.",)]


def test_each_copy_of_a_functor_serves_the_kernels_of_its_own_folder(world):
    include = '#include "tensorflow/core/framework/types.h"\n#include "shared/stir.h"\n'
    files = {"shared/stir.h": "template <typename Device> struct Stir;"}
    for op, work in (("First", "RE2::FullMatch(a, b)"), ("Second", "jpeg::Compress(a)")):
        files[f"{op}/stir.cc"] = include + FUNCTOR % (work, op, op)
    write_files(world.folder / "mine", files)
    world.build("--extra", world.folder / "mine")
    query = "SELECT op, library FROM kernels JOIN kernel_libraries ON id = kernel_id WHERE op IN ('First', 'Second')"
    assert values(world, query) == [("First", "RE2"), ("Second", "libjpeg")]
