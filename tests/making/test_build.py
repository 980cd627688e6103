"""What goes into an index, and that building again gives what building afresh would."""

import codecs
import json
import os
import shutil
import sqlite3
import sys

import pytest
from samples import TREE, World, code, empty_environment, rows_of, write_files

import tfindex
from tfindex.common.format import DamagedIndexError, unreadable


def values(db, query):
    with tfindex.open_index(db) as index:
        return [row[0] for row in index.sql(query).rows]


def test_outside_the_default_folders_only_registering_files_and_their_headers_count(small_world):
    assert values(small_world.db, "SELECT path FROM files WHERE path GLOB '*tools/[in]*' OR path GLOB '*_test*'") == [
        "tensorflow/tools/named.cc",
        "tensorflow/tools/named.h",
    ]


@pytest.mark.slow
def test_options_are_remembered_until_forgotten(world, run):
    write_files(world.folder / "mine", {"a.cc": 'REGISTER_OP("Mine");'})
    assert (
        run(
            "build",
            "--python",
            world.folder / "env",
            "--source",
            world.tree / "tensorflow",
            "--extra",
            world.folder / "mine",
            "--all-sources",
        ).returncode
        == 0
    )
    assert run("build", "--python", world.python).returncode == 0
    assert [run("query", name, "--db", "9.1").returncode for name in ("Mine", "Interpret", "BlendOp")] == [0, 0, 0]
    assert "--download-source" in run("build", "--python", world.python, "--forget").stdout
    assert [run("query", name).returncode for name in ("Mine", "Interpret", "Blend")] == [1, 1, 0]


def test_a_tree_with_no_installed_tensorflow(world, run, monkeypatch):
    write_files(world.tree, {"tensorflow/python/a.py": '@tf_export("stir", v1=["whisk"])\ndef stir(): pass'})
    monkeypatch.setattr("sys.executable", str(empty_environment(world.folder / "bare")[0]))
    monkeypatch.setattr("tfindex.common.cache.places.running_tensorflow", lambda: None)
    assert "pip install tensorflow" in run("build").stderr
    assert run("build", "--source", world.tree).returncode == 0
    assert [run("query", name).returncode for name in ("Blend", "tf.stir", "tf.compat.v1.whisk")] == [0, 0, 0]
    assert run("build").stdout.startswith("Up to date")


def test_mistakes_get_one_message_with_the_next_step(world, run):
    bare = empty_environment(world.folder / "bare")[0]
    for arguments, advice in [
        (["query", "Blend"], "tfindex build"),
        (["info", "--db", "3.0"], "tfindex build --python"),
        (["build", "--python", bare], "pip install tensorflow"),
        (["build", "--python", "no-such-python"], "conda environment"),
        (["build", "--python", world.python, "--source", world.folder / "absent"], "checkout"),
        (["build", "--python", world.python, "--source", world.site], "checkout"),
        (["build", "--python", world.python, "--source", world.python], ".tar.gz"),
        (["build", "--python", world.python, "--extra", world.folder / "absent"], "--forget"),
    ]:
        result = run(*arguments)
        assert (result.returncode, result.stderr.count("error: "), advice in result.stderr) == (2, 1, True), arguments


def test_sources_of_another_version_are_pointed_out(world, run):
    (world.tree / "tensorflow/tf_version.bzl").unlink()
    write_files(
        world.tree,
        {
            "tensorflow/core/public/version.h": "#define TF_MAJOR_VERSION 1\n#define TF_MINOR_VERSION 15\n"
            "#define TF_PATCH_VERSION 5"
        },
    )
    assert "TensorFlow 1.15.5, but 9.1.0" in world.build().stderr
    assert "TensorFlow 1.15.5, but 9.1.0" in run("info", "--db", world.db).stderr


@pytest.mark.slow
def test_an_incremental_build_gives_the_rows_of_a_fresh_one(world):
    world.build()
    header, fold = world.tree / "tensorflow/core/framework/types.h", world.tree / "tensorflow/core/kernels/fold_op.cc"

    def replace(file, old, new):
        file.write_bytes(file.read_bytes().replace(old, new))

    for change in [
        lambda: replace(header, b"m(float)", b"m(float) m(double)"),
        lambda: replace(fold, b"ctx) {}", b"ctx) {\n  Stage other; other.Compute(ctx);\n}"),  # Only a body.
        lambda: replace(header, b"class OpKernel {};", b"\n\nclass OpKernel {};"),  # Only places.
        lambda: replace(header, b"class OpKernel {};", b"class OpKernel {}; Status CheckBowl(Context* c);"),
        lambda: fold.unlink(),
        lambda: write_files(
            world.tree, {"tensorflow/tools/named.cc": "void Quiet() {}", "tensorflow/core/kernels/blend_op.cc": ""}
        ),
        lambda: write_files(world.site, {"keras/src/layers.py": "class Blender: pass"}),
    ]:
        before = rows_of(world.db)
        change()
        world.build()
        incremental = rows_of(world.db)
        world.build_afresh("--jobs", "1")
        assert before != incremental == rows_of(world.db)


