"""`--fix` writes all files or none, and its diff is one that git takes. These need no TensorFlow."""

import errno
import json
import os
import random
import subprocess
from pathlib import Path

import pytest

from tfindex.asking.check.code.scripts import read_script
from tfindex.asking.check.edits import patches, writing
from tfindex.asking.check.edits.applying import edited_file, placed
from tfindex.asking.check.edits.editing import Edit
from tfindex.asking.check.edits.writing import FileChange, NotWrittenError, write_all
from tfindex.common.errors import TfindexError


@pytest.fixture
def changes(tmp_path):
    (tmp_path / "lib").mkdir()
    found = [
        FileChange(str(tmp_path / "a.py"), b"old a", b"a longer new a"),
        FileChange(str(tmp_path / "lib/b.py"), b"old b", b"b"),
    ]
    for change in found:
        Path(change.path).write_bytes(change.old)
    return [*found, FileChange(str(tmp_path / "added.py"), None, b"added")]


def state_of(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


BEFORE = {"a.py": b"old a", "lib/b.py": b"old b"}
AFTER = {"a.py": b"a longer new a", "lib/b.py": b"b", "added.py": b"added"}
AFTER |= {f"{name}.orig": content for name, content in BEFORE.items()}


def test_each_original_is_kept_whole(changes, tmp_path):
    assert write_all(changes) == {change.path: change.path + ".orig" for change in changes[:2]}
    assert state_of(tmp_path) == AFTER


def test_a_file_that_changed_since_it_was_read_holds_back_all(changes, tmp_path):
    Path(changes[1].path).write_bytes(b"typed since")
    with pytest.raises(NotWrittenError, match="changed while"):
        write_all(changes)
    assert state_of(tmp_path) == BEFORE | {"lib/b.py": b"typed since"}


def test_a_file_that_changes_while_the_others_are_written_is_not_lost(changes, tmp_path, monkeypatch):
    overwrite = writing._overwrite
    monkeypatch.setattr(
        writing, "_overwrite", lambda *given: (overwrite(*given), Path(changes[1].path).write_text("x"))
    )
    with pytest.raises(NotWrittenError, match="changed while"):
        write_all(changes)
    assert state_of(tmp_path) == BEFORE | {"lib/b.py": b"x"}


def test_hard_links_and_the_owner_stay(changes, tmp_path):
    os.link(changes[0].path, tmp_path / "linked.py")
    before = os.stat(changes[0].path)
    write_all(changes)
    after = os.stat(changes[0].path)
    assert ((tmp_path / "linked.py").read_bytes(), after.st_ino, after.st_uid) == (
        changes[0].new,
        before.st_ino,
        before.st_uid,
    )


WRITES = 7  # Two journals, two originals and three files.


@pytest.mark.parametrize("failing", range(WRITES))
def test_a_disk_that_fills_at_any_write_leaves_the_project_as_it_was(changes, tmp_path, monkeypatch, failing):
    overwrite, count = writing._overwrite, iter(range(99))

    def on_a_full_disk(file, data):
        if next(count) != failing:
            return overwrite(file, data)
        file.write_bytes(data[:1])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(writing, "_overwrite", on_a_full_disk)
    with pytest.raises(NotWrittenError, match="No space"):
        write_all(changes)
    assert state_of(tmp_path) == BEFORE


def killed_at(write, changes, monkeypatch):
    """Nothing is cleaned up after a kill."""
    overwrite, count = writing._overwrite, iter(range(99))

    def until_the_kill(file, data):
        overwrite(file, data)
        if next(count) == write:
            monkeypatch.setattr(writing, "_overwrite", lambda *_: None)
            monkeypatch.setattr(writing, "_undo", lambda *_, **__: None)
            raise KeyboardInterrupt

    monkeypatch.setattr(writing, "_overwrite", until_the_kill)
    with pytest.raises(KeyboardInterrupt):
        write_all(changes)
    monkeypatch.undo()


@pytest.mark.parametrize("write", range(2, WRITES))
@pytest.mark.parametrize("named", [0, 1])
def test_a_killed_run_is_taken_back_from_any_of_its_folders(changes, tmp_path, monkeypatch, write, named):
    killed_at(write, changes, monkeypatch)
    writing.roll_back_interrupted(writing.interrupted_folders([changes[named].path]))
    assert state_of(tmp_path) == BEFORE


def test_a_run_whose_first_journal_is_gone_counts_as_done(changes, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_remove_journals", lambda folders, _: (folders[0] / writing.JOURNAL).unlink())
    write_all(changes)
    monkeypatch.undo()
    writing.roll_back_interrupted(writing.interrupted_folders([changes[1].path]))
    assert state_of(tmp_path) == AFTER


def test_a_write_that_was_cut_in_the_middle_is_taken_back(changes, tmp_path, monkeypatch):
    killed_at(4, changes, monkeypatch)
    Path(changes[0].path).write_bytes(b"a l a")
    writing.roll_back_interrupted([tmp_path])
    assert state_of(tmp_path) == BEFORE


def test_with_an_original_gone_the_half_done_work_stays_marked(changes, tmp_path, monkeypatch):
    killed_at(4, changes, monkeypatch)
    (tmp_path / "a.py.orig").unlink()
    with pytest.raises(TfindexError, match="is gone"):
        writing.roll_back_interrupted([tmp_path])
    assert len(writing.interrupted_folders(change.path for change in changes)) == 2


def test_one_file_with_two_names_is_written_once(changes, tmp_path):
    os.link(changes[0].path, tmp_path / "linked.py")
    write_all([*changes, changes[0]._replace(path=str(tmp_path / "linked.py"))])
    assert state_of(tmp_path) == AFTER | {"linked.py": AFTER["a.py"]}


def test_what_was_typed_after_a_kill_is_not_taken_back(changes, tmp_path, monkeypatch):
    killed_at(4, changes, monkeypatch)
    Path(changes[0].path).write_bytes(b"typed since")
    with pytest.raises(TfindexError, match="has changed since"):
        writing.roll_back_interrupted([tmp_path])
    assert (state_of(tmp_path)["a.py"], state_of(tmp_path)["a.py.orig"]) == (b"typed since", b"old a")


@pytest.mark.parametrize("journal", ["{", json.dumps(["run", ["."], [["../a.py", None, "", "old a"]]])])
def test_a_journal_that_came_with_a_download_touches_nothing(changes, tmp_path, journal):
    (tmp_path / "lib" / writing.JOURNAL).write_text(journal)
    with pytest.raises(TfindexError, match="Delete it"):
        writing.roll_back_interrupted([tmp_path / "lib"])
    assert (tmp_path / "a.py").read_bytes() == b"old a"


def test_git_applies_any_diff(tmp_path, monkeypatch):
    monkeypatch.setattr(patches, "WINDOW", 6)
    choose, lines, wanted, patch = random.Random(30), ["a\n", "b\r\n", "\n", "名\n", "c\rd\n", "e"], {}, ""
    for number in range(200):
        old = choose.choices(lines, k=choose.randint(1, 30))
        new = [other for line in old for other in choose.choice([[line]] * 6 + [[], choose.choices(lines, k=9)])] + [
            "z"
        ]
        name = f"我的 {number}.py"
        (tmp_path / name).write_bytes("".join(old).encode())
        wanted[name] = "".join(new).encode()
        patch += patches.diff_of(name, "".join(old), "".join(new))
    patch += patches.diff_of("new.py", None, "n\n")
    command = ["git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn"]
    subprocess.run(command, input=patch.encode(), cwd=tmp_path, check=True)
    assert state_of(tmp_path) == wanted | {"new.py": b"n\n"}


def test_an_edit_lands_in_its_own_cell(tmp_path):
    def notebook(*sources):
        cells = [{"cell_type": "code", "source": source} for source in sources]
        return json.dumps({"cells": cells, "size": 0.5}).replace("0.5", "0.50e400").encode()

    (path := tmp_path / "a.ipynb").write_bytes(notebook("%env A\nx = 1", "", "y = 1\r\nz = 1"))
    script = read_script(str(path))
    edits = [Edit(place, place + 1, "2") for place, character in enumerate(script.code) if character == "1"]
    assert edited_file(path.read_bytes(), script, placed(script, edits)) == notebook(
        "%env A\nx = 2", "", "y = 2\r\nz = 2"
    )
