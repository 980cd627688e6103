"""`run` as a process, against an index of made-up packages. tests/test_old_release.py has the real ones."""

import base64
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from package_server import PackageServer
from samples import World, write_files
from terminal import read_to_the_end

from tfindex.common.errors import TfindexError
from tfindex.common.history import installing
from tfindex.common.history.releases import TENSORFLOW, releases_in_mask
from tfindex.making.environments import mirrors
from tfindex.making.environments.installers import run_installer

PYTHON = "{}.{}".format(*sys.version_info)
RELEASE = releases_in_mask(TENSORFLOW, installing.with_python(PYTHON))[0]
DAY = installing.last_day_of(RELEASE)
on_posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals or terminals")


def day(offset):
    return installing.days_after(DAY, offset)


class Scene:
    def __init__(self, folder, server):
        self.server, self.project, self.cache = server, folder / "my project", folder / "the cache"
        write_files(self.project, {"README.md": ""})

    def command(self, *words):
        return [sys.executable, "-m", "tfindex", "run", "--release", RELEASE.name, f"--with=python={PYTHON}", *words]

    def run(self, files, *words, **options):
        write_files(self.project, files)
        options.setdefault("input", "")
        command = self.command(*(words or ["a.py"]))
        return subprocess.run(command, cwd=self.project, capture_output=True, text=True, timeout=120, **options)

    def start(self, **options):
        return subprocess.Popen(self.command("a.py"), cwd=self.project, stdout=subprocess.PIPE, text=True, **options)

    def environments(self):
        return sorted(self.cache.glob("environments/tensorflow-*"))


@pytest.fixture
def scene(tmp_path, monkeypatch):
    server = PackageServer()
    server.add("tensorflow", RELEASE.version, RELEASE.day)
    server.add("numpy", "1.26.0", day(-100))
    server.add("keras", "2.0.0", day(-100))
    server.add("tqdm", "4.1", day(-1000), "old = 1")
    server.add("tqdm", "4.2", day(-400), "old = 1")
    server.add("tqdm", "4.3", day(-10))
    server.add("tqdm", "4.4", day(10))
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_")) or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    write_files(tmp_path, {"pip.conf": f"[global]\nindex-url = {server.url}\n"})
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    monkeypatch.setenv("TFINDEX_CACHE", str(tmp_path / "the cache"))
    yield Scene(tmp_path, server)
    server.stop()


def test_the_script_gets_its_arguments_streams_and_status_and_the_packages_of_the_day(scene):
    script = "import sys, tensorflow, helper\nprint(sys.argv, input(), helper.tqdm.__version__)\nsys.exit(7)"
    ended = scene.run({"a.py": script, "helper.py": "import tqdm"}, "a.py", "--plan", "--", "é x", input="typed\n")
    assert (ended.returncode, ended.stdout) == (7, "['a.py', '--plan', '--', 'é x'] typed 4.3\n")
    assert str(scene.environments()[0]) in ended.stderr
    assert sorted(path.name for path in scene.project.iterdir()) == ["README.md", "a.py", "helper.py"]


def test_a_module_runs_and_its_children_find_the_same_python(scene):
    script = "import os, sys\nprint(sys.argv[1:], flush=True)\nos.system('python -c \"import tensorflow; print(1)\"')"
    ended = scene.run({"pkg/__init__.py": "", "pkg/go.py": script}, "-m", "pkg.go", "--json")
    assert ended.stdout == "['--json']\n1\n"


def test_a_second_run_and_an_edited_script_need_no_index_and_equal_plans_share(scene):
    scene.run({"a.py": "import tqdm"})
    scene.server.asked.clear()
    again = scene.run({})
    edited = scene.run({"a.py": "import tqdm; print(tqdm.__version__)"})
    other = scene.run({"b.py": "import tqdm; print(2)"}, "b.py")
    assert (again.stderr.count("\n"), edited.stdout, other.stdout) == (1, "4.3\n", "2\n")
    assert (scene.server.asked, len(scene.environments())) == ([], 1)


