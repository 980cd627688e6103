"""How `run` reads a request, when it remembers one, and what it advises after a failure."""

import os
from datetime import date

import pytest
from samples import write_files

from tfindex.asking.run import preparing, starting
from tfindex.asking.run.failure import failure_of
from tfindex.asking.run.lacking import lacking_in_words
from tfindex.asking.run.request import Ready, RunRequest, remember, remembered
from tfindex.common.cache.environments import Environment, write_record
from tfindex.common.errors import TfindexError

REQUEST = RunRequest("a.py", None, ["x"])
OLDER = "If the project is older than this environment, run: tfindex run {} a.py x"
OWN, SCIPY = "a.py", "/e/site-packages/scipy/a.py"
NO_NAME = "AttributeError: module 'tensorflow' has no attribute 'a'"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    write_files(folder := tmp_path / "project", {"a.py": "", ".git/HEAD": ""})
    monkeypatch.chdir(folder)
    monkeypatch.setenv("TFINDEX_CACHE", str(tmp_path / "cache"))
    return folder


def ready(other="1.14", **changes):
    made = Environment("env", os.path.join("env", "python"), "base", "1.15", "3.7", "2019-12-01", {})
    return Ready(made._replace(**changes), {}, other, [])


def test_a_request_is_spelt_as_its_command():
    request = RunRequest(None, "p.m", ["x"], "1.15", "2019", ("a", "b"))
    assert request.line() == "tfindex run --release 1.15 --date 2019 --with a --with b -m p.m x"
    assert (request.is_a_notebook, REQUEST._replace(script="a.IPYNB").is_a_notebook) == (False, True)


def test_a_year_or_a_month_means_its_last_day_but_no_future_one():
    days = [preparing._day_in(text) for text in ("2019", "2020-02", "2019-06-03", "2999")]
    assert days == ["2019-12-31", "2020-02-29", "2019-06-03", date.today().isoformat()]


def test_a_patch_is_pinned_and_a_package_chooses_its_release():
    wishes = preparing._wishes_of(REQUEST._replace(release="1.15.2", packages=("keras==2.2.4",)))
    assert (wishes.given.tensorflow.name, wishes.given.keras.name) == ("1.15", "2.2")
    assert [one.requirement for one in wishes.packages] == ["keras==2.2.4", "tensorflow==1.15.2"]
    assert preparing._wishes_of(REQUEST._replace(packages=("tensorflow<2",))).given.tensorflow.name == "1.15"


def test_a_request_that_cannot_be_meant_is_refused():
    for changes, message in (
        ({"date": "2019-13"}, "--date takes a day"),
        ({"date": "2014"}, "Give a later --date"),
        ({"release": "1.15", "packages": ("tensorflow==2.1.0",)}, "disagree"),
        ({"packages": ("python>3",)}, "--with takes one package"),
        ({"packages": ("cv2",)}, "for cv2 is named opencv-python"),
        ({"packages": ("tensorflow==77",)}, "a version that exists"),
        ({"script": "b.py"}, "b.py does not exist"),
        ({"script": None, "module": "pip"}, "have no pip"),
        ({"script": None, "module": "a/b"}, "-m takes a module's name"),
    ):
        with pytest.raises(TfindexError, match=message):
            preparing.Preparation(REQUEST._replace(**changes))


def test_a_module_starts_at_its_own_file_and_its_packages(project):
    write_files(project, dict.fromkeys(names := ["p/q/__main__.py", "p/q/__init__.py", "p/__init__.py"], ""))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(preparing, "read_script", lambda path: os.path.relpath(path).replace(os.sep, "/"))
        assert preparing._entries_of(RunRequest(None, "p.q", [])) == names
        assert preparing._entries_of(RunRequest("p/q", None, [])) == names[:1]


def test_a_request_is_remembered_for_any_arguments_until_a_file_that_counts_changes(project, tmp_path):
    made = ready(**dict.fromkeys(("folder", "interpreter", "base"), str(tmp_path)))
    write_record(made.environment)
    for name, counts in (("a.py", True), ("b.py", True), ("requirements.txt", True), ("out.csv", False)):
        remember(REQUEST, ["a.py"], made)
        assert remembered(REQUEST._replace(script="./a.py", arguments=[])) == made
        assert remembered(REQUEST._replace(date="2019")) is None
        write_files(project, {name: "new"})
        assert remembered(REQUEST) == (None if counts else made)


@pytest.mark.parametrize(
    ("path", "error", "made", "step"),
    [
        (OWN, NO_NAME, ready(), OLDER.format("--release 1.14")),
        (OWN, NO_NAME, ready(None), OLDER.format("--date 2018-12")),
        (OWN, NO_NAME, ready(None, day="2016-01-01"), None),
        (SCIPY, "ValueError: bad", ready(), OLDER.format("--date 2018-12")),
        (SCIPY, "ValueError: bad", ready(day=None), OLDER.format("--release 1.14")),
        (OWN, "TypeError: bad", ready(), OLDER.format("--date 2018-12")),
        (OWN, "ModuleNotFoundError: No module named 'tensorflow.contrib'", ready(), OLDER.format("--release 1.14")),
        (OWN, "ValueError: bad", ready(), None),
        (SCIPY, "FileNotFoundError: a", ready(), None),
        (SCIPY, "ValueError: You must feed a value", ready(), None),
        ("/e/site-packages/tensorflow/python/client/session.py", "ValueError: bad", ready(), None),
        (OWN, "NameError: name 'xrange' is not defined", ready(python="2.7"), None),
        (OWN, "NameError: name 'xrange' is not defined", ready(release="2.4"), None),
        (
            OWN,
            "NameError: name 'xrange' is not defined",
            ready(),
            "That line is written for Python 2. Run: tfindex run --with python=2.7 a.py x",
        ),
    ],
)
def test_the_next_step_after_a_failure(path, error, made, step):
    text = f'Traceback (most recent call last):\n  File "{path}", line 1, in f\n    f()\n{error}\n'
    assert failure_of(text, REQUEST, made).next_step == step


def test_a_lacking_module_gets_its_package_from_the_table_or_with_a_caution_from_the_readme(project):
    write_files(project, {"README.md": "Run `pip install 'odd-one==2' yaml` first."})
    assert lacking_in_words(REQUEST, ["yaml"]) == "The environment lacks yaml. Run: tfindex run --with pyyaml a.py x"
    assert lacking_in_words(REQUEST, ["yaml", "odd_one"]).endswith(
        "If you trust that package, run: tfindex run --with pyyaml --with odd-one==2 a.py x"
    )
    assert lacking_in_words(REQUEST, ["yaml", "first"]).startswith("No installed package provides yaml, first,")
    failing = dict.fromkeys(("yaml.load", "a.w", "a.x", "a.y", "a.z"), "no")
    warnings = preparing._about_failing_names(REQUEST, failing, dict.fromkeys(failing, "a") | {"yaml.load": None})
    assert warnings == [lacking_in_words(REQUEST, ["yaml"]), *(f"a.{n} does not import there: no" for n in "wxy")]


def test_the_script_runs_as_if_its_environment_were_activated(monkeypatch):
    given = {"PATH": "usual", "PYTHONHOME": "home", "MPLBACKEND": "own", "A": "old"}
    monkeypatch.setattr(starting, "environment_for", lambda python: given)
    assert starting._variables(ready()._replace(variables={"A": "new", "B": "1"})) == {
        "PATH": f"env{os.pathsep}usual",
        "A": f"new{os.pathsep}old",
        "B": "1",
        "MPLBACKEND": "own",
        "VIRTUAL_ENV": "env",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONNOUSERSITE": "1",
    }
