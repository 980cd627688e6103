"""The two promises, against each released commit: its index opens whole, and what it answered is still answered."""

import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from samples import World, rows_of

from tfindex.faces.web.app import create_app

RELEASES = {"0001": "68130fc", "0002": "05f2032", "0003": "c3c6689"}
LATER = [pytest.param(commit, marks=pytest.mark.slow) for commit in list(RELEASES.values())[1:]]
REMOVED = {".diagnosis", ".related_ops"}  # CHANGELOG.md has their steps.
KEYS_ARE_DATA = (".related_ops",)
COMMANDS = [
    "query Blend --all",
    "query tf.blend --device GPU --dtype float16",
    "query tf.mix",
    "query BlendOp",
    "query keras.layers.Blender",
    "query blend_op.cc",
    "doc Blend",
    "source tf.blend",
    "source Blend --device CPU",
    "callers _blend",
    "callers Blend",
    "search mixes",
    "grep CheckBowl",
    "list tf.math",
    "list --ops --device GPU",
    "explain 'The weight of a blend cannot be negative, but it is -1.'",
    "explain \"ModuleNotFoundError: No module named 'tensorflow.contrib'\"",
    "sql --schema",
    "info",
]


@pytest.fixture(scope="module", params=[RELEASES["0001"], *LATER], ids=RELEASES)
def release(request, tmp_path_factory):
    """The small world, built by that release. Its `run` is that release's command."""
    folder, root = tmp_path_factory.mktemp("release"), Path(__file__).parents[1]
    archiving = ["git", "-C", root, "archive", "-o", folder / "code.zip", request.param, "tfindex", "migrations"]
    if not shutil.which("git") or subprocess.run(archiving, check=False).returncode:
        pytest.skip(f"this checkout lacks the commit {request.param}")
    shutil.unpack_archive(folder / "code.zip", folder / "code")
    (folder / "code/migrations").rename(folder / "code/tfindex/migrations")
    world = World(folder)
    how = {"cwd": folder / "code", "env": os.environ | {"PYTHONPATH": str(folder / "code")}}
    assert world.build(**how).returncode == 0
    world.run = lambda *words: subprocess.check_output([sys.executable, "-m", "tfindex", *words], **how)
    world.db.chmod(0o444)
    world.has_references = request.param != RELEASES["0001"]
    return world


def keys_of(answer, above=""):
    if isinstance(answer, list):
        return {key for item in answer for key in keys_of(item, above)}
    items = answer.items() if isinstance(answer, dict) and above not in KEYS_ARE_DATA else ()
    return {key for name, value in items for key in {f"{above}.{name}"} | keys_of(value, f"{above}.{name}")}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_old_command_answers_with_the_old_keys(release, small_world, run, command):
    before, words = release.db.read_bytes(), shlex.split(command)
    old = keys_of(json.loads(release.run(*words, "--json", "--db", release.db)))
    for db in (release.db, small_world.db):
        new = json.loads(run(*words, "--json", "--db", db).stdout)
        of_no_cause = {key for key in old if key.startswith(".causes.") and not new["causes"]}
        assert old - REMOVED - of_no_cause - keys_of(new) == set()
        assert run(*words, "--db", db).returncode == 0
    assert release.db.read_bytes() == before


def test_every_old_relation_is_whole_and_still_there(release, small, run):
    described = json.loads(release.run("sql", "--schema", "--json", "--db", release.db))
    for relation in {row["relation"] for row in described}:
        columns = ", ".join(row["column"] for row in described if row["relation"] == relation and row["column"])
        asked = "sql", f"SELECT {columns} FROM {relation}", "--json"
        with closing(sqlite3.connect(release.db)) as stored:
            assert len(json.loads(run(*asked, "--db", release.db).stdout)) == len(stored.execute(asked[1]).fetchall())
        assert run(*asked).returncode < 2


def test_every_answer_says_to_build_and_none_is_wrong_for_lack_of_a_relation(release, run):
    for command in ("query Blend", "refs Blend", "callers _blend", "info"):
        ended = run(*command.split(), "--db", release.db)
        assert ended.returncode < 2
        assert "An earlier tfindex built this index" in ended.stderr
        assert ("where names are used" in ended.stderr) != release.has_references
    for refused in (["sql", "SELECT * FROM op_rewrites"], ["list", "--determinism", "any"]):
        ended = run(*refused, "--db", release.db)
        assert (ended.returncode, "tfindex build" in ended.stderr) == (2, True)
    for command in (["check", release.site / "keras/src/layers.py"], ["callees", "tf.blend"]):
        assert ("needs a newer index" in run(*command, "--db", release.db).stderr) != release.has_references
    client = create_app(str(release.db)).test_client()
    for address in ("/", "/name/Blend", "/name/tf.blend", "/file/tensorflow/core/kernels/blend_op.h"):
        assert ((page := client.get(address)).status_code, "tfindex build" in page.text) == (200, True)


def test_an_inherited_member_is_found_in_every_format(release, run):
    answer = json.loads(run("query", "FoldOp::Compute", "--json", "--db", release.db).stdout)
    assert answer["notes"] == ["FoldOp inherits Compute from Stage."]


def test_a_build_upgrades_it_with_its_options_and_the_users_tables(release, small_world, run, tmp_path):
    shutil.copyfile(release.db, db := tmp_path / "index.db")
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript("CREATE TABLE mine AS SELECT 7 AS n; CREATE TABLE lite_types AS SELECT 8 AS n")
    assert "index.db.old1" in run("build", "--db", db).stderr  # It holds the table whose name is now taken.
    rows = rows_of(db)
    assert (rows.pop("mine"), rows_of(tmp_path / "index.db.old1")["lite_types"]) == ([(7,)], [(8,)])
    assert rows == rows_of(small_world.db)
