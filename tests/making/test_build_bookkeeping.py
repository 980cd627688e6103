"""What a build remembers, what it reads again, and what it carries into the new index."""

import asyncio
import os
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import pytest
from samples import write_files

from tfindex.common.errors import TfindexError
from tfindex.common.format import FIRST_CPP_ID
from tfindex.making.locate.files import SourceFile, extra_files
from tfindex.making.locate.installation import Installation
from tfindex.making.pipeline import building, extracting, options, probing, reading, releases, slots
from tfindex.making.pipeline.inputs import Inputs, gather
from tfindex.making.pipeline.numbering import Numbering
from tfindex.making.pipeline.options import Options
from tfindex.making.pipeline.shelf import DamagedShelfError, Shelf
from tfindex.making.pipeline.slots import FileSummary
from tfindex.making.store import assembly
from tfindex.making.store.swap import swap_in


@pytest.fixture
def installation(tmp_path):
    write_files(tmp_path, {"tensorflow/__init__.py": "", "tensorflow/python/_a.cpython.so": "", "tf_keras/b.pyi": ""})
    return Installation("python", {name: tmp_path / name for name in ("tensorflow", "tf_keras")}, "9.1.0", None)


@pytest.fixture
def shelf(tmp_path):
    with closing(Shelf.prepared(tmp_path / "shelf", "1234567", False)) as made:
        yield made


@pytest.fixture
def resolve(tmp_path, monkeypatch, installation):
    def resolve(earlier, given, forget=False):
        monkeypatch.setattr(options, "stored_meta", lambda index: {"_options": earlier.to_json()})
        return options.resolve_options(given, "index.db", forget, Mock())

    write_files(tmp_path, dict.fromkeys(("a/x", "b/x", "old", "new"), ""))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(options, "find_interpreter", str)
    monkeypatch.setattr(options, "_activated_python", lambda: "new")
    monkeypatch.setattr(options, "find_installation", lambda python: replace(installation, python=python))
    monkeypatch.setattr(releases, "installation_of", lambda *_: installation)
    return resolve


def test_a_given_option_replaces_the_remembered_one_and_leaves_the_others(resolve):
    earlier, b = Options(python="old", source="tree", extra=("a",), all_sources=True), os.path.abspath("b")
    for given, changes in (
        (Options(), {}),
        (Options(extra=("b", "./b")), {"extra": (b,)}),
        (Options(source="b"), {"source": b}),
        (Options(source="HTTPS://host.invalid/a"), {"source": "HTTPS://host.invalid/a"}),
        (Options(download_source=True), {"source": None, "download_source": True}),
        (Options(python="new"), {"python": "new"}),
        (Options(release="1.15"), {"python": None, "release": "1.15"}),
    ):
        assert resolve(earlier, given).options == replace(earlier, **changes)
    assert resolve(earlier, Options(), forget=True).options == Options(python="new")
    earlier = Options(release="1.15", download_source=True)
    assert resolve(earlier, Options()).options == earlier
    assert resolve(earlier, Options(python="new", source="b")).options == Options(python="new", source=b)


def test_sources_are_offered_only_to_a_first_build_that_has_not_chosen(resolve):
    assert resolve(Options(), Options(python="new")).may_offer_sources
    assert not resolve(Options(), Options(), forget=True).may_offer_sources
    for earlier in (Options(python="old"), Options(release="1.15"), Options(source="a"), Options(download_source=True)):
        assert not resolve(earlier, Options()).may_offer_sources


def test_options_that_clash_or_lead_nowhere_are_refused(resolve):
    for earlier, given, message in (
        (Options(), Options(python="new", release="1.15"), "--python and --release"),
        (Options(), Options(source="a", download_source=True), "--source and --download-source"),
        (Options(python="lost"), Options(), "built from lost, which is gone"),
        (Options(extra=("old",)), Options(), "--extra old is not a folder"),
    ):
        with pytest.raises(TfindexError, match=message):
            resolve(earlier, given)


