"""A real TensorFlow 1 in an environment that tfindex makes, from the machine's package index."""

import os
import subprocess
import sys

import pytest
from samples import write_files

from tfindex.common.history import installing

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif("arm" in installing.this_platform(), reason="TensorFlow 1 has no wheel for Arm"),
]
PROJECT = {
    "requirements.txt": "tensorflow==1.4.1",
    "net.py": """
        import tensorflow as tf
        def doubled(x):
            return tf.contrib.layers.flatten(tf.matmul(x, [[2.0]]))
        """,
    "train.py": """
        import sys
        import tensorflow as tf
        from net import doubled
        x = tf.placeholder(tf.float32, [1, 1])
        with tf.Session() as session:
            print(session.run(doubled(x), {x: [[3.0]]} if sys.argv[1:] else {}))
        """,
}


@pytest.fixture(scope="module")
def tfindex(tmp_path_factory):
    folder = tmp_path_factory.mktemp("old")
    write_files(folder / "project", PROJECT)
    variables = os.environ | {"TFINDEX_CACHE": str(folder / "cache")}

    def tfindex(*words):
        command = [sys.executable, "-m", "tfindex", *words]
        return subprocess.run(command, cwd=folder / "project", env=variables, input="", capture_output=True, text=True)

    return tfindex


def test_a_script_runs_unedited_and_its_failure_is_explained(tfindex):
    ran = tfindex("run", "train.py", "--feed")
    assert (ran.returncode, ran.stdout.replace(" ", "")) == (0, "[[6.]]\n"), ran.stderr
    failed = tfindex("run", "train.py")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "feed_dict" in failed.stderr.partition("What to do")[2], failed.stderr
    assert "--release" not in failed.stderr  # No release would mend that.
    assert tfindex("query", "MatMul").returncode == 2  # That index is not the one built last.


def test_a_release_is_indexed_with_its_names_and_kernels(tfindex):
    built = tfindex("build", "--release", "1.4")
    assert built.returncode == 0, built.stderr
    chain = tfindex("query", "MatMul", "--db", "1.4").stdout
    assert [said in chain for said in ("tf.matmul", "MatMulOp<CPUDevice", "FULLY_CONNECTED")] == [True, True, False]
    for name, code in (("tf.contrib.rnn.BasicLSTMCell", "class BasicLSTMCell"), ("tf.nn.dropout", "keep_prob")):
        assert code in tfindex("source", name, "--db", "1.4").stdout
    assert "1.15 or later" in tfindex("trace", "-c", "1", "--db", "1.4").stderr
