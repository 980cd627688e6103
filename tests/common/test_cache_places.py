"""Which index in the cache a name means, and what `cache` lists and removes."""

import os
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from samples import write_files

from tfindex.common.cache import environments, places
from tfindex.common.cache.contents import contents
from tfindex.common.cache.environments import Environment
from tfindex.common.errors import TfindexError


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    (folder := tmp_path.resolve() / "cache").mkdir()
    monkeypatch.setenv("TFINDEX_CACHE", str(folder))
    monkeypatch.chdir(tmp_path)
    for name in places.ACTIVATION_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    return folder


def index(version, origin, built):
    path = places.default_index_path(version, origin)
    Path(path).write_bytes(b"12345")
    os.utime(path, (built, built))
    return path


def environment(cache, day=None):
    folder = str(cache / "environments" / "tensorflow-1.15-abc")
    environments.write_record(made := Environment(folder, folder, folder, "1.15", "3.7", day, {}))
    return made


def test_the_cache_is_the_chosen_folder_or_else_the_systems(cache, monkeypatch):
    monkeypatch.setenv("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME", str(cache / "system"))
    assert places.cache_folder() == str(cache)
    assert Path(places.default_index_path("2.1+a/b", None)).name == "tensorflow-2.1+a_b-00000000.db"
    monkeypatch.setenv("TFINDEX_CACHE", "")
    assert places.cache_folder() == str(cache / "system" / "tfindex")


def test_a_version_means_itself_before_the_last_built_patch_and_never_a_longer_number(monkeypatch):
    plain, old, new = index("2.1", "a", 1000), index("2.1.0", "b", 2000), index("2.1.3", "c", 3000)
    of_a_release, longer = index("1.15.5", None, 9000), index("2.10.0", "d", 4000)
    assert [path for path, _, _ in places.cached_indexes()] == [longer, new, old, plain, of_a_release]
    assert [places.named_index(name) for name in ("2.1", "v2.1.0", "1.15", None)] == [plain, old, of_a_release, None]
    os.remove(plain)
    monkeypatch.setenv("TFINDEX_DB", "2.1")
    assert [places.named_index(name) for name in (None, "x.db")] == [new, os.path.abspath("x.db")]
    assert [places.is_built(one) for one in ("v1.15", "1.15.5", "1.1", "1.15.4")] == [True, True, False, False]
    with pytest.raises(TfindexError, match=r"1\.1\.2 \(built so far: 1.15.5, 2.1.0, 2.1.3, 2.10.0\).*--release 1\.1`"):
        places.named_index("1.1.2")


def test_a_file_that_is_named_like_a_version_is_a_path():
    Path("2.5").touch()
    names = ("2.4", "v2.4.0rc1", "2.4.0-dev2024", "2.4.0.post1", "2", "2.4.db", "2.5")
    assert list(filter(places.is_a_version, names)) == list(names[:4])


def test_the_running_tensorflow_comes_before_the_activated_one_and_that_before_the_last_built(tmp_path, monkeypatch):
    assert (places.has_index(None), places.has_index("x.db")) == (False, True)
    with pytest.raises(TfindexError, match="no index yet"):
        places.find_index(None)
    sites = ["own", "venv/lib/python3.9/site-packages", "conda/Lib/site-packages"]
    write_files(tmp_path, {f"{site}/tensorflow/__init__.py": "" for site in sites})
    own, venv, conda = (index("2.1", tmp_path / site / "tensorflow", 1000) for site in sites)
    last, found = index("2.0", "other", 2000), []
    with monkeypatch.context() as patch:
        patch.setattr(sys, "path", [])
        found.append(places.find_index(None))
        for variable, name in (("CONDA_PREFIX", "conda"), ("VIRTUAL_ENV", "venv")):
            patch.setenv(variable, str(tmp_path / name))
            found.append(places.find_index(None))
        sys.path.append(str(tmp_path / "own"))
        found += [places.find_index(None), places.find_index("2.0")]
    assert found == [last, conda, venv, own, last]
    assert places.has_index(None)


def test_an_environment_counts_only_with_a_whole_record_in_its_own_place(cache):
    made = environment(cache, "2020-01-01")
    assert environments.read_environment(made.folder) == made
    assert made.title == "TensorFlow 1.15 on Python 3.7, as of 2020-01-01"
    record = Path(made.folder, places.WHOLE_LABEL)
    for field in ("interpreter", "base", "folder"):
        environments._write(str(record), (broken := made._replace(**{field: "gone"}))._asdict())
        assert environments.read_environment(made.folder) is None
        assert environments.read_environment(made.folder, even_if_broken=True) == broken
    for text in ("{", "[]", '{"folder": ""}'):
        record.write_text(text)
        assert environments.read_environment(made.folder, even_if_broken=True) is None


def test_each_kind_is_listed_with_its_size_and_removed_alone(cache):
    path, made = index("2.1.0", "a", 1000), environment(cache)
    write_files(Path(places.work_folder(path)), {"index": "ab", "shelf": "cde"})
    write_files(cache, {"work/w/index": "my.db", "sources/s/.origin": "a.zip", "sources/s/t/x.cc": "12"})
    write_files(cache, {"pythons/3.7/tfindex.json": "1", "pythons/3.8/half": "", "downloads/a": "12345678"})
    os.link(cache / "downloads/a", cache / "pythons/3.7/a")
    wanted = [
        ("index", "2.1.0", 10, None),
        ("work", "w", 5, "my.db"),
        ("sources", "s", 7, "a.zip"),
        ("environment", "tensorflow-1.15-abc", Path(made.folder, "tfindex.json").stat().st_size, made.title),
        ("python", "python-3.7", 5, None),
        ("downloads", "downloads", 4, None),
    ]
    assert [(one.kind, one.name, one.size, one.about) for one in contents(None).entries] == wanted
    for position, name in enumerate(("v2.1", "w", str(cache / "sources" / "s"), made.folder, "3.7", "downloads")):
        after = contents(name)
        assert [one.kind for one in (after.removed, *after.entries)] == [row[0] for row in wanted[position:]]
        assert not os.path.exists(after.removed.path)


def test_nothing_is_removed_that_is_unclear_or_in_use(cache):
    index("2.1.0", "a", 1000), index("2.1.1", "b", 1000), index("2.30.0", "c", 1000), environment(cache)
    refusals = {"2.1": "could mean", "2.3": "nothing named 2.3", "tensorflow-1.15-abc": "Another tfindex is using"}
    with FileLock(places.environments_lock()):
        for name, message in refusals.items():
            with pytest.raises(TfindexError, match=message):
                contents(name)
    assert len(contents(None).entries) == 4
