"""Two indexes serve most tests: one of a small made-up TensorFlow, one of the real installed wheel."""

import json
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from filelock import FileLock
from samples import CUSTOM_OPS, World, write_files

import tfindex
from tfindex.faces.cli.main import main

SLOW_FIXTURES = {"browser", "full_db", "pastes", "tf"}


@pytest.hookimpl(tryfirst=True)  # Before `-m` chooses.
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TFINDEX_CACHE", str(tmp_path_factory.mktemp("cache")))
        for name in ("TFINDEX_DB", "VISUAL", "EDITOR", "NO_COLOR", "TF_USE_LEGACY_KERAS"):
            patch.delenv(name, raising=False)
        patch.setenv("TF_ENABLE_ONEDNN_OPTS", "0")  # Machines differ in their default.
        yield


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """The same for all of a run's processes."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session")
def tf(private_cache):
    """No test file imports it at its top, since every process would then wait for that."""
    return import_module("tensorflow")


@pytest.fixture
def run(capsys, monkeypatch):
    """Runs a command line in this process and gives what a finished subprocess would."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tfindex", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        return subprocess.CompletedProcess(arguments, end.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def world(tmp_path, monkeypatch):
    """A small TensorFlow that the test may change, with a cache of its own."""
    monkeypatch.setenv("TFINDEX_CACHE", str(tmp_path / "cache"))
    world = World(tmp_path)
    world.start_from_the_seed()
    return world


@pytest.fixture(scope="session", autouse=True)
def small_world(private_cache, tmp_path_factory):
    """Its build starts from nothing. Later ones get from it what does not depend on any TensorFlow."""
    world = World(tmp_path_factory.mktemp("small"))
    assert world.build().returncode == 0
    World.seed = world.common_shelf()
    return world


@pytest.fixture
def small(small_world, monkeypatch):
    monkeypatch.setenv("TFINDEX_DB", str(small_world.db))
    with tfindex.open_index() as index:
        yield index


def built_once(db, record, *options):
    """The first process that needs an index builds it, and the others wait."""
    command = [sys.executable, "-m", "tfindex", "build", "--db", db, *options]
    with FileLock(record.with_suffix(".lock")):
        if not record.exists():
            built = subprocess.run(command, capture_output=True, text=True, check=False)
            record.write_text(json.dumps([built.returncode, built.stdout, built.stderr]))
    built = subprocess.CompletedProcess(command, *json.loads(record.read_text()))
    assert built.returncode == 0, built.stderr
    return built


@pytest.fixture(scope="session")
def wheel_build(shared_folder):
    """TFINDEX_TEST_KEEP names a folder in which this index lasts from run to run."""
    folder = Path(os.environ.get("TFINDEX_TEST_KEEP") or shared_folder / "wheel")
    with FileLock(shared_folder / "project.lock"):
        if not (folder / "project").exists():
            write_files(folder / "project", CUSTOM_OPS)
    db = folder / "index.db"
    return db, built_once(db, shared_folder / "wheel.json", "--extra", folder / "project")


@pytest.fixture
def wheel(wheel_build, monkeypatch):
    monkeypatch.setenv("TFINDEX_DB", str(wheel_build[0]))
    with tfindex.open_index() as index:
        yield index


@pytest.fixture
def with_gpu_kernels(wheel):
    if "GPU" not in wheel._reader.devices:
        pytest.skip("this wheel is not built for a GPU")


@pytest.fixture
def with_onednn(wheel):
    if not wheel._reader.meta.get("onednn"):
        pytest.skip("this wheel is not built with oneDNN")


@pytest.fixture(scope="session")
def full_db(shared_folder):
    if not os.environ.get("TFINDEX_TEST_SOURCE"):
        pytest.skip("TFINDEX_TEST_SOURCE does not name a TensorFlow checkout")
    db = shared_folder / "full" / "index.db"
    built_once(db, shared_folder / "full.json", "--source", os.environ["TFINDEX_TEST_SOURCE"])
    return db


@pytest.fixture
def full(full_db, monkeypatch):
    monkeypatch.setenv("TFINDEX_DB", str(full_db))
    with tfindex.open_index() as index:
        yield index
