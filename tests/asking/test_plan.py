"""What `run --plan` chooses, which takes no network."""

import json
import os
import random
import subprocess
from datetime import UTC, datetime

import pytest
from packaging.requirements import Requirement
from samples import write_files

from tfindex.asking.check.dating.requirements import READERS, read_requirements
from tfindex.asking.run.preparing import Preparation
from tfindex.asking.run.request import RunRequest
from tfindex.common.history import installing
from tfindex.common.history.releases import TENSORFLOW, releases_of

ANY = "import tensorflow as tf\nprint(tf.add(1, 2))\n"
OLD = "import tensorflow as tf\nx = tf.placeholder(tf.float32)\n"


@pytest.fixture
def plan(run, tmp_path, monkeypatch):
    monkeypatch.setattr(installing, "this_platform", lambda: "linux")
    monkeypatch.setenv("TFINDEX_CACHE", str(tmp_path / "empty"))
    project = tmp_path / "项目 one"

    def plan(files, *flags, script="a.py"):
        write_files(project, {"README.md": "", **files})
        monkeypatch.chdir(project)
        ended = run("run", "--json", *flags, script)
        return json.loads(ended.stdout) if ended.returncode == 0 else ended.stderr

    plan.project = project
    return plan


def names(answer):
    return {Requirement(one).name for one in answer["requirements"]}


def test_the_last_release_that_takes_the_code_with_its_day_and_the_line_that_forces_it(plan):
    answer = plan({"a.py": OLD})
    assert (answer["release"], answer["date"], set(answer["python"])) == ("1.15", "2020-01-07", {"3.6", "3.7"})
    assert "a.py:2 has tf.placeholder" in answer["reasons"][0]["text"]
    assert plan({"a.py": ANY})["release"] == releases_of(TENSORFLOW)[-1].name


def test_the_rest_of_the_project_counts_but_not_against_the_script(plan):
    assert plan({"a.py": ANY, "tools/b.py": OLD + "import cv2, torch"})["release"] == "1.15"
    answer = plan({"a.py": "import tensorflow as tf\ntf.keras.layers.TextVectorization()"})
    assert (answer["release"][0], names(answer) & {"opencv-python", "torch"}) == ("2", {"opencv-python"})