def test_a_release_ignores_the_variable_and_a_bare_version(monkeypatch):
    monkeypatch.setenv("TFINDEX_DB", "set.db")
    found = [building._explicit_index_path(db, Options(release="1.15")) for db in (None, "2.1", "my.db")]
    assert found == [None, None, os.path.abspath("my.db")]
    assert building._explicit_index_path(None, Options()) == os.path.abspath("set.db")


def test_the_stamp_follows_options_files_libraries_and_the_choice_of_keras(installation, tmp_path, monkeypatch):
    def inputs(**given):
        return gather(Options(**given), installation, Mock(), False)

    assert [file.path for file in inputs().files] == ["tensorflow/__init__.py", "tf_keras/b.pyi"]
    assert inputs().extension_modules == ["tensorflow.python._a", "tf_keras.b"]
    stamps = [inputs().stamp, inputs(all_sources=True).stamp]
    assert inputs().stamp == stamps[0]
    for name in ("tf_keras/b.pyi", "tensorflow/lib.so.2", "tensorflow-plugins/metal.dylib"):
        write_files(tmp_path, {name: "new"})
        stamps.append(inputs().stamp)
    for value, is_legacy in (("0", False), ("yes", False), ("true", True), ("True", True), ("1", True)):
        monkeypatch.setenv("TF_USE_LEGACY_KERAS", value)
        assert inputs().legacy_keras is is_legacy
    assert len({*stamps, inputs().stamp}) == 6
    del installation.packages["tf_keras"]
    assert not inputs().legacy_keras


def test_tensorflows_python_is_numbered_first_and_the_users_last():
    kinds = (
        ("a.py", "python", "extra"),
        ("b.cc", "cpp", "extra"),
        ("c.cc", "cpp", "source"),
        ("d.py", "python", "wheel"),
    )
    own, first, second, python = (SourceFile(path, "", language, origin, 0, 0) for path, language, origin in kinds)
    notes = {own: FileSummary(has_facts=True), python: FileSummary()}
    notes[second] = FileSummary(symbols=3, bindings=(("m", "g", 2),), calls_macros=True)
    notes[first] = FileSummary(symbols=10, bindings=(("m", "f", 1),))
    made = Numbering(notes, ["p.m"])
    assert made.file_ids == {"d.py": 1, "b.cc": 2, "c.cc": 3, "a.py": 4}
    assert made.bound == [("p.m.f", FIRST_CPP_ID + 1), ("p.m.g", FIRST_CPP_ID + 12)]
    assert (made.with_facts("python"), made.registering()) == ([own], [second])


def test_the_shelf_lasts_until_other_code_force_or_damage(tmp_path):
    for maker, clear, kept in (("a" * 7, 0, None), ("a" * 7, 0, b"x"), ("a" * 7, 1, None), ("b" * 7, 0, None)):
        with closing(Shelf.prepared(tmp_path / "shelf", maker, clear)) as shelf:
            assert shelf.find(slots.WORDS, "a") == kept
            shelf.put([slots.WORDS.item("a", "1", b"x")])
    (tmp_path / "shelf").write_bytes(b"junk" * 100)
    with closing(Shelf.prepared(tmp_path / "shelf", "b" * 7, False)) as shelf:
        shelf.put([slots.WORDS.item("a", "1", b"x"), slots.WORDS.item("b", "2", b"")._replace(value=b"junk")])
        for read, path in ((shelf.get, "b"), (shelf.get, "c"), (shelf.each, ["a", "c"])):
            with pytest.raises(DamagedShelfError):
                read(slots.WORDS, path)


