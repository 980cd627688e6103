"""Runs small programs, each in a copy of this process, so that TensorFlow is imported once. It runs on Python 3.6.

Each line of its input is a folder that holds program.py. It answers with the exit status, and leaves what the program
wrote to standard error in the file FOLDER.err.
"""

import gc
import os
import signal
import sys
import traceback

import numpy as np
import tensorflow as tf

SECONDS = 180


def same(found, wanted, tolerance=1e-4):
    found, wanted = np.asarray(found), np.asarray(wanted)
    assert found.shape == wanted.shape, f"the shape is {found.shape}, not {wanted.shape}"
    if found.dtype.kind in "fc":
        np.testing.assert_allclose(found, wanted, rtol=tolerance, atol=tolerance)
    else:
        np.testing.assert_array_equal(found, wanted)


def given_names():
    if tf.__version__.startswith(("0.", "1.", "2.0.", "2.1.")) or hasattr(tf.keras, "version"):
        import keras
    else:
        keras = tf.keras
    return {"__name__": "__main__", "keras": keras, "same": same}


def run(folder, names):
    os.chdir(folder)
    sys.path.insert(0, folder)
    os.dup2(os.open(folder + ".err", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.alarm(SECONDS)
    np.random.seed(0)
    path = os.path.join(folder, "program.py")
    sys.argv[:] = [path]
    try:
        with open(path, encoding="utf-8") as file:
            exec(compile(file.read(), path, "exec"), names)
    except BaseException as error:
        traceback.print_exception(type(error), error, error.__traceback__.tb_next)
        return 1
    return 0


def main():
    del sys.path[0]
    names = given_names()
    if hasattr(gc, "freeze"):
        gc.freeze()  # Otherwise each copy searches all of TensorFlow's objects for garbage, and so copies their memory.
    for line in sys.stdin:
        child = os.fork()
        if not child:
            status = run(line.strip(), names)
            sys.stderr.flush()
            os._exit(status)
        print(os.waitpid(child, 0)[1], flush=True)


main()
