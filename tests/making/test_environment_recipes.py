"""How a recipe becomes arguments, gives way, and gets its environment. The installers are stand-ins."""

import os
import subprocess
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from tfindex.common.cache.environments import Environment
from tfindex.common.errors import TfindexError
from tfindex.common.history import installing
from tfindex.making.environments import installers, mirrors, providing, pythons, resolving, store
from tfindex.making.environments.import_check import recipes_for_other_dates
from tfindex.making.environments.installers import NoConnectionError, UnsatisfiableError
from tfindex.making.environments.recipe import Firmness, Recipe, intersect_specifiers, without_password
from tfindex.making.environments.recipe import WantedPackage as Want
from tfindex.making.environments.resolving import NO_DAYS, CannotBeMetError, Package, Resolution

SPARE, NEEDED, FIXED = Firmness.SPARE, Firmness.NEEDED, Firmness.FIXED
DAY, ADDRESS = "2019-01-01", "git+https://me:word@host.invalid/a/b@v1"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TFINDEX_CACHE", str(tmp_path))


def recipe(*wants, **changes):
    return replace(Recipe("1.15", ("3.7", "3.6"), DAY, wants, compiled=("numpy", "h5py")), **changes)


def test_names_passwords_and_bounds():
    assert [Want(one, SPARE).name for one in ("A_b.c>=1", f"x @ {ADDRESS}", ADDRESS)] == ["a-b-c", "x", ADDRESS]
    assert without_password(f"{ADDRESS} ssh://git@h/a") == "git+https://****@host.invalid/a/b@v1 ssh://git@h/a"
    assert intersect_specifiers(">=1,<1.10", "<1.9,!=1.2") == "!=1.2,>=1,<1.9"
    wants = (Want(one, NEEDED) for one in ("a>=1", "b[x]", "c", "d"))
    assert recipe(*wants, ceilings=("a<2", "b<2", "d<3")).for_pip() == ["a>=1,<2", "b[x]", "c", "d<3"]


def test_uv_gets_the_day_and_each_exception_from_it(monkeypatch):
    monkeypatch.setattr(installing, "this_platform", lambda: "windows")
    wants = Want("tensorflow==1.15", FIXED, is_dated=False), Want("a", NEEDED, "2018-01-01"), Want("b", NEEDED)
    made, binary = recipe(*wants, Want(ADDRESS, SPARE, is_dated=False)), ["--only-binary", "numpy,h5py"]
    days = "setuptools=2021-08-01 wheel=2021-08-01 tensorflow=false a=2018-01-01 tensorflow-intel=false"
    exceptions = [f"--exclude-newer-package={one}" for one in days.split()]
    assert made.options_of_uv() == ["--exclude-newer", DAY, *exceptions, *binary]
    assert recipe(day="2021-08-01").options_of_uv() == ["--exclude-newer", "2021-08-01", *binary]
    assert replace(made, day=None).options_of_uv() == binary


def test_the_commands_use_an_interpreter_if_there_is_one_and_pip_for_python_2(monkeypatch):
    monkeypatch.setattr(installing, "this_platform", lambda: "linux")
    made = recipe(Want("a", NEEDED), day=None, ceilings=("a<2",))
    conda, by_uv = "conda create -y -n tf-1.15 -c conda-forge python=", "uv pip install --only-binary numpy,h5py a"
    assert made.commands("3.7", "py") == ["uv venv --python py tf-1.15", "source tf-1.15/bin/activate", by_uv]
    assert made.commands("3.7") == [conda + "3.7 uv", "conda activate tf-1.15", by_uv]
    assert made.commands("2.7", "py")[::2] == [conda + "2.7 pip", 'pip install --prefer-binary "a<2"']
    assert "word" not in recipe(Want(ADDRESS, SPARE)).commands("3.7")[-1]


def test_ceilings_count_only_where_there_is_no_day(tmp_path, monkeypatch):
    monkeypatch.setattr(mirrors, "pip_settings", lambda: {"no-index": "Yes"})
    for day, ceilings, is_held in ((DAY, ("a<2",), False), (None, (), False), (None, ("a<2",), True)):
        arguments = resolving.arguments_for(recipe(Want("a", NEEDED), day=day, ceilings=ceilings), tmp_path)
        assert ("--constraints" in arguments, "--no-index" in arguments) == (is_held, True)
    assert [(tmp_path / name).read_text() for name in ("wanted.txt", "ceilings.txt")] == ["a", "a<2"]


