"""Two indexes serve most tests: one of a small made-up TensorFlow, one of the real installed wheel."""

import ast
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from samples import CUSTOM_OPS, World, write_files

import tfindex
from tfindex.faces.cli.main import main

REAL_FIXTURES = {"wheel_build", "full_db"}
REAL_PACKAGES = {"tensorflow", "keras"}


@cache
def imports_tensorflow(path):
    """At its top, so that collecting it takes seconds."""
    modules = []
    for node in ast.parse(path.read_bytes()).body:
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules.append(node.module or "")
    return any(module.partition(".")[0] in REAL_PACKAGES for module in modules)


def pytest_ignore_collect(collection_path, config):
    """A marker is only seen once its file is imported, and the quick tests are to run with no TensorFlow at all."""
    is_quick = config.getoption("markexpr").strip() == "not wheel"
    if is_quick and collection_path.match("test_*.py") and imports_tensorflow(collection_path):
        return True
    return None


@pytest.hookimpl(tryfirst=True)  # Before `-m` chooses.
def pytest_collection_modifyitems(items):
    for item in items:
        if REAL_FIXTURES.intersection(item.fixturenames) or imports_tensorflow(item.path):
            item.add_marker(pytest.mark.wheel)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TFINDEX_CACHE", str(tmp_path_factory.mktemp("cache")))
        for name in ("TFINDEX_DB", "VISUAL", "EDITOR", "NO_COLOR", "TF_USE_LEGACY_KERAS"):
            patch.delenv(name, raising=False)
        patch.setenv("TF_ENABLE_ONEDNN_OPTS", "0")  # Machines differ in their default.
        yield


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
    """A small TensorFlow that the test may change, with an empty cache."""
    monkeypatch.setenv("TFINDEX_CACHE", str(tmp_path / "cache"))
    return World(tmp_path)


@pytest.fixture(scope="session")
def small_world(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("small"))
    assert world.build().returncode == 0
    return world


@pytest.fixture
def small(small_world, monkeypatch):
    monkeypatch.setenv("TFINDEX_DB", str(small_world.db))
    with tfindex.open_index() as index:
        yield index


def real_build(db, *options):
    command = [sys.executable, "-m", "tfindex", "build", "--db", db, *options]
    built = subprocess.run(command, capture_output=True, text=True, check=False)
    assert built.returncode == 0, built.stderr
    return built


@pytest.fixture(scope="session")
def wheel_build(tmp_path_factory):
    """TFINDEX_TEST_KEEP names a folder in which this index lasts from run to run."""
    folder = Path(os.environ.get("TFINDEX_TEST_KEEP") or tmp_path_factory.mktemp("wheel"))
    if not (folder / "project").exists():
        write_files(folder / "project", CUSTOM_OPS)
    return folder / "index.db", real_build(folder / "index.db", "--extra", folder / "project")


@pytest.fixture
def wheel(wheel_build, monkeypatch):
    monkeypatch.setenv("TFINDEX_DB", str(wheel_build[0]))
    with tfindex.open_index() as index:
        yield index


@pytest.fixture(scope="session")
def full_db(tmp_path_factory):
    if not os.environ.get("TFINDEX_TEST_SOURCE"):
        pytest.skip("TFINDEX_TEST_SOURCE does not name a TensorFlow checkout")
    db = tmp_path_factory.mktemp("full") / "index.db"
    real_build(db, "--source", os.environ["TFINDEX_TEST_SOURCE"])
    return db


@pytest.fixture
def full(full_db, monkeypatch):
    monkeypatch.setenv("TFINDEX_DB", str(full_db))
    with tfindex.open_index() as index:
        yield index