def test_python_is_linked_again_when_only_a_binding_changes(world):
    module = 'PYBIND11_MODULE(_pywrap_cook, m) {{ m.def("{}", [] {{}}); }}'
    user = "from tensorflow.python import _pywrap_cook\ndef bake(): _pywrap_cook.Bake()"
    called = "SELECT name FROM calls JOIN symbols ON id = callee_id WHERE kind = 'binding'"
    write_files(world.site, {"tensorflow/python/_pywrap_cook.so": "", "tensorflow/python/kitchen.py": user})
    for name, expected in [("Boil", []), ("Bake", ["Bake"])]:
        write_files(world.tree, {"tensorflow/python/cook_wrapper.cc": module.format(name)})
        assert world.build().returncode == 0
        assert values(world.db, called) == expected


def test_a_file_is_linked_again_when_only_its_headers_includes_change(world):
    folder = "tensorflow/core/kernels/"
    files = {
        "first.h": "int Count();",
        "second.h": "int Count();",
        "user.cc": f'#include "{folder}between.h"\nint Twice() {{ return Count(); }}',
    }
    write_files(world.tree / folder, files)
    declaring = "SELECT symbols.path FROM refs JOIN symbols ON id = symbol_id WHERE name = 'Count'"
    for header in ("first.h", "second.h"):
        write_files(world.tree / folder, {"between.h": f'#include "{folder}{header}"'})
        assert world.build().returncode == 0
        assert values(world.db, declaring) == [folder + header]


def test_files_as_windows_saves_them_under_any_path_give_the_same_rows(small_world, tmp_path):
    world = World(tmp_path / "张 三 #1 100%")
    for file in [*world.tree.rglob("*.*"), *world.site.rglob("*.py")]:
        file.write_bytes(codecs.BOM_UTF8 + file.read_bytes().replace(b"\n", b"\r\n"))
    assert world.build().returncode == 0
    assert rows_of(world.db) == rows_of(small_world.db)
    with tfindex.open_index(world.db) as index:
        assert (
            index.source("Fold").snippets[0].code
            == code(TREE["tensorflow/core/ops/math_ops.cc"]).decode().splitlines()[12]
        )


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs links and resource limits")
def test_bad_files_never_stop_a_build_even_under_a_memory_cap(world, run):
    import resource

    folder = world.folder / "mine"
    bad = {
        "syntax.py": b"def broken(:\ndef fine(): pass\n",
        "braces.cc": b"void F() { {",
        "utf16.cc": "void F() {}".encode("utf-16"),
        "huge.cc": b" " * 9_000_000,
        "deep.py": b"def f():\n  return " + b"[" * 20_000 + b"]" * 20_000,
        "deep.cc": b"namespace a {" * 20_000 + b"}" * 20_000,
        "bomb.cc": b"".join(b"#define M%d(x) M%d(x x)\n" % (n + 1, n) for n in range(60)) + b"M60(REGISTER_OP);",
    }
    folder.mkdir()
    for name, data in {**bad, "latin1.py": b"def caf():\n  'caf\xe9'\n"}.items():
        (folder / name).write_bytes(data)
    (folder / "loop").symlink_to(folder)
    (folder / "gone.cc").symlink_to(folder / "absent")

    def cap_memory():
        if sys.platform == "linux":  # macOS refuses this limit.
            resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    built = world.build("--extra", folder, preexec_fn=cap_memory)
    assert built.returncode == 0, built.stderr
    problems = json.loads(run("info", "--json", "--db", world.db).stdout)["problems"]
    assert sorted(map(os.path.basename, problems)) == sorted([*bad, "gone.cc"])
    assert values(world.db, "SELECT count(*) FROM symbols WHERE name IN ('caf', 'FoldOp') AND kind != 'method'") == [2]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("start", "cause"),
    [
        ("import missing_library", "missing_library"),
        ("import os; os._exit(11)", "exit status 11"),
        ("import time; time.sleep(600)", "no answer in 3 s"),
    ],
)
def test_a_tensorflow_that_cannot_be_imported_still_gets_a_static_index(world, run, monkeypatch, start, cause):
    package = world.site / "tensorflow/__init__.py"
    package.write_text(package.read_text().replace("import missing_library", start))
    monkeypatch.setenv("TFINDEX_PROBE_TIMEOUT", "3")
    assert cause in " ".join(world.build().stdout.split())
    assert cause in " ".join(run("query", "Blend", "--db", world.db).stdout.split())
    assert values(world.db, "SELECT DISTINCT in_runtime FROM kernels") == [None]


