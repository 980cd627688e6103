"""Which files `check` reads, how it joins them into programs, and what they declare."""

import json
from pathlib import Path

import pytest
from samples import write_files

from tfindex.asking.check.code import scripts
from tfindex.asking.check.code.modules import Module
from tfindex.asking.check.code.project import Project
from tfindex.asking.check.dating import declared, folders, requirements
from tfindex.asking.check.installed import Installed
from tfindex.asking.check.programs import reviews_of
from tfindex.asking.check.review import CheckContext

TF = "import tensorflow as tf\n"


def holds(function, table):
    assert {given: function(given) for given in table} == table


def notebook(*sources, **metadata):
    cells = [{"cell_type": "markdown"}, *({"cell_type": "code", "source": one} for one in sources)]
    return scripts.script_from("a.ipynb", json.dumps({"cells": cells, "metadata": metadata}).encode())


def test_magics_are_blanked_in_place():
    table = {
        "%%bash\nls\nls": "\n\n",
        "%%time\nf()": "pass\nf()",
        "%%writefile a.py\nf()": "pass\nf()",
        "%%writefile a.txt\nf()": "\n",
        "%time f()": "0;    f()",
        "if a:\n  x = !ls \\\n b\nf?": "if a:\n  pass\n\npass",
        "pip install a\ntime -1": "pass\ntime -1",
        "(a\n%b)": "(a\n%b)",
    }
    holds(scripts.without_magics, table)


def test_a_notebook_counts_all_cells_and_keeps_its_first_broken_line():
    script = notebook("a\r\nb", "c\nd = )\ne", "f = )", "g", language_info={"version": "3.6.9"})
    assert (script.code, script.python) == ("a\nb\nc\n\n\n\ng", "3.6.9")
    assert [script.cell_and_line(line) for line in (1, 2, 3, 7)] == [(2, 1), (2, 2), (3, 1), (5, 1)]
    assert Module(script).problem == "has a syntax error in cell 3, line 2; the rest is checked"
    script = notebook("a", "%%writefile b.py\nb")
    assert [scripts.writes_a_script(script, [line]) for line in (1, 3)] == [False, True]


def test_a_script_may_be_as_large_as_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(scripts, "MAX_SCRIPT_BYTES", 3)
    write_files(tmp_path, {"a.py": "abc", "b.py": "abcd"})
    assert scripts.read_script(str(tmp_path / "a.py")).code == scripts.script_of("a", "\ufeffabc").code == "abc"
    with pytest.raises(scripts.UnreadableError, match="larger"):
        scripts.read_script(str(tmp_path / "b.py"))
    with pytest.raises(scripts.UnreadableError, match="more than"):
        scripts.script_of("a", "abcd")


def test_a_folder_is_walked_in_order_without_its_environments(tmp_path):
    skipped = ["c.txt", ".d/a.py", "node_modules/a.py", "e/pyvenv.cfg", "e/a.py", "f/conda-meta/x", "f/a.py"]
    write_files(tmp_path, dict.fromkeys(["b.PY", "a.ipynb", "z/c.pyw", "y/d.py", *skipped], ""))
    assert [Path(one).name for one in scripts.files_in(str(tmp_path), {})] == ["a.ipynb", "b.PY", "d.py", "c.pyw"]


def test_comments_name_the_rules_to_ignore():
    text = "a  # tfindex: ignore\nb  # tfindex: ignore[x, y]\n'# tfindex: ignore'\nprint 'a'"
    module = Module(scripts.script_of("a.py", text))
    assert (module.ignored, module.python_2_line) == ({1: {"*"}, 2: {"x", "y"}}, 4)


SAVES, LOADS = TF + "tf.keras.Model().save({})", TF + "tf.keras.models.load_model({})"


@pytest.mark.parametrize(
    ("files", "programs"),
    [
        ({"a": "from p import b", "p/b": TF, "p/__init__": TF, "b": TF}, ["a p/__init__ p/b", "b"]),
        ({"p/q/a": "from .. import b\nfrom .c import d", "p/b": TF, "p/q/c": TF}, ["p/b p/q/a p/q/c"]),
        ({"p/a": "import os, b as c", "p/b": TF, "b": TF}, ["b", "p/a p/b"]),
        ({"p/q/r/a": TF + "import b", "p/q/r/s/c": TF + "import b", "b": TF}, ["b p/q/r/a", "p/q/r/s/c"]),
        ({"a": TF + "import h", "b": TF + "import h, i", "h": "import numpy", "i": ""}, ["a h", "b h"]),
        ({"a": "import_module('m_' + x)", "m_b": TF, "c": TF}, ["a m_b", "c"]),
        ({"a": "import keras", "keras": TF}, ["a", "keras"]),
        ({"a": SAVES.format("'x/m.h5'"), "p/b": LOADS.format("'m.h5'"), "c": LOADS.format("'n.h5'")}, ["a p/b", "c"]),
        ({"a": SAVES.format("x"), "b": LOADS.format("'m.h5'"), "p/c": LOADS.format("'m.h5'")}, ["a b", "p/c"]),
        (
            {"a": TF + "import h\ntf.log(1)", "b": TF + "import h\ntf.sin(1)", "h": TF + "def f():\n  tf.cos(1)"},
            ["a h", "b h"],
        ),
    ],
)
def test_imports_and_saved_models_join_scripts_into_programs(tmp_path, files, programs):
    write_files(tmp_path, {name + ".py": text for name, text in files.items()})
    names = {str(tmp_path / f"{name}.py"): name for name in files}
    project = Project(map(scripts.read_script, names), {})
    reviews = reviews_of(project, CheckContext(Installed(None), None, None, frozenset()), set(project.modules.values()))
    assert sorted(" ".join(sorted(names[one.path] for one in review.program.modules)) for review in reviews) == programs


