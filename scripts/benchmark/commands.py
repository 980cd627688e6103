"""The commands that read."""

import os
import random
import shutil
import statistics
import subprocess
import sys
import time

from timing import TFINDEX, medians, report, seconds

import tfindex

ERROR = "InvalidArgumentError: Matrix size-incompatible: In[0]: [2,3], In[1]: [4,5] [Op:MatMul] name:"
PROGRESS_LINE = "\x1b[1m 10/100\x1b[0m \x1b[32m====\x1b[0m 2s 20ms/step - accuracy: 0.5012 - loss: 1.2345\n"
NODE = 'node {{ name: "n{}" op: "{}" attr {{ key: "T" value {{ type: DT_FLOAT }} }} }}\n'
TO_BINARY = """
import sys, tensorflow as tf
from google.protobuf import text_format
for path in sys.argv[1:]:
    open(path + ".pb", "wb").write(text_format.Parse(open(path).read(), tf.compat.v1.GraphDef()).SerializeToString())
"""
TRACED = "import tensorflow as tf\nx = tf.eye(2)\nfor _ in range(1000):\n    x = tf.matmul(x, x)\n"
OLD_LINES = (
    "x{0} = tf.placeholder(tf.float32, [None, {0}])",
    "w{0} = tf.Variable(tf.random_normal([{0}, 2]), name='w')",
    "y{0} = tf.nn.relu(tf.matmul(x, w) + {0})",
    "model.add(keras.layers.Dense({0}, activation='relu'))",
    "optimizer = keras.optimizers.Adam(lr={0})",
    "print('step', {0}, loss / len(batches))",
)


def old_script(lines, seed):
    chosen = random.Random(seed).choices(OLD_LINES, k=lines - 2)
    head = ["import tensorflow as tf, keras", "model = keras.Sequential()"]
    return "\n".join([*head, *(line.format(number) for number, line in enumerate(chosen))]) + "\n"