def test_only_changed_files_are_read_and_only_their_includers_are_expanded(shelf, tmp_path, monkeypatch):
    async def here(workers, job, batches, advance):
        for batch in batches:
            job(batch)

    def build():
        stage, expanded = reading.FileReadingStage(shelf, [], Mock()), []

        def expand(_, stamps):
            expanded.extend(path for path, _ in stamps)
            shelf.put([slots.REGISTRATIONS.item(path, stamp, None) for path, stamp in stamps])

        monkeypatch.setattr(extracting, "expand_files", expand)
        asyncio.run(stage.read("", extra_files(code, set())))
        asyncio.run(stage.expand())
        stage.drop_stale_cache_entries()
        return stage.files_read, expanded

    monkeypatch.setattr(reading, "share_out", here)
    write_files(code := tmp_path / "code", {"a.h": '#include "b.h"\n', "b.h": "#define N 1\n"})
    write_files(code, {"x.cc": '#include "a.h"\nREGISTER_OP("X");', "y.cc": 'REGISTER_OP("Y");'})
    assert [build(), build()] == [(4, ["x.cc", "y.cc"]), (0, [])]
    write_files(code, {"b.h": "#define N 22\n"})
    assert build() == (1, ["x.cc"])
    (code / "y.cc").unlink()
    assert (build(), set(shelf.stamps(slots.CPP))) == ((0, []), {"a.h", "b.h", "x.cc"})


def test_a_bad_file_gets_its_problem_and_an_unreadable_one_is_tried_again(tmp_path, monkeypatch):
    def note(**changes):
        item = extracting._read(extra_files(tmp_path, set())[0]._replace(**changes))[-1]
        found = slots.NOTE.value_of(item.value)
        return found.problem, found.indexed, found.try_again, bool(item.stamp)

    write_files(tmp_path, {"a.py": "a\0"})
    assert note(size=8 * 1024**2) == ("is binary or UTF-16; save it as UTF-8", True, False, True)
    assert note(size=8 * 1024**2 + 1, optional=True) == ("is larger than 8 MB", False, False, True)
    assert note(full_path=str(tmp_path))[0] == "is a broken link or not a regular file"
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", Mock(side_effect=OSError(13, "denied")))
        assert note() == ("cannot be read: denied", True, True, False)


def test_the_probe_runs_only_if_neither_the_shelf_nor_the_index_has_its_answer(installation, shelf, monkeypatch):
    def starts(afresh):
        probe = probing.Probe(Inputs(Options(), installation, None, [], []), shelf, Path("db"), Path(), afresh)
        meta["_probe"] = probe.stamp
        return not probe.ended.is_set(), shelf.find(slots.PROBE)

    meta = {}
    monkeypatch.setattr(probing, "Child", Mock())
    monkeypatch.setattr(probing, "stored_meta", lambda index: meta)
    monkeypatch.setattr(probing, "stored_registries", lambda *_: b"ops")
    shelf.put([slots.PROBE.item("", "other", b"stale")])
    assert [starts(False), starts(True), starts(False)] == [(True, None), (True, None), (False, b"ops")]


def test_a_name_is_searchable_whole_and_by_its_words():
    assert assembly._searchable_spellings("tf.compat.v1.raw_ops.MatMul tf.matmul") == "raw ops matmul mat mul"


def test_a_swap_carries_the_users_objects_and_keeps_the_old_file_for_the_rest(tmp_path):
    def database(name, more=""):
        with closing(sqlite3.connect(tmp_path / name)) as connection:
            connection.executescript(f"CREATE TABLE alembic_version AS SELECT '9999' AS version_num; {more}")
        return tmp_path / name

    index = database(
        "index.db",
        """CREATE VIEW seen AS SELECT rowid, x FROM mine UNION ALL SELECT 0, k FROM "a""b";
        CREATE TABLE mine (x); INSERT INTO mine (rowid, x) VALUES (7, 'p');
        CREATE TABLE "a""b" (k PRIMARY KEY) without  rowid; INSERT INTO "a""b" VALUES ('q');
        ALTER TABLE alembic_version ADD COLUMN note""",
    )
    (tmp_path / "index.db.old1").touch()
    warning = swap_in(database("new"), index)
    assert warning.endswith(f"old index: the column alembic_version.note. It is kept as {index}.old2.")
    assert swap_in(database("new"), index) is None
    assert sorted(file.name for file in tmp_path.iterdir()) == ["index.db", "index.db.old1", "index.db.old2"]
    with closing(sqlite3.connect(index)) as connection:
        assert connection.execute("SELECT * FROM seen").fetchall() == [(7, "p"), (0, "q")]