@pytest.mark.parametrize(
    ("files", "start", "wanted"),
    [
        ("a/requirements.txt setup.py", "a/b", ["a", "."]),
        ("a/requirements.txt requirements.txt", "a/b", ["a"]),
        ("a/.git setup.py", "a/b", ["a"]),
        ("a/b/c/README a/b/LICENSE README", "a/b/c/d", ["a/b"]),
        ("setup.py", "a/b/c/d", ["."]),
        ("setup.py", "a/b/c/d/e", ["a/b/c/d/e"]),
    ],
)
def test_the_top_of_a_project(tmp_path, files, start, wanted):
    write_files(tmp_path, dict.fromkeys([*files.split(), start + "/s.py"], ""))
    assert folders.project_folders(tmp_path / start) == [tmp_path / one for one in wanted]


def test_the_plainest_file_of_each_kind_counts(tmp_path):
    names = ["requirements-ci.txt", "requirements-gpu.txt", "requirements-long.txt", "requirements-a-long.txt"]
    write_files(tmp_path, dict.fromkeys([*names, "setup.py", "Pipfile", "environment.yaml"], ""))
    assert [one.name for one in folders.files_of(tmp_path)] == [names[2], "environment.yaml", "Pipfile", "setup.py"]


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        (
            {
                "requirements.txt": "A_b>=1.5.* # c\n-r r.in\n-c c.in\nd @ file:///x\ne=1.2=py\nf; os_name=='x'\n.",
                "r.in": "g==1 \\\n --hash=x\n-r requirements.txt\nhttps://x.invalid/tensorflow-1.4.0-py3-none-any.whl",
                "c.in": "h==1\nkeras==2",
            },
            "a-b>=1.5 g==1 tensorflow==1.4.0 keras==2 !d !e==1.2.*",
        ),
        ({"requirements.txt": "-i https://x.invalid\na"}, "!a"),
        ({"requirements.txt": "-i https://pypi.invalid\na"}, "a"),
        ({"environment.yml": "dependencies: ['c::a>=1', b=2=pypi_0, {pip: [c==3]}]"}, "!a>=1 b==2.* c==3"),
        (
            {"Pipfile": "[packages]\na='*'\nb={version='1',index='own'}\n[requires]\npython_version='3.6'"},
            "a !b==1 python==3.6.*",
        ),
        (
            {
                "pyproject.toml": "[project]\ndependencies=['a']\nrequires-python='<3.8'\n[tool.poetry.dependencies]\n"
                "b=[{version='1'},{version='2'}]\nc={version='1',optional=true}\nd={path='x'}"
            },
            "a python<3.8 b==1 !d",
        ),
        ({"setup.py": "A = ['a']\nsetup(install_requires=A + ['b<2'], python_requires='<3')"}, "a b<2 python<3"),
        ({"setup.cfg": "[options]\ninstall_requires =\n  a\n  b\npython_requires = <3"}, "a b python<3"),
    ],
)
def test_each_kind_of_file_gives_its_packages_and_marks_those_from_elsewhere(tmp_path, files, wanted):
    write_files(tmp_path, files)
    stated, _ = requirements.read_requirements(tmp_path)
    assert " ".join("!" * one.is_from_elsewhere + one.name + one.versions for one in stated) == wanted


def test_poetrys_signs_keep_the_right_numbers():
    table = {"^1.2": ">=1.2,==1.*", "^0.12.1": ">=0.12.1,==0.12.*", "~1.2": ">=1.2,==1.2.*", "~1": ">=1,==1.*"}
    holds(requirements._as_for_pip, table)


def test_a_requirement_allows_the_releases_of_which_a_version_meets_it():
    table = {
        "tensorflow-gpu>1.14.0,<2.1": ["1.14", "1.15", "2.0"],
        "tensorflow==2.1.0rc1": ["2.1"],
        "tf-nightly==2": ["2.0"],
        "keras-gpu~=2.2.4": ["2.2"],
        "tensorflow": None,
        "tensorflow==0.1": None,
        "tensorflow-hub==1.4": None,
        "python>=3.6": None,
    }
    holds(lambda line: (one := declared.declared_by(requirements.parse_requirement("", line))) and one.releases, table)


def test_a_notebook_declares_by_its_installs_and_its_python():
    text = "!pip install -q -r r.txt 'keras==2.2' # b\n%tensorflow_version 1.x\n!conda install c=1"
    stated = declared.stated_in_notebook(notebook(text, language_info={"version": "3.6.9"}))
    assert sorted(one.requirement for one in stated) == ["c==1.*", "keras==2.2", "python==3.6.9", "tensorflow==1.*"]