def lookups(python, tree, work, runs):
    (work / "log").write_text(PROGRESS_LINE * (10_000_000 // len(PROGRESS_LINE)) + ERROR, encoding="utf-8")
    for files in (100, 1000):
        (work / str(files)).mkdir()
        for number in range(files):
            (work / str(files) / f"{number}.py").write_text(old_script(100, number))
    os.environ["VISUAL"] = "true"
    others = {
        "query tf.setdiffld (misspelt)": ([TFINDEX, "query", "tf.setdiffld"], 5),
        "doc tf.matmul": ([TFINDEX, "doc", "tf.matmul"], 5),
        "source tf.matmul": ([TFINDEX, "source", "tf.matmul"], 5),
        "open tf.matmul, with an editor that ends at once": ([TFINDEX, "open", "tf.matmul"], None),
        "callers MatMul": ([TFINDEX, "callers", "MatMul"], None),
        "callees tf.matmul": ([TFINDEX, "callees", "tf.matmul"], 2),
        "callees tf.matmul --to OpKernel::Compute": ([TFINDEX, "callees", "tf.matmul", "--to", "OpKernel::Compute"], 5),
        "history tf.placeholder": ([TFINDEX, "history", "tf.placeholder"], 2),
        "history 1.15": ([TFINDEX, "history", "1.15"], 2),
        "diff 1.15 2.21": ([TFINDEX, "diff", "1.15", "2.21"], None),
        "list tf.nn": ([TFINDEX, "list", "tf.nn"], None),
        "list --ops --device GPU": ([TFINDEX, "list", "--ops", "--device", "GPU"], None),
        "sql, a count": ([TFINDEX, "sql", "SELECT count(*) FROM ops"], None),
        "info": ([TFINDEX, "info"], None),
        "cache": ([TFINDEX, "cache"], None),
        "search matrix inverse": ([TFINDEX, "search", "matrix", "inverse"], 5),
        "grep bidirectional_dynamic_rnn": ([TFINDEX, "grep", "bidirectional_dynamic_rnn"], 5),
        "refs of a name with 1,000 uses": ([TFINDEX, "refs", "OpKernelContext::allocate_output"], 2),
        "check of 100 files": ([TFINDEX, "check", work / "100"], 15),
        "check --diff of 100 files": ([TFINDEX, "check", work / "100", "--diff"], None),
        "explain, one line": ([TFINDEX, "explain", ERROR], 6),
        "explain, a 10 MB log": ([TFINDEX, "explain", "--file", work / "log"], 30),
    }
    commands = {
        "python": [sys.executable, "-c", "import sqlite3, json, dataclasses, pathlib"],
        "query": [TFINDEX, "query", "MatMul"],
    }
    commands |= {"rg": ["rg", "MatMul", tree]} if shutil.which("rg") else {}
    times = medians(commands | {title: command for title, (command, _) in others.items()}, 7 * runs)
    report("baseline: Python with sqlite3, json, dataclasses, pathlib", times["python"])
    report("query MatMul", times["query"], times["python"], 1.25)
    if "rg" in times:
        report(f"query MatMul, to ripgrep over the tree ({times['rg'] * 1000:.0f} ms)", times["query"], times["rg"], 1)
    report(
        "import tensorflow and inspect",
        seconds([python, "-c", "import tensorflow as tf, inspect; inspect.getsource(tf.matmul)"]),
    )
    for title, (_, target) in others.items():
        report(f"{title}, to query", times[title], times["query"], target)
    report("check of 1,000 files, to 100", seconds([TFINDEX, "check", work / "1000"]), times["check of 100 files"], 10)
    index_path = os.environ["TFINDEX_DB"]
    report("diff of an index and itself", seconds([TFINDEX, "diff", index_path, index_path]))
    with tfindex.open_index() as index:
        sample = random.Random(0).sample
        names = [
            name
            for table, column in (("ops", "name"), ("api_names", "name"), ("files", "path"))
            for (name,) in sample(list(index.sql(f"SELECT {column} FROM {table} ORDER BY 1").rows), 400)
        ]
        taken = []
        for name in sample(names, len(names)):
            start = time.perf_counter()
            index.query(name)
            taken.append(time.perf_counter() - start)
    report("index.query over 1,200 ops, names and files: median", statistics.median(taken), target=1)
    report("index.query over 1,200 ops, names and files: p99", statistics.quantiles(taken, n=100)[98], target=5)


def models(python, tree, work, runs):
    sizes, ops = (1_000, 10_000, 100_000), ("Relu", "AddV2", "MatMul", "Tanh")
    for size in sizes:
        (work / f"graph{size}").write_text("".join(NODE.format(n, ops[n % len(ops)]) for n in range(size)))
    seconds([python, "-c", TO_BINARY, *(work / f"graph{size}" for size in sizes)])
    commands = {size: [TFINDEX, "model", work / f"graph{size}.pb"] for size in sizes}
    tool = [
        python,
        "-m",
        "tensorflow.python.tools.print_selective_registration_header",
        "--graphs",
        work / "graph1000.pb",
    ]
    header = [TFINDEX, "header", "--graphs", work / "graph1000.pb"]
    times = medians(commands | {"tool": tool, "header": header}, runs)
    report("baseline: TensorFlow's header tool, 1,000 nodes", times["tool"])
    report("model, 1,000 nodes", times[1_000], times["tool"], 0.1)
    report("header, 1,000 nodes", times["header"], times["tool"])
    report("model, 100,000 nodes, to 10,000", times[100_000], times[10_000], 10)


def traces(python, tree, work, runs):
    script = work / "traced.py"
    script.write_text(TRACED, encoding="utf-8")
    times = medians({"python": [python, script], "trace": [TFINDEX, "trace", script]}, runs)
    report("baseline: a script of 1,000 ops under Python", times["python"])
    report("trace of that script", times["trace"], times["python"])


def second_runs(python, tree, work, runs):
    """It downloads TensorFlow 1.15."""
    script = work / "old" / "a.py"
    script.parent.mkdir()
    script.write_text("import sys\nprint(sys.executable)\ndef f():\n  import tensorflow as tf\n  tf.Session()\n")
    own = subprocess.check_output([TFINDEX, "run", "--yes", script], text=True).strip()
    flagged = [TFINDEX, "run", "--release", "1.15", script]
    seconds(flagged)
    times = medians({"python": [own, script], "run": [TFINDEX, "run", script], "flagged": flagged}, 7 * runs)
    report("a second run, later than its own Python", times["run"] - times["python"], target=500)
    report("the same with a flag", times["flagged"] - times["python"], target=500)


def assistant(python, tree, work, runs):
    times = medians({"mcp": [TFINDEX, "mcp"]}, runs)
    report("mcp, from its start to the end of its input", times["mcp"])