def test_answers_say_when_they_are_stale(world, run):
    world.build()
    ask = ("query", "Blend", "--db", world.db)
    assert run(*ask).stderr == ""
    write_files(world.tree, {"tensorflow/core/ops/math_ops.cc": "// Unheard-of"})
    assert "stale" in run(*ask).stderr
    assert "Unheard-of" in run("grep", "Unheard", "--db", world.db).stdout
    world.build()
    write_files(world.site, {"tensorflow/__init__.py": "# An upgrade."})
    assert "stale" in run("query", "BlendOp", "--db", world.db).stderr


def test_a_read_only_copy_from_another_machine_still_answers(world, run, tmp_path):
    world.build()
    copy = shutil.copy(world.db, tmp_path / "copy.db")
    copy.chmod(0o444)
    shutil.rmtree(world.tree)
    shutil.rmtree(world.folder / "env")
    result = run("query", "Blend", "--db", copy)
    assert (result.returncode, "BlendOp" in result.stdout, "stale" in result.stderr) == (0, True, True)
    assert [run(*command, "--db", copy).returncode for command in (["source", "Blend"], ["build"])] == [2, 2]


def test_an_old_sqlite_is_named_and_the_index_is_not_called_damaged(small, run, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 15, 0))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.15.0")
    result = run("query", "Blend")
    said = " ".join(result.stderr.split())
    assert (result.returncode, "SQLite 3.15.0" in said, "3.16 or newer" in said) == (2, True, True)
    assert "damaged" not in said


@pytest.mark.parametrize(
    ("said", "is_damaged"),
    [("no such module: fts5", False), ("no such table: json_each", False), ("no such table: symbols", True)],
)
def test_a_part_that_sqlite_lacks_is_no_damage(said, is_damaged):
    error = unreadable("index.db", sqlite3.OperationalError(said))
    assert (isinstance(error, DamagedIndexError), "FTS5 and JSON" in str(error)) == (is_damaged, not is_damaged)


def test_diff(world, small_world, run):
    ops, kernels = (world.tree / "tensorflow/core" / name for name in ("ops/math_ops.cc", "kernels/blend_op.cc"))
    ops.write_text(ops.read_text().replace("bool = false", "bool = true") + '\nREGISTER_OP("Whisk").Attr("n: int");')
    kernels.write_text(kernels.read_text().replace("GPU, float", "GPU, double"))
    module = world.site / "tensorflow/python/ops/blend_ops.py"
    module.write_text(module.read_text().replace("def cast_like(x)", "@deprecated(None, 'Stop.')\ndef cast_like(x, y)"))
    write_files(
        world.site,
        {
            "tensorflow/python/ops/blend_grad.py": 'ops.NotDifferentiable("Fold")',
            "tensorflow/_api/v2/compat/v1/__init__.py": "",
        },
    )
    world.build()
    changes = json.loads(run("diff", small_world.db, world.db, "--json").stdout)["changes"]
    assert [(change["section"], change["change"], change["name"]) for change in changes] == [
        ("names", "removed", "tf.compat.v1.to_blend"),
        ("ops", "added", "Whisk"),
        ("deprecations", "added", "tf.cast_like"),
        ("signatures", "changed", "tf.cast_like"),
        ("attrs", "changed", "Blend gently"),
        ("kernels", "changed", "Blend GPU"),
        ("gradients", "removed", "Blend"),
    ]
    assert "+T=float64 -T=float32" in run("diff", small_world.db, world.db, "--section", "kernels").stdout


def test_a_name_that_was_written_since_the_build_gets_the_warning(world, run):
    write_files(world.folder / "mine", {"net.py": "def old(): pass"})
    world.build("--extra", world.folder / "mine")
    write_files(world.folder / "mine", {"net.py": "def old(): pass\ndef brand_new(): pass"})
    ended = run("query", "brand_new", "--db", world.db)
    assert (ended.returncode, "net.py changed" in ended.stderr) == (1, True)