def test_addresses_give_way_first_then_versions_then_days_and_at_last_spare_packages():
    kept = Want("tensorflow==1.15", FIXED), Want("unnamed==1", SPARE), Want("e<3", SPARE, at_least="e<3")
    made = recipe(*kept, Want("a==1", NEEDED, at_least="a<2"), Want("b>1", SPARE), Want("c", NEEDED))
    made = replace(made, wants=(*made.wants, Want(ADDRESS, NEEDED)))
    error = UnsatisfiableError("warning: unnamed\nerror: tensorflow, e, A, b and c. See host.invalid/a/b")
    conflicts, left_out = " conflicts with the other packages, so another version is used.", " cannot be installed"
    for wanted, note in (
        ("a==1 b>1 c", f"git+https://****@host.invalid/a/b@v1{left_out}, and is left out."),
        ("a==1 b c", "b>1" + conflicts),
        ("a<2 b c", "a==1" + conflicts),
        ("a<2 b* c", None),
        ("a<2 c", f"b{left_out}, and is left out."),
        ("a<2 c*", None),
    ):
        made, notes = resolving.relax_requirements(made, error)
        assert " ".join(want.requirement + "*" * (not want.is_dated) for want in made.wants[3:]) == wanted
        assert (made.wants[:3], notes) == (kept, [note] if note else [])
    with pytest.raises(CannotBeMetError, match=r"TensorFlow 1\.15 cannot be installed on Python 3\.7 or 3\.6\. tensor"):
        resolving.relax_requirements(made, error)


@pytest.mark.parametrize(
    ("works", "python", "day"),
    [
        (lambda day, python: True, "3.7", DAY),
        (lambda day, python: python == "3.6" or day != DAY, "3.6", DAY),
        (lambda day, python: day != DAY, "3.7", "2019-04-01"),
        (lambda day, python: python == "3.6" and (day or "3") > "2019-04-01", "3.6", "2019-06-30"),
        (lambda day, python: (day or "3") > "2021", "3.7", "2022-12-31"),
        (lambda day, python: day is None, "3.7", None),
    ],
)
def test_another_python_is_tried_before_a_later_day_and_that_before_none(monkeypatch, works, python, day):
    def resolve(made, python):
        if not works(made.day, python):
            raise UnsatisfiableError
        return Resolution(made, python, ())

    monkeypatch.setattr(resolving, "resolve_exactly", resolve)
    found = resolving.resolve_with_fallbacks(recipe())
    note = f"Some packages did not exist on {DAY}, so the versions of {day} are used." if day else NO_DAYS
    assert (found.python, found.recipe.day, found.notes) == (python, day, () if day == DAY else (note,))


def test_a_package_is_described_by_its_first_wheel_and_forks_differ():
    source = {"name": "a", "version": "1", "sdist": {"size": 3}}
    wheels = [{"size": 5, "upload-time": "2019-01-01T10:00"}, {"size": 7}]
    assert resolving._package(source) == Package("a", "1", 3, None)
    assert resolving._package(source | {"wheels": wheels}) == Package("a", "1", 5, DAY)
    assert len({resolving._package(source | one).version for one in ({}, {"vcs": "x"}, {"archive": "y"})}) == 3


def test_a_failing_package_moves_from_its_own_day_before_all_do():
    fixed = Want("b==1", FIXED)
    packages = tuple(Package(name, "1", 0, "2018-01-01") for name in ("a", "b", "c", "tensorflow"))
    resolution = Resolution(recipe(fixed, Want("a==1", SPARE, at_least="a<2")), "3.7", packages)
    *single, whole = recipes_for_other_dates(resolution, {"a", "b", "tensorflow"})
    days = "2017-12-31", "2017-04-06", "2016-01-02", "2019-07-05"
    assert single == [recipe(fixed, Want("a<2", NEEDED, day, at_least="a<2")) for day in days]
    assert whole == replace(resolution.recipe, day="2018-01-01")
    assert list(recipes_for_other_dates(resolution, set())) == []


def test_an_installers_failure_is_told_by_its_kind_and_in_brief(monkeypatch):
    monkeypatch.setattr(subprocess, "run", started := Mock())
    for said, kind, message in (
        ("Failed to fetch: No space left", TfindexError, "^The disk of"),
        ("warning: w\nERROR: Failed to\n fetch\n cause: x.\nhint: h", NoConnectionError, r"Failed to fetch x\. Check"),
        (f"no {ADDRESS}", UnsatisfiableError, r"://\*{4}@host"),
    ):
        started.return_value = SimpleNamespace(returncode=1, stderr=said)
        with pytest.raises(kind, match=message):
            installers.run_installer(["uv"], {"PYTHONPATH": "a", "PIP_TARGET": "b", "PIP_USER": "1", "OTHER": "c"})
    assert started.call_args.kwargs["env"] == {"OTHER": "c"}
    assert installers.in_brief("a" * 700) == "a" * 700 + "."
    assert installers.in_brief("a" * 350 + "-" + "b" * 350) == "a" * 350 + " ... " + "b" * 350 + "."