def test_a_script_that_another_starts_is_reached(plan):
    starter = "import subprocess, sys\nsubprocess.call([sys.executable, 'src/train.py'])"
    answer = plan({"a.py": starter, "src/train.py": "import torch, mystery, near", "src/near.py": ""})
    assert ("torch" in names(answer), answer["unknown_imports"]) == (True, ["mystery"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "requirements.txt",
            b"\xef\xbb\xbfTensorFlow_GPU == 1.12.0  # old\r\n-e .\r\nscipy==1.1.0 \\\r\n --hash=sha256:0\r\n",
        ),
        ("Requirements.txt", "tensorflow==1.12.0\r\nscipy==1.1.0\r\n".encode("utf-16")),
        ("requirements-cpu.txt", "tensorflow~=1.12.0\nscipy==1.1.0"),
        (
            "environment.yml",
            "dependencies:\n- conda-forge::tensorflow=1.12.0=py36_0\n- mkl=2019\n- pip:\n  - scipy==1.1.0",
        ),
        ("setup.py", "NEEDS = ['scipy==1.1.0']\nsetup(install_requires=NEEDS + ['tensorflow>=1.4,<1.13'])"),
        ("setup.cfg", "[options]\ninstall_requires =\n  tensorflow==1.12.*\n  scipy==1.1.0"),
        ("pyproject.toml", "[project]\ndependencies = ['tensorflow==1.12.0', 'scipy==1.1.0']"),
        ("pyproject.toml", "[tool.poetry.dependencies]\npython = '^3.6'\ntensorflow = '~1.12'\nscipy = '1.1.0'"),
        ("Pipfile", "[packages]\ntensorflow = '==1.12.0'\nscipy = {version = '==1.1.0'}"),
    ],
)
def test_each_kind_of_declaration(plan, name, text):
    plan.project.mkdir()
    (plan.project / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    answer = plan({"src/a.py": ANY}, script="src/a.py")
    assert (answer["release"], names(answer)) == ("1.12", {"tensorflow", "scipy", "h5py"})
    assert "scipy==1.1.0" in answer["requirements"]


def test_a_declared_release_that_cannot_run_the_code_gives_way(plan):
    answer = plan({"a.py": OLD, "requirements.txt": "tensorflow==2.5.3"})
    assert (answer["release"], "cannot run this code" in answer["reasons"][0]["text"]) == ("1.15", True)


def test_declared_versions_that_tensorflow_or_uv_does_not_take_give_way(plan):
    pins = "tensorflow==1.15.4\nnumpy==1.15.4\nprotobuf==4.21.1\npandas==0.23.4\nsklearn"
    answer = plan({"a.py": OLD, "requirements.txt": pins})
    exact = {one for one in answer["requirements"] if "==" in one}
    assert (exact, "scikit-learn" in names(answer)) == ({"tensorflow==1.15.4", "pandas==0.25.*"}, True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", "mine @ file:///home/me/mine\ntqdm @ file:///tmp/build/tqdm/work"),
        ("requirements.txt", "--index-url https://corp.example/simple\nmine==1.0\ntqdm"),
        ("requirements.txt", "os\ntqdm\nmine; sys_platform == 'other'"),
        ("requirements-docker.txt", "tqdm>=4.1.*"),
        ("requirements/base.txt", "tqdm"),
        ("environment.yml", "dependencies: [mine, tqdm]"),
        ("pyproject.toml", "[tool.poetry.dependencies]\nmine = {version = '1', source = 'corp'}\ntqdm = '*'"),
        ("Pipfile", "[packages]\nmine = {path = '../mine'}\ntqdm = '*'"),
    ],
)
def test_a_name_from_another_source_is_not_looked_for_on_the_index(plan, name, text):
    answer = plan({"a.py": "import mine", name: text})
    assert (names(answer) - {"tensorflow", "numpy"}, answer["unknown_imports"]) == ({"tqdm"}, ["mine"])


def test_wrong_names_addresses_and_other_platforms_lines(plan):
    lines = [
        "tensorflow-macos==2.9.0; sys_platform == 'other'",
        "https://h.example/tensorflow-1.12.0-cp36-cp36m-any.whl",
    ]
    lines += ["sklearn==0.0", "scikit-learn==0.19.1", "cv2", "git+https://me:secret@h.example/a.git"]
    answer = plan({"a.py": ANY, "requirements.txt": "\n".join(lines)})
    assert {"tensorflow==1.12.0", "scikit-learn==0.19.1", "opencv-python<4.1"} <= set(answer["requirements"])
    assert ("h.example/a.git" in answer["commands"][2], "secret" in str(answer)) == (True, False)


def test_a_folder_of_downloads_is_no_project(plan, monkeypatch):
    monkeypatch.setenv("HOME", str(plan.project))
    monkeypatch.setenv("USERPROFILE", str(plan.project))
    answer = plan(
        {"Downloads/a.py": ANY, "Downloads/b.py": OLD, "Downloads/requirements.txt": "x"}, script="Downloads/a.py"
    )
    assert (answer["release"][0], "x" in names(answer), "is not read" in answer["warnings"][0]) == ("2", False, True)


def test_examples_with_their_own_requirements_belong_to_the_package_around_them(plan):
    files = {"setup.py": "setup(install_requires=['tensorflow==1.12.0'])", "mine/__init__.py": ANY}
    answer = plan(files | {"examples/a.py": "import mine", "examples/requirements.txt": "six"}, script="examples/a.py")
    assert (answer["release"], "six" in names(answer), answer["unknown_imports"]) == ("1.12", True, [])


