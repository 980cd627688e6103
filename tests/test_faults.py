"""Damage, odd input and the places where people keep their Pythons."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest
from samples import rows_of, write_files

import tfindex
from tfindex import TfindexError
from tfindex.making.locate.interpreters import find_interpreter
from tfindex.making.locate.sources import find_source_tree

QUIET = SimpleNamespace(step=lambda *_: lambda amount: None)


def files_of(tree):
    return {file.relative_to(tree.package): file.read_bytes() for file in tree.package.rglob("*") if file.is_file()}


@pytest.mark.parametrize("kind", ["gztar", "zip"])
def test_a_damaged_archive_is_refused_or_gives_the_same_files(world, kind):
    archive = world.folder / os.path.basename(shutil.make_archive(world.folder / "a", kind, world.folder, "tree"))
    whole, wanted, refused = archive.read_bytes(), files_of(find_source_tree(str(archive), QUIET)), 0
    for bit in random.Random(1).sample(range(8 * len(whole)), 100):
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        (copy := archive.with_stem(f"flipped{bit}")).write_bytes(damaged)
        try:
            assert files_of(find_source_tree(str(copy), QUIET)) == wanted
        except TfindexError:
            refused += 1
    assert refused > 30


@pytest.mark.slow
def test_force_unpacks_again(world, run):
    archive = shutil.make_archive(world.folder / "a", "gztar", world.folder, "tree")
    assert run("build", "--python", world.python, "--source", archive).returncode == 0
    next((world.folder / "cache").rglob("fold_op.cc")).unlink()
    assert run("build", "--python", world.python, "--force").returncode == 0
    assert "fold_op.cc" in run("query", "FoldOp").stdout


@pytest.mark.slow
@pytest.mark.parametrize("slot", ["note", "cpp", "links", "registrations", "words", "files", "blank", "includes"])
def test_a_damaged_shelf_is_made_again(world, small_world, slot):
    world.build()
    with closing(sqlite3.connect(next(world.folder.glob("cache/work/*/shelf")))) as shelf, shelf:
        assert shelf.execute("UPDATE items SET value = substr(value, 1, 9) WHERE slot = ?", [slot]).rowcount
    os.utime(world.tree / "tensorflow/core/framework/types.h", (1, 1))
    assert world.build().returncode == 0
    assert rows_of(world.db) == rows_of(small_world.db)


def test_extra_files_with_odd_spaces_in_their_names(world):
    write_files(world.folder / "mine", {"a\u3000b.py": "def wide(): pass", "c\xa0d.cc": "void Unbroken() {}"})
    world.build("--extra", world.folder / "mine")
    with tfindex.open_index(world.db) as index:
        assert [index.query(name).found for name in ("wide", "Unbroken")] == [True, True]


def test_a_misspelt_field_of_a_text_graph(wheel, run, tmp_path):
    (tmp_path / "g.pbtxt").write_text('node { name: "a" op: "NoOp" }\nnodes { name: "b" op: "Abs" }')
    ended = run("model", tmp_path / "g.pbtxt")
    assert (ended.returncode, "nodes" in ended.stderr) == (2, True)


@pytest.mark.parametrize("command", [["model"], ["check"], ["explain", "--file"], ["info", "--db"]])
def test_a_path_that_starts_with_a_tilde(wheel, run, command):
    assert run(*command, "~x.pb").returncode == 2


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-"])
def test_a_closed_standard_stream(small, closed):
    ended = subprocess.run(["sh", "-c", f'"$0" -m tfindex query Blend {closed}', sys.executable], capture_output=True)
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_a_jupyter_traceback_as_an_argument(small, run):
    paste = "-" * 75 + "\nValueError  Traceback (most recent call last)\n\n"
    assert (
        "blend_ops.py:12"
        in run("explain", paste + "ValueError: The weight of a blend cannot be negative, but it is -1.").stdout
    )


def test_sql_values_have_a_limit(small, run):
    ended = run("sql", "SELECT zeroblob(90000000) FROM ops")
    assert (ended.returncode, "MB" in ended.stderr) == (2, True)


def test_the_cache_lists_and_removes_only_its_own(world, run):
    run("build", "--python", world.python)
    world.build()
    entries = json.loads(run("cache", "--json").stdout)["entries"]
    assert [(entry["kind"], entry["size"] > 0) for entry in entries] == [("index", True), ("work", True)]
    assert [run("cache", "--remove", name).returncode for name in ("9.1.0", world.db, "9.1.0")] == [0, 0, 2]
    assert (json.loads(run("cache", "--json").stdout)["entries"], world.db.exists()) == ([], True)


def test_python_by_its_command_or_its_conda_name(world, monkeypatch):
    monkeypatch.setenv("PATH", str(world.python.parent))
    assert os.path.samefile(find_interpreter("python"), world.python)
    monkeypatch.setenv("CONDA_ENVS_PATH", str(world.folder))
    assert find_interpreter("env") == str(world.python)
    with pytest.raises(TfindexError, match="conda"):
        find_interpreter("no-such-environment")


@pytest.mark.slow
@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "CONDA_PREFIX"])
def test_on_its_own_it_uses_the_activated_environment(world, run, monkeypatch, variable):
    monkeypatch.setattr("tfindex.common.cache.places.running_tensorflow", lambda: None)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setenv(variable, str(world.folder / "env"))
    assert "9.1.0" in run("build").stdout
    other = type(world)(world.folder / "other")
    run("build", "--python", other.python)
    assert str(world.site.resolve()) in run("query", "tf.blend").stdout


@pytest.mark.slow
@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_first_build_in_a_terminal_offers_the_sources(world, run, monkeypatch, is_terminal):
    asked = []
    monkeypatch.setattr("rich.prompt.Confirm.ask", lambda question, **_: asked.append(question))
    for stream in (sys.stdin, sys.stderr):
        monkeypatch.setattr(type(stream), "isatty", lambda _: is_terminal, raising=False)
    assert [run("build", "--python", world.python, "--force").returncode for _ in range(2)] == [0, 0]
    assert len(asked) == is_terminal


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_removing_a_link_from_the_cache_leaves_what_it_leads_to(world, run):
    (world.folder / "cache/sources").mkdir(parents=True)
    (world.folder / "cache/sources/abc123").symlink_to(world.tree)
    assert run("cache", "--remove", "abc123").returncode == 0
    assert (world.tree / "tensorflow/tf_version.bzl").exists()
    assert json.loads(run("cache", "--json").stdout)["entries"] == []