def test_a_new_requirements_file_is_noticed(scene):
    scene.run({"a.py": "import tqdm; print(tqdm.__version__)"})
    assert scene.run({"Pipfile": "[packages]\ntqdm = '==4.2'"}).stdout == "4.2\n"
    assert scene.run({"requirements.txt": "tqdm==4.4"}).stdout == "4.4\n"


@pytest.mark.slow
def test_many_arguments_a_caught_error_and_a_call_of_pip(scene):
    script = """
        import os, sys
        def fail():
            try:
                import absent
            except ImportError:
                sys.last_type, sys.last_value, sys.last_traceback = sys.exc_info()
        fail()
        print(len(sys.argv), os.system("pip install a") != 0)
        """
    ended = scene.run({"a.py": script}, "a.py", *["a/long/name/of/a/picture.jpg"] * (1000 if os.name == "nt" else 6000))
    assert (ended.stdout.endswith("001 True\n"), "has no pip" in ended.stderr, "tfindex: " in ended.stderr) == (
        True,
        True,
        False,
    )


@pytest.mark.slow
def test_an_address_is_tried_again_after_it_failed_and_forks_do_not_share(scene):
    address = scene.server.url.replace("//", "//me:secret@") + "/{}/fork-1.0-py3-none-any.whl"
    files = {"a.py": "import fork; print(fork.own)", "requirements.txt": "fork @ " + address.format("a")}
    failed = scene.run(files)
    assert (failed.returncode, "is left out" in failed.stderr, "secret" in failed.stderr) == (1, True, False)
    scene.server.add("fork", "1.0", day(0), "own = 'a'")
    assert scene.run({}).stdout == "a\n"
    scene.server.add("fork", "1.0", day(0), "own = 'b'")
    assert scene.run({"requirements.txt": "fork @ " + address.format("b")}).stdout == "b\n"


def test_the_day_steps_back_until_the_names_import_and_the_script_runs_once(scene):
    ended = scene.run({"a.py": "import tqdm\nopen('ran', 'a').write('x')\nprint(tqdm.__version__, tqdm.old)"})
    assert (ended.stdout, (scene.project / "ran").read_text(), len(scene.environments())) == ("4.2 1\n", "x", 1)


@pytest.mark.slow
def test_a_name_that_no_day_has_is_told_and_the_script_still_starts(scene):
    ended = scene.run({"a.py": "import tqdm\nprint(tqdm.__version__)\ndef unused():\n  tqdm.never"})
    assert (ended.stdout, len(scene.environments())) == ("4.3\n", 1)
    assert "tqdm.never does not import" in ended.stderr


def test_no_distribution_is_guessed_from_an_import(scene):
    scene.server.add("stranger", "1.0", day(-50))
    ended = scene.run({"a.py": "import stranger; print('here')"})
    assert (ended.returncode, "--with PACKAGE" in ended.stderr) == (1, True)
    assert not [path for path in scene.server.asked if "stranger" in path]
    assert "--with stranger a.py" in scene.run({"README.md": "Run `pip install -U stranger`."}).stderr.splitlines()[-1]
    assert scene.run({}, "--with", "stranger", "a.py").stdout == "here\n"


def test_a_failure_names_the_flag_for_a_package_that_the_table_knows(scene):
    scene.server.add("pyyaml", "5.0", day(-50), module="yaml")
    ended = scene.run({"a.py": "__import__('ya' + 'ml')"})
    assert f"--with python={PYTHON} --with pyyaml a.py" in ended.stderr.splitlines()[-1]