def test_a_notebook_gets_its_own_packages_and_a_kernel(plan):
    cell = {"cell_type": "code", "source": "!pip install -q -r more.txt mine > log\nimport matplotlib\n" + OLD}
    answer = plan({"a.ipynb": json.dumps({"cells": [cell]})}, script="a.ipynb")
    assert names(answer) == {"tensorflow", "protobuf", "mine", "matplotlib", "ipykernel"}
    assert (answer["release"], "ipykernel install" in answer["commands"][-1]) == ("1.15", True)


def test_a_name_from_one_of_several_stars_is_not_tried(plan):
    code = "from keras.models import *\nfrom keras.layers import *\nimport keras.backend as K\nModel(input=K.tf)"
    plan({"a.py": code + "\ndef f():\n  K.relu"})
    tried = Preparation(RunRequest("a.py", None, [])).planned.names
    assert set(tried) == {
        "keras.backend",
        "keras.backend.relu",
        "keras.backend.tf",
        "keras.layers",
        "keras.models",
    }


def test_a_pin_decides_the_python(plan):
    answer = plan({"a.py": ANY, "requirements.txt": "tensorflow==2.11.1\nopencv-python==4.2.0.32"})
    assert answer["python"] == ["3.8"]


@pytest.mark.parametrize(
    ("code", "release", "wanted"),
    [
        (OLD + "import scipy.misc\nscipy.misc.imread('a')", "1.13", {"scipy<1.3", "pillow<6.1"}),
        ("import keras.backend as K\nK.control_flow_ops.while_loop", "1.14", {"keras==2.2.*,<2.2.5"}),
        (ANY + "import numpy as np\nnp.float(1)", "2.11", {"numpy<1.24"}),
        ("import gym\nstate = gym.make('a').reset()", "2.10", {"gym<0.26"}),
        ("import tensorflow as tf\nF = tf.flags.FLAGS\ntf.flags.DEFINE_float('a', 1, '')\nF.b = 2", "1.4", set()),
        ("import tensorflow as tf\nF = tf.flags.FLAGS\ntf.flags.DEFINE_float('a', 1, '')\nF.a = 2", "1.15", set()),
        (OLD + "try:\n  from scipy.misc import imread\nexcept ImportError:\n  pass", "1.15", set()),
    ],
)
def test_a_name_that_a_neighbour_dropped_dates_the_project(plan, code, release, wanted):
    answer = plan({"a.py": code})
    assert (answer["release"], wanted - set(answer["requirements"])) == (release, set())


def test_the_projects_own_module_is_not_a_package_and_an_unknown_import_is_not_installed(plan):
    answer = plan({"a.py": "import yaml, gym, mystery, os.path\nfrom PIL import Image", "yaml.py": ""})
    assert (names(answer) - {"tensorflow", "numpy"}, answer["unknown_imports"]) == ({"gym", "pillow"}, ["mystery"])


def test_a_project_that_imports_itself_by_name_is_put_on_the_path(plan):
    files = {"setup.py": "", "gcn/__init__.py": "", "gcn/utils.py": "", "gcn/a.py": "from gcn.utils import *"}
    assert plan(files, script="gcn/a.py")["environment"] == {"PYTHONPATH": str(plan.project)}


@pytest.mark.parametrize(
    ("code", "is_python_2"),
    [("print 'a'", True), ("import cPickle", True), ("xrange(3)", True), ("def f(a: int): xrange(a)", False)],
)
def test_python_2(plan, code, is_python_2):
    answer = plan({"a.py": OLD + code})
    assert (answer["python"] == ["2.7"]) == is_python_2
    assert answer["requirements"][0] == ("tensorflow==1.15.0" if is_python_2 else "tensorflow==1.15.5")


def test_tensorflow_2_on_python_2_gets_the_pin_that_it_needs(plan):
    assert plan({"a.py": ANY + "print 'a'"})["packages"][:2] == ["tensorflow==2.1.0", "requests-oauthlib<2"]


def test_a_forgotten_builtin_of_python_2_does_not_overrule_the_rest(plan):
    assert plan({"a.py": ANY + "def f(): raw_input()", "requirements.txt": "tensorflow==2.8.0"})["release"] == "2.8"


