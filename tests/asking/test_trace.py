import json
import os
import signal
import subprocess
import sys
from functools import partial

import pytest
from samples import code

SCRIPT = """
    import sys
    import keras
    import tensorflow as tf

    print("the script's own output", sys.argv[1:])
    x = tf.ones([2, 2], tf.float64)
    for _ in range(3):
        tf.linalg.cholesky(x + tf.eye(2, dtype=tf.float64))

    @tf.function
    def graph(x):
        tf.cos(x)
        return tf.cond(x[0, 0] > 0, lambda: tf.tanh(x), lambda: tf.sinh(x))

    graph(x), graph(x)
    tf.function(lambda x: tf.exp(x), jit_compile=True)(x)
    keras.layers.Dense(3)(x)
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        unused, used = tf.asin(1.0), tf.acos(tf.random.uniform([]))
        session.run(used)
    tf.random_normal([1])
    """


def trace(*arguments):
    command = [sys.executable, "-m", "tfindex", "trace", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def test_a_script_that_fails_at_its_end(wheel, tmp_path):
    script = tmp_path / "my 脚本.py"
    script.write_bytes(code(SCRIPT))
    ended = trace(script, "--epochs", "1", "--json")
    answer = json.loads(ended.stdout)
    ops = {op["op"]: op for op in answer["ops"]}
    assert "the script's own output ['--epochs', '1']" in ended.stderr
    assert [ops["Cholesky"][key] for key in ("count", "dtypes", "device", "within")] == [3, ["float64"], "CPU", "eager"]
    assert (ops["Cholesky"]["user_line"], ops["Cholesky"]["class_name"][:10]) == (f"{script}:8", "CholeskyOp")
    assert [ops["Greater"][key] for key in ("count", "within", "user_line")] == [2, "graph", f"{script}:13"]
    assert (ops["Tanh"]["certain"], ops["Exp"]["device"]) == (False, "XLA_CPU_JIT")
    assert "dense.py" in ops["MatMul"]["library_line"]
    assert ("Acos" in ops, "Asin" in ops, "Cos" in ops) == (True, False, False)
    assert "tf.random.normal" in json.dumps(answer["explanation"])
    assert (ended.returncode, answer["warnings"]) == (1, [])


@pytest.mark.slow
def test_a_line_of_code_as_a_table(wheel):
    ended = trace("-c", "keras.layers.LSTM(4)(tf.ones([1, 2, 3])); np.ones(1)", "--format", "csv")
    assert ended.returncode == 0
    assert [row for row in ended.stdout.splitlines() if row.startswith("MatMul,") and "lstm.py" in row]


@pytest.mark.slow
def test_keras_files_run_on_zeros_in_safe_mode(wheel, run, tmp_path):
    making = """
        import keras
        net = keras.Sequential([keras.Input((8, 8, 1)), keras.layers.Conv2D(2, 3)])
        net.save("net.keras"), net.save("net.h5")
        keras.Sequential([keras.Input((1,)), keras.layers.Lambda(lambda x: x + 1)]).save("code.keras")
        """
    subprocess.run([sys.executable, "-c", code(making).decode()], cwd=tmp_path, check=True, capture_output=True)
    for name in ("net.keras", "net.h5"):
        assert "Conv2D" in trace(tmp_path / name).stdout
        assert "tfindex trace" in run("model", tmp_path / name).stdout
    refused = json.loads(trace(tmp_path / "code.keras", "--json").stdout)
    assert (refused["ops"], "Lambda" in refused["error"]) == ([], True)


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows sends Ctrl-C to a whole console")
def test_ctrl_c_shows_what_had_run(wheel):
    waiting = "tf.sqrt(2.0); print('ready', flush=True); import time; time.sleep(600)"
    command = [sys.executable, "-m", "tfindex", "trace", "-c", waiting]
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A job in the background ignores it.
    with subprocess.Popen(
        command, stdout=-1, stderr=-1, text=True, start_new_session=True, preexec_fn=heeding
    ) as running:
        assert running.stdout.readline() == "ready\n"
        os.killpg(running.pid, signal.SIGINT)
        shown, complaints = running.communicate()
    assert (running.returncode, "Sqrt" in shown, "Traceback" in shown) == (130, True, False)
    assert (complaints.count("Traceback"), "running.py" in complaints) == (1, False)  # Only the script's, as in Python.


@pytest.mark.parametrize(("given", "wanted"), [([], "Give a script"), (["no.py"], "-c"), (["."], "tfindex model")])
def test_bad_input(wheel, run, given, wanted):
    ended = run("trace", *given)
    assert (ended.returncode, wanted in ended.stderr) == (2, True)


def test_the_help_says_that_it_runs_the_code(run):
    assert "RUN your script" in run("trace", "--help").stdout


@pytest.mark.slow
def test_settings_before_the_import_threads_and_causes(wheel, tmp_path):
    script = """
        import os, sys, threading, time
        assert "tensorflow" not in sys.modules
        import tensorflow as tf
        threading.Thread(target=lambda: (time.sleep(0.5), tf.linalg.det(tf.eye(2)))).start()
        """
    (tmp_path / "a.py").write_bytes(code(script))
    assert "MatrixDeterminant" in trace(tmp_path / "a.py").stdout
    caused = json.loads(trace("-c", "raise OSError from KeyError('the cause')", "--json").stdout)
    assert "the cause" in caused["error"]


# Each is run by `python` and under `trace`. `tf.ones` stands in two, so that the tracer is at work at their end.
AS_UNDER_PYTHON = {
    "open file": 'def main(): pass\nf = open("o.txt", "w")\nf.write("x")',
    "after ops": 'import tensorflow as tf\ndef main(): pass\nf = open("o.txt", "w")\nf.write(str(tf.ones(1)))',
    "threads": "from concurrent.futures import ThreadPoolExecutor as P\np = P()\nprint(p.submit(abs, -1).result())",
    "processes": "from concurrent.futures import ProcessPoolExecutor as P\nif __name__ == '__main__':\n"
    "    pool = P(1)\n    print(pool.submit(abs, -1).result())",
    "own folder": "import os, sys\nos.chdir(os.path.dirname(__file__))\nprint(os.path.isabs(__file__), sys.argv)",
    "main": "import sys\nprint(__name__, __spec__, sys.modules['__main__'].__dict__ is globals(), sorted(dir()))",
    "pickled class": "import pickle\nclass A: pass\nprint(type(pickle.loads(pickle.dumps(A()))))",
    "atexit": "import atexit, tensorflow as tf\natexit.register(lambda: print(tf.ones(1)))\nprint('first')",
    "finaliser": "class A:\n    def __del__(self): print('gone')\na = A()",
    "status": "import sys\nprint('out')\nsys.exit(3)",
    "hard exit": "import os\nprint('out', flush=True)\nos._exit(4)",
    "exception": "print('out')\nraise KeyError(1)",
    "thread": "import threading, time\nthreading.Thread(target=lambda: (time.sleep(0.2), open('o.txt', 'w'))).start()",
    "environment": "import os, sys\nprint(os.environ.get('PYTHONPATH'), 'TFINDEX_TRACE' in os.environ, len(sys.path))",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", AS_UNDER_PYTHON)
def test_a_script_behaves_as_under_python(wheel, tmp_path, name):
    def outcome(*command):
        (folder := tmp_path / str(len(command))).mkdir()
        (folder / "a.py").write_text(AS_UNDER_PYTHON[name])
        ended = subprocess.run([sys.executable, *command], cwd=folder, capture_output=True, text=True, timeout=300)
        return ended, {file.name: file.read_bytes() for file in folder.iterdir()}

    (plain, files), (traced, traced_files) = outcome("a.py"), outcome("-m", "tfindex", "trace", "a.py")
    assert (traced.stdout[: len(plain.stdout)], traced.returncode) == (plain.stdout, plain.returncode)
    assert traced_files == files


@pytest.mark.slow
def test_ops_in_a_py_function_are_seen_and_children_are_said_to_be_unseen(wheel):
    script = """
        import subprocess, sys
        tf.function(lambda x: tf.py_function(tf.cosh, [x], tf.float32))(tf.ones(1))
        made = tf.data.Dataset.from_generator(lambda: [tf.sinh(1.0)], output_signature=tf.TensorSpec([]))
        list(made), subprocess.run([sys.executable, "-c", ""])
        """
    answer = json.loads(trace("-c", code(script).decode(), "--json").stdout)
    assert {"Cosh", "Sinh"} <= {op["op"] for op in answer["ops"]}
    assert answer["unseen_children"]


@pytest.mark.slow
def test_the_summary_has_shapes_and_counts_tracings_and_leaves_the_plumbing_out(wheel):
    script = "@tf.function\ndef twice(x): return tf.tanh(x * 2)\ntwice(tf.ones(2)), twice(tf.ones([3, 5]))"
    shown = trace("-c", script).stdout
    assert ("Tanh" in shown, "Const" in shown, "twice" in shown, len(shown.splitlines()) < 15) == (
        True,
        False,
        True,
        True,
    )


SAVES_SLOWLY = """
    import signal, sys, time
    def stop(*_):
        raise KeyboardInterrupt
    signal.signal(signal.SIGINT, stop), signal.signal(signal.SIGTERM, stop)
    try:
        print("ready", flush=True)
        time.sleep(600)
    except KeyboardInterrupt:
        time.sleep(float(sys.argv[1]))
        print("saved")
        sys.exit(5)
    """


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
@pytest.mark.parametrize(
    ("send", "name", "seconds"),
    [("killpg", "SIGINT", 4), ("kill", "SIGINT", 1), ("kill", "SIGTERM", 1), ("killpg", "SIGTERM", 1)],
)
def test_a_signal_reaches_the_script_once_and_it_ends_in_its_own_time(wheel, tmp_path, send, name, seconds):
    (tmp_path / "a.py").write_bytes(code(SAVES_SLOWLY))
    command = [sys.executable, "-m", "tfindex", "trace", tmp_path / "a.py", str(seconds)]
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stdout=-1, text=True, start_new_session=True, preexec_fn=heeding) as running:
        assert running.stdout.readline() == "ready\n"
        getattr(os, send)(running.pid, signal.Signals[name])
        shown, _ = running.communicate()
    assert (shown.splitlines()[0], running.returncode) == ("saved", 5)


@pytest.mark.skipif(os.name == "nt", reason="Windows passes no descriptors")
@pytest.mark.parametrize("start", [["a.py"], ["-m", "a"]])
def test_the_script_gets_its_dashes_and_open_files(wheel, tmp_path, start):
    (tmp_path / "a.py").write_text("import os, sys\nos.write(int(sys.argv[1]), str(sys.argv[2:]).encode())")
    with open(tmp_path / "out", "wb") as file:
        command = [sys.executable, "-m", "tfindex", "trace", *start, str(file.fileno()), "-m", "--", "--json"]
        subprocess.run(command, cwd=tmp_path, pass_fds=[file.fileno()], check=True)
    assert (tmp_path / "out").read_text() == "['-m', '--', '--json']"