def test_pins_that_cannot_be_had_give_way_and_the_others_stay(scene):
    files = {
        "requirements.txt": "tqdm==4.1\nsix==99\npywin32==227\n",
        "a.py": "import tqdm, six; print(tqdm.__version__)",
    }
    scene.server.add("six", "1.0", day(-50))
    ended = scene.run(files)
    assert ended.stdout == "4.1\n"
    assert "six==99 conflicts" in ended.stderr
    assert "pywin32 cannot be installed" in ended.stderr


@pytest.mark.slow
def test_the_day_moves_on_for_a_pin_that_needs_later_packages(scene):
    scene.server.add("late", "1.0", day(20), requires=["tqdm>=4.4"])
    scene.server.add("tqdm", "5.0", day(300))
    ended = scene.run({"requirements.txt": "late==1.0", "a.py": "import tqdm; print(tqdm.__version__)"})
    assert ended.stdout == "4.4\n"


@pytest.mark.slow
def test_a_mirror_with_no_days_and_a_password_serves(scene, monkeypatch):
    scene.server.gives_days, scene.server.password = False, "Basic " + base64.b64encode(b"me:secret").decode()
    monkeypatch.setenv("PIP_INDEX_URL", scene.server.url.replace("//", "//me:secret@"))
    ended = scene.run({"a.py": "import tqdm; print('here')"})
    assert (ended.stdout, "has no dates" in ended.stderr, "secret" in ended.stderr) == ("here\n", True, False)


@pytest.mark.slow
def test_pips_proxy_is_used(scene, monkeypatch):
    monkeypatch.setenv("PIP_PROXY", scene.server.url.removesuffix("/simple"))
    assert scene.run({"a.py": "print('here')"}).stdout == "here\n"
    assert all(path.startswith("http://") for path in scene.server.asked)


@pytest.mark.slow
def test_no_network_and_no_wheel_end_with_the_next_step_and_leave_nothing(scene):
    lacking = scene.run({"a.py": "import cv2"})
    scene.server.stop()
    offline = scene.run({"a.py": "import tqdm"})
    assert (lacking.returncode, "opencv-python" in lacking.stderr, "--with" in lacking.stderr) == (2, True, True)
    assert (offline.returncode, "Check the connection" in offline.stderr) == (2, True)
    assert (scene.environments(), "Traceback" in lacking.stderr + offline.stderr) == ([], False)


@pytest.mark.slow
def test_a_full_disk_is_told_as_that(scene):
    with pytest.raises(TfindexError, match=r"is full.*TFINDEX_CACHE"):
        run_installer(
            [sys.executable, "-c", "exit('Failed to download `a`: No space left on device')"], dict(os.environ)
        )


@pytest.mark.slow
def test_two_runs_at_once_make_one_environment(scene):
    write_files(scene.project, {"a.py": "import tqdm; print('here')"})
    both = [scene.start(stdin=subprocess.DEVNULL) for _ in range(2)]
    assert [one.communicate()[0] for one in both] == ["here\n"] * 2
    assert len(scene.environments()) == 1


@pytest.mark.slow
@on_posix
def test_an_environment_that_was_cut_off_does_not_count(scene, run, tmp_path):
    mark = tmp_path / "imported"
    waits = f"import os, time\nif not os.path.exists({str(mark)!r}):\n  open({str(mark)!r}, 'w')\n  time.sleep(60)"
    scene.server.add("six", "1.0", day(-50), waits)
    write_files(scene.project, {"a.py": "import six; print('here')"})
    with scene.start(stdin=subprocess.DEVNULL, start_new_session=True) as first:
        while not mark.exists() and first.poll() is None:
            time.sleep(0.02)
        os.killpg(first.pid, signal.SIGKILL)
    assert "environment" not in [entry["kind"] for entry in json.loads(run("cache", "--json").stdout)["entries"]]
    assert scene.run({}).stdout == "here\n"