def test_git_gives_the_day_of_the_last_commit_to_python_code(plan):
    plan({"a.py": ANY})
    for name, day in (("a.py", "2019-03-05"), ("README.md", "2023-01-01")):
        dated = os.environ | {"GIT_COMMITTER_DATE": f"{day}T12:00:00Z"}
        for words in (["init"], ["add", name], ["-c", "user.name=a", "-c", "user.email=a@b", "commit", "-m", "a"]):
            subprocess.run(["git", *words], check=True, capture_output=True, env=dated)
    assert [plan({})[key] for key in ("release", "date")] == ["1.13", "2019-03-05"]


def test_the_files_of_a_zip_give_a_last_day(plan):
    plan({"a.py": ANY})
    os.utime("a.py", (0, datetime(2021, 2, 1, tzinfo=UTC).timestamp()))
    assert plan({})["release"] == "2.4"


def test_flags_override_it(plan):
    files = {"a.py": "import keras, scipy\n" + ANY, "requirements.txt": "tensorflow==2.3.0\nscipy==1.4.1"}
    answer = plan(files, "--release", "1.12,keras-2.1", "--date", "2018-12", "--with", "scipy<1.2")
    assert [answer[key] for key in ("release", "keras", "date")] == ["1.12", "2.1", "2018-12-31"]
    assert [one for one in answer["requirements"] if "scipy" in one] == ["scipy<1.2"]
    assert plan({}, "--release", "1.12.0")["packages"][0] == "tensorflow==1.12.0"
    assert plan({"requirements.txt": ""}, "--date", "2019-04-01")["release"] == "1.13"


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--release", "7.7"], "runs from 0.12"),
        (["--date", "June"], "2019-06"),
        (["--date", "2001"], "later --date"),
        (["--with", "cv2"], "--with opencv-python"),
        (["--with=--index-url x"], "one package"),
        (["--with", "tensorflow==2.3.0", "--release", "1.15"], "disagree"),
        (["--with", "python=3.12", "--release", "1.15"], "3.7"),
    ],
)
def test_bad_flags_say_what_to_give(plan, flags, said):
    assert said in plan({"a.py": ANY}, *flags)


def test_apple_silicon_gets_its_own_distribution_or_the_way_round(plan, monkeypatch):
    monkeypatch.setattr(installing, "this_platform", lambda: "macos-arm")
    assert plan({"a.py": ANY}, "--release", "2.9")["requirements"][0] == "tensorflow-macos==2.9.2"
    assert "container" in plan({"a.py": OLD})


def test_the_release_route_of_check_is_the_same_plan(plan, run):
    answer = plan({"a.py": OLD + "import cv2", "tools/b.py": "from scipy.misc import imread"})
    route = json.loads(run("check", "a.py", "--json").stdout)["routes"][0]
    assert [route[key] for key in ("release", "date", "requirements")] == [
        "1.13",
        answer["date"],
        answer["requirements"],
    ]
    assert (route["run"], route["install"][-1]) == ("tfindex run a.py", answer["commands"][-2])


@pytest.mark.parametrize("pattern", READERS)
def test_any_text_in_a_declaring_file_gives_requirements_that_pip_takes(tmp_path, pattern):
    pieces = [
        "numpy",
        "tensorflow",
        "==",
        "=",
        ">=",
        "1.2",
        ".*",
        "\n",
        "\r\n",
        " ",
        "#",
        "-r ",
        "-e ",
        "[",
        "]",
        ";",
        "é",
    ]
    pieces += ["dependencies:\n- ", "\n- ", "pip:", "[packages]\n", "[project]\n", "'", '"', "^", ",", "::", "@", "\0"]
    chance, file = random.Random(pattern), tmp_path / pattern.replace("*", "")
    for _ in range(400):
        file.write_text("".join(chance.choices(pieces, k=chance.randrange(12))), encoding="utf-8")
        stated, read = read_requirements(tmp_path)
        assert str(file) in read
        assert all(Requirement(one.requirement) for one in stated)