def test_pips_settings_reach_uv_unless_uv_has_its_own(tmp_path, monkeypatch):
    (file := tmp_path / "pip.conf").write_text(
        "[install]\nindex_url = x://install\n[global]\nindex-url = x://global\ntimeout = 9\nproxy = x://proxy\n"
        "extra-index-url = x://a no-such-folder x://b\nfind-links = x://c x://d\ntrusted-host = e\n f\n"
    )
    monkeypatch.setattr(mirrors, "_pip_files", lambda: [file])
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", {"PIP_TIMEOUT": "7.5", "PIP_PROXY": ""})
        assert mirrors.variables_for_uv() == os.environ | {
            "UV_DEFAULT_INDEX": "x://install",
            "UV_INDEX": "x://a x://b",
            "UV_INDEX_STRATEGY": "unsafe-best-match",
            "UV_FIND_LINKS": "x://c,x://d",
            "UV_INSECURE_HOST": "e f",
            "UV_HTTP_TIMEOUT": "7",
            "UV_SYSTEM_CERTS": "1",
            "HTTP_PROXY": "x://proxy",
            "HTTPS_PROXY": "x://proxy",
        }
        os.environ.update(UV_INDEX_URL="x://own", UV_HTTP_TIMEOUT="3")
        found = mirrors.variables_for_uv()
    assert (found.get("UV_DEFAULT_INDEX"), found["UV_HTTP_TIMEOUT"]) == (None, "3")


def test_the_chosen_file_of_pip_is_read_last_and_in_the_place_of_the_users(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_CONFIG_FILE", str(file := tmp_path / "chosen"))
    with_the_users = mirrors._pip_files()
    file.touch()
    assert set(mirrors._pip_files()) < set(with_the_users)
    assert mirrors._pip_files()[-1] == file
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    assert mirrors._pip_files() == []


def test_uv_brings_python_only_from_3_8_on_and_without_a_mirror_of_conda(tmp_path, monkeypatch):
    for version, channel, calls in (("3.7", "conda-forge", 0), ("3.8", "conda-forge", 1), ("3.8", "x://mirror", 0)):
        monkeypatch.setattr(mirrors, "conda_channel", Mock(return_value=channel))
        monkeypatch.setattr(pythons, "run_uv", uv := Mock(side_effect=NoConnectionError("")))
        assert (pythons._download_with_uv(version, tmp_path), uv.call_count) == (False, calls)


def test_keras_and_the_estimator_have_tensorflows_number_for_some_releases():
    found = [store.companion_packages(release) for release in ("1.12", "1.13", "2.5", "2.6", "2.15", "2.16")]
    one, both = ["tensorflow-estimator"], ["tensorflow-estimator", "keras"]
    assert found == [[], one, one, both, both, []]


@pytest.fixture
def installed(monkeypatch):
    """Only Python 3.6 is here. `a.old` needs an `a` from before 2018, and `a.never` is in none."""

    def resolve(made, python=None):
        day = next((want.day for want in made.wants if want.day), "2018-06-01")
        return Resolution(made, python or made.pythons[0], (Package("a", day, 5, day), Package("b", "1", 7, None)))

    def install(resolution, interpreter):
        os.makedirs(folder := str(store.folder_for(resolution)), exist_ok=True)
        days.append(resolution.packages[0].day)
        return Environment(folder, folder, folder, "1.15", resolution.python, days[-1], {})

    def failing(environment, names):
        return {name: "no" for name in names if name == "a.never" or (name == "a.old" and environment.day > "2018")}

    days = []
    monkeypatch.setattr(pythons, "installed_python", {"3.6": "python"}.get)
    monkeypatch.setattr(store, "install", install)
    monkeypatch.setattr(providing, "require_run_extra", Mock())
    monkeypatch.setattr(providing, "resolve_exactly", resolve)
    monkeypatch.setattr(providing, "resolve_with_fallbacks", resolve)
    monkeypatch.setattr(providing, "failing_names", failing)
    return days


def test_other_days_are_tried_until_the_names_import_and_only_the_best_is_kept(installed, tmp_path):
    made = providing.provide(recipe(), {"a.old": "a"}, Mock(), approve := Mock())
    approve.assert_called_once_with("3.6", 12)
    assert installed == ["2018-06-01", "2018-05-31", "2017-09-04"]
    assert (made.failing, made.notes, made.is_settled) == ({}, ["For a.old, it has a 2017-09-04."], True)
    assert [str(one) for one in tmp_path.glob("environments/tensorflow-*")] == [made.environment.folder]
    assert providing.provide(recipe(), {"a.old": "a", "b": "b"}, Mock()) == made
    assert len(installed) == 3


def test_the_first_environment_stays_if_no_other_is_better(installed):
    made = providing.provide(recipe(), {"a.never": "a"}, Mock())
    assert (made.environment.day, made.failing, made.notes) == ("2018-06-01", {"a.never": "no"}, [])
    assert providing.provide(recipe(), {"a.never": "a"}, Mock()) == made
    assert providing.provide(recipe(), {}, Mock()).failing == {}
    assert len(installed) == 5
    assert providing.provide(recipe(), {"a.old": "a"}, Mock()).environment.day == "2017-09-04"


def test_the_size_to_approve_includes_a_python_that_is_not_here(installed):
    for python, size in (("3.7", 12 + pythons.DOWNLOAD_BYTES), ("2.7", None)):
        providing._ask(recipe(pythons=(python,)), approve := Mock())
        approve.assert_called_once_with(python, size)