@pytest.mark.slow
@on_posix
def test_the_script_is_the_process_that_gets_signals(scene):
    write_files(scene.project, {"a.py": "import os, time\nprint(os.getpid(), flush=True)\ntime.sleep(60)"})
    with scene.start(stdin=subprocess.DEVNULL) as process:
        assert int(process.stdout.readline()) == process.pid
        process.terminate()
        assert process.wait() == -signal.SIGTERM


@pytest.mark.slow
@on_posix
@pytest.mark.parametrize(("typed", "status", "made"), [(b"n\n", 2, 0), (b"y\n", 0, 1)])
def test_a_terminal_is_asked_once_with_the_size(scene, typed, status, made):
    write_files(scene.project, {"a.py": "import tqdm; tqdm.old"})
    ours, theirs = os.openpty()
    with scene.start(stdin=theirs, stderr=theirs) as process:
        os.close(theirs)
        os.write(ours, typed)
        shown = read_to_the_end(ours)
    assert (process.returncode, shown.count(b"MB, and go on"), len(scene.environments())) == (status, 1, made)


@pytest.mark.slow
def test_cache_lists_and_removes_an_environment_and_the_next_run_makes_it_again(scene, run):
    scene.run({"a.py": "print('here')"})
    entries = {entry["kind"]: entry for entry in json.loads(run("cache", "--json").stdout)["entries"]}
    assert f"TensorFlow {RELEASE.name} on Python {PYTHON}" in entries["environment"]["about"]
    for kind in ("environment", "downloads"):
        assert run("cache", "--remove", entries[kind]["name"]).returncode == 0
    assert (scene.environments(), Path(sys.executable).exists(), scene.run({}).stdout) == ([], True, "here\n")


def test_a_plan_installs_nothing(scene):
    ended = scene.run({"a.py": "import tqdm"}, "--plan", "a.py")
    assert (f"--exclude-newer {DAY}" in ended.stdout, scene.server.asked, scene.cache.exists()) == (True, [], False)


@pytest.mark.slow
def test_a_release_with_no_wheel_here_is_indexed_from_the_files_of_linux(scene, run, monkeypatch):
    code = {"tensorflow/python/__init__.py": "", "tensorflow/python/ops.py": "def matmul(a, b):\n  return a\n"}
    scene.server.add("tensorflow", "1.12.3", "2019-06-21", "from tensorflow.python.ops import matmul", files=code)
    monkeypatch.setattr(installing, "this_platform", lambda: "macos-arm")
    built = run("build", "--release", "1.12")
    assert "Apple silicon has no wheel of 1.12" in " ".join((built.stdout + built.stderr).split())
    assert "def matmul" in run("source", "tf.matmul", "--db", "1.12").stdout
    own = World(scene.project)
    assert run("build", "--python", own.python).returncode == run("build", "--db", "1.12").returncode == 0
    assert json.loads(run("info", "--json").stdout)["python"] == str(own.python)  # A release is not the default.


@pytest.mark.parametrize(
    ("condarc", "channel"),
    [
        ("channels: [defaults]", "conda-forge"),
        ("custom_channels:\n  conda-forge: http://127.0.0.1/cloud", "http://127.0.0.1/cloud/conda-forge"),
        ("channel_alias: http://127.0.0.1/", "http://127.0.0.1/conda-forge"),
        ("channels:\n- http://127.0.0.1/m/conda-forge/\n- defaults", "http://127.0.0.1/m/conda-forge"),
    ],
)
def test_condas_mirror_is_found(tmp_path, monkeypatch, condarc, channel):
    write_files(tmp_path, {".condarc": condarc})
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    assert mirrors.conda_channel() == channel


def test_a_python_that_cannot_be_downloaded_ends_with_the_next_step(scene, monkeypatch):
    from tfindex.making.environments.pythons import download_python

    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", scene.server.url)
    with pytest.raises(TfindexError, match="condarc"):
        download_python("3.6")
    assert (any("conda-forge" in path for path in scene.server.asked), list(scene.cache.glob("pythons/*"))) == (
        True,
        [],
    )
