"""Builds that fail or collide, and files that are not what --db says they are."""

import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import psutil
import pytest
from samples import rows_of, write_files

import tfindex

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and limits")


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def workers_of(process):
    with suppress(psutil.NoSuchProcess):
        return [child for child in process.children() if "spawn_main" in " ".join(child.cmdline())]
    return []


def start(world):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return psutil.Popen(
        world.command("--force"),
        **pipes,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.fixture
def held(world):
    """A build over a finished index, held before its link stage until the file `go` appears."""
    world.build()
    go, waiting = world.folder / "go", world.folder / "waiting"
    hold = f"import os, time\nopen({str(waiting)!r}, 'w')\n"
    hold += f"while not os.path.exists({str(go)!r}): time.sleep(0.02)\nraise ImportError"
    write_files(world.site, {"missing_library.py": hold})
    before, process = world.db.read_bytes(), start(world)
    wait_for(lambda: waiting.exists() and workers_of(process))
    yield process, before, go
    go.touch()
    process.communicate()


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("blow", ["ctrl-c", "kill", "dead worker"])
def test_an_interrupted_build_leaves_the_old_index_and_no_processes(world, held, blow):
    process, before, go = held
    children = process.children()
    if blow == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    elif blow == "kill":
        process.kill()
    else:
        workers_of(process)[0].kill()
        go.touch()
    _, complaint = process.communicate()
    assert process.returncode == {"ctrl-c": 130, "kill": -9, "dead worker": 2}[blow]
    assert blow == "kill" or "Traceback" not in complaint
    assert world.db.read_bytes() == before
    wait_for(lambda: all(map(is_gone, children)))
    go.touch()
    assert world.build().returncode == 0
    assert os.listdir(world.db.parent) == ["index.db"]


@pytest.mark.slow
@posix_only
def test_a_build_killed_at_each_of_its_steps(world):
    world.build()
    rows = rows_of(world.db)
    for step in ("Reading files", "Expanding", "Linking"):
        with start(world) as process:
            next(line for line in process.stderr if line.startswith(step))
            os.killpg(process.pid, signal.SIGKILL)
        assert rows_of(world.db) == rows
    assert world.build().returncode == 0
    assert (rows_of(world.db), os.listdir(world.db.parent)) == (rows, ["index.db"])


@pytest.mark.slow
@posix_only
def test_a_second_build_waits_and_queries_go_on(world, held):
    first, _, go = held
    second = start(world)
    assert "Another build" in second.stderr.readline()
    with tfindex.open_index(world.db) as index:
        go.touch()
        for process in (first, second):
            process.communicate()
        assert (first.returncode, second.returncode, index.query("Blend").found) == (0, 0, True)


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("room", [20_000, 150_000])
def test_a_full_disk(world, room):
    import resource

    world.build()
    before = world.db.read_bytes()
    built = world.build("--force", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert (built.returncode, "disk space" in built.stderr, "Traceback" in built.stderr) == (2, True, False)
    assert (world.db.read_bytes(), os.listdir(world.db.parent)) == (before, ["index.db"])


def test_a_file_that_is_not_an_index_is_never_overwritten(world, run):
    notes, database = world.folder / "notes.txt", world.folder / "mine.db"
    notes.write_text("My thesis.")
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("CREATE TABLE meta (key, value)")
    for file in (notes, database):
        before = file.read_bytes()
        for command in (["build", "--python", world.python, "--force"], ["query", "Blend"]):
            assert "not a tfindex index" in run(*command, "--db", file).stderr
        assert file.read_bytes() == before
    assert run("build", "--python", world.python, "--db", world.folder).returncode == 2


def change(db, script):
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript(script)


def test_a_rebuild_keeps_what_a_user_added(world):
    world.build()
    change(
        world.db,
        '''
        PRAGMA journal_mode = WAL;
        CREATE TABLE "my ""notes""" (id INTEGER PRIMARY KEY AUTOINCREMENT, op, loud AS (upper(op)));
        CREATE INDEX mine ON kernels (device);
        CREATE VIRTUAL TABLE remarks USING fts5(text);
        CREATE TRIGGER echo AFTER INSERT ON "my ""notes""" BEGIN INSERT INTO remarks VALUES (new.op); END;
        CREATE VIEW noted AS SELECT loud, summary FROM "my ""notes""" JOIN ops ON name = op;
        INSERT INTO "my ""notes""" (op) VALUES ('Fold');
        ''',
    )
    assert world.build("--force").returncode == 0
    with tfindex.open_index(world.db) as index:
        assert list(index.sql("SELECT * FROM noted, remarks('fold')").rows) == [
            ("FOLD", "Folds a tensor in half.", "Fold")
        ]
        assert len(list(index.sql("SELECT 1 FROM sqlite_master WHERE name IN ('mine', 'echo')").rows)) == 2


def test_rowids_permissions_and_added_columns_are_not_lost(world):
    world.build()
    world.db.chmod(0o600)
    mode = world.db.stat().st_mode
    change(world.db, "CREATE TABLE t (x); INSERT INTO t (rowid, x) VALUES (7, 'a'); ALTER TABLE ops ADD COLUMN mine")
    assert "ops.mine" in world.build("--force").stderr
    assert (world.db.stat().st_mode, world.db.with_name("index.db.old1").exists()) == (mode, True)
    with tfindex.open_index(world.db) as index:
        assert list(index.sql("SELECT rowid, x FROM t").rows) == [(7, "a")]


@pytest.mark.slow
def test_an_index_that_a_client_is_writing_is_left_to_it(world):
    world.build()
    with closing(sqlite3.connect(world.db)) as client:
        client.execute("UPDATE ops SET summary = 'mine'")
        assert "Another program" in world.build("--force").stderr
        client.commit()
    with tfindex.open_index(world.db) as index:
        assert index.query("Blend").op.summary == "mine"


def test_an_upgrade_leaves_the_old_versions_index(world, run):
    run("build", "--python", world.python)
    (world.site / "tensorflow-9.1.0.dist-info").rename(world.site / "tensorflow-9.2.0.dist-info")
    run("build", "--db", "9.1.0")
    assert "9.1.0 -> 9.2.0" in run("diff", "9.1.0", "9.2.0").stdout


@pytest.mark.slow
def test_a_cut_off_index_says_so_and_is_rebuilt(world, run):
    world.build()
    os.truncate(world.db, world.db.stat().st_size // 2)
    assert "damaged" in run("query", "Blend", "--db", world.db).stderr
    assert "kept as" in world.build().stderr
    assert run("query", "Blend", "--db", world.db).returncode == 0


def test_an_index_from_a_newer_tfindex_is_neither_read_nor_replaced(world, run):
    world.build()
    change(world.db, "UPDATE alembic_version SET version_num = '9999'")
    before = world.db.read_bytes()
    assert "newer tfindex" in run("info", "--db", world.db).stderr
    assert "newer tfindex" in world.build("--force").stderr
    assert world.db.read_bytes() == before


@pytest.mark.slow
def test_a_damaged_shelf_is_started_again(world):
    world.build()
    next(world.folder.glob("cache/work/*/shelf")).write_bytes(b"rubbish" * 999)
    assert world.build().returncode == 0
