"""Measures each speed and size target beside its baseline: `python scripts/benchmark.py --help`.

Run it with the Python that has tfindex. It works on a copy of the source tree, in a cache of its own.
"""

import argparse
import compileall
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from tree_sitter import Parser

import tfindex
from tfindex.extract.cpp.symbols import CPP
from tfindex.extract.python.module import PYTHON

TFINDEX = str(Path(sys.executable).with_name("tfindex"))
ERROR = "InvalidArgumentError: Matrix size-incompatible: In[0]: [2,3], In[1]: [4,5] [Op:MatMul] name:"
PROGRESS_LINE = "\x1b[1m 10/100\x1b[0m \x1b[32m====\x1b[0m 2s 20ms/step - accuracy: 0.5012 - loss: 1.2345\n"
NODE = 'node {{ name: "n{}" op: "{}" attr {{ key: "T" value {{ type: DT_FLOAT }} }} }}\n'
TO_BINARY = """
import sys, tensorflow as tf
from google.protobuf import text_format
for path in sys.argv[1:]:
    open(path + ".pb", "wb").write(text_format.Parse(open(path).read(), tf.compat.v1.GraphDef()).SerializeToString())
"""


def seconds(command):
    start = time.perf_counter()
    status = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False).returncode
    if status > 1:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start


def medians(commands, runs):
    """In turns, so that a busy moment slows all of them alike."""
    rounds = [[seconds(command) for command in commands.values()] for _ in range(runs)]
    return dict(zip(commands, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def report(title, value, baseline=None, target=None, unit="ms"):
    shown = f"{value * (1000 if unit == 'ms' else 1):,.1f} {unit}"
    ratio = f"{value / baseline:.2f} times" if baseline else ""
    measured = value / baseline if baseline else value * (1000 if unit == "ms" else 1)
    verdict = f"target {round(target, 2):g}: {'met' if measured <= target else 'MISSED'}" if target else ""
    print(f"{title:<58} {shown:>12} {ratio:>13}   {verdict}", flush=True)


def build(*arguments):
    """Wall time, and the peak of the memory of all its processes in MB."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([TFINDEX, "build", *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while True:
        try:
            peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]))
            status = process.wait(0.2)
        except (psutil.TimeoutExpired, psutil.NoSuchProcess):
            continue
        if status:
            sys.exit(f"build {arguments} failed")
        return time.perf_counter() - start, peak / 1e6


def indexed_files():
    with tfindex.open_index() as index:
        return list(index.sql("SELECT full_path, language FROM files").rows)


def bare_parse(files):
    parsers = {"python": Parser(PYTHON), "cpp": Parser(CPP)}
    start = time.perf_counter()
    for path, language in files:
        parsers[language].parse(Path(path).read_bytes())
    return time.perf_counter() - start


def builds(python, tree, work, runs):
    options = ("--python", python, "--source", str(tree))
    changed = {
        "one kernel file": next(tree.glob("*/core/kernels/*_op.cc")),
        "op_kernel.h": next(tree.glob("*/core/framework/op_kernel.h")),
    }
    samples = []
    for _ in range(runs):
        full, memory = build(*options, "--force")
        row = [bare_parse(indexed_files()), full, memory, seconds([TFINDEX, "build"])]
        for file in changed.values():
            file.write_bytes(b"\n" + file.read_bytes())
            row.append(seconds([TFINDEX, "build"]))
        samples.append(row)
    parse, full, memory, unchanged, *after_change = map(statistics.median, zip(*samples, strict=True))
    report(f"baseline: tree-sitter alone on the {len(indexed_files()):,} files", parse, unit="s")
    report("full build", full, parse, 2.5, "s")
    report("build with nothing changed, to a full build", unchanged, full, 1 / 20, "s")
    for title, taken in zip(changed, after_change, strict=True):
        report(f"build with {title} changed, to a full build", taken, full, 1 / 3, "s")
    report("peak memory of a build, all processes", memory, target=1500, unit="MB")
    report("index size", os.path.getsize(os.environ["TFINDEX_DB"]) / 1e6, target=150, unit="MB")
    if shutil.which("ctags"):
        (work / "list").write_text("\n".join(path for path, _ in indexed_files()), encoding="utf-8")
        report(
            "universal-ctags on the same files",
            seconds(["ctags", "-L", work / "list", "-f", work / "tags"]),
            parse,
            unit="s",
        )
    taken, memory = build(*options, "--all-sources", "--db", str(work / "all.db"))
    report(
        f"--all-sources ({memory:,.0f} MB peak, {(work / 'all.db').stat().st_size / 1e6:.0f} MB index)",
        taken,
        parse,
        unit="s",
    )


def lookups(python, tree, work, runs):
    (work / "log").write_text(PROGRESS_LINE * (10_000_000 // len(PROGRESS_LINE)) + ERROR, encoding="utf-8")
    others = {
        "query tf.setdiffld (misspelt)": ([TFINDEX, "query", "tf.setdiffld"], 5),
        "doc tf.matmul": ([TFINDEX, "doc", "tf.matmul"], 5),
        "source tf.matmul": ([TFINDEX, "source", "tf.matmul"], 5),
        "search matrix inverse": ([TFINDEX, "search", "matrix", "inverse"], 5),
        "grep bidirectional_dynamic_rnn": ([TFINDEX, "grep", "bidirectional_dynamic_rnn"], 5),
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
    report("query MatMul", times["query"], times["python"], 1.4)
    if "rg" in times:
        report(f"query MatMul, to ripgrep over the tree ({times['rg'] * 1000:.0f} ms)", times["query"], times["rg"], 1)
    report(
        "import tensorflow and inspect",
        seconds([python, "-c", "import tensorflow as tf, inspect; inspect.getsource(tf.matmul)"]),
    )
    for title, (_, target) in others.items():
        report(f"{title}, to query", times[title], times["query"], target)
    with tfindex.open_index() as index:
        sample = random.Random(0).sample
        names = [
            name
            for table in ("ops", "api_names")
            for (name,) in sample(list(index.sql(f"SELECT name FROM {table} ORDER BY 1").rows), 500)
        ]
        taken = []
        for name in sample(names, len(names)):
            start = time.perf_counter()
            index.query(name)
            taken.append(time.perf_counter() - start)
    report("index.query over 1,000 ops and names: median", statistics.median(taken), target=1)
    report("index.query over 1,000 ops and names: p99", statistics.quantiles(taken, n=100)[98], target=10)


def models(python, tree, work, runs):
    sizes, ops = (1_000, 10_000, 100_000), ("Relu", "AddV2", "MatMul", "Tanh")
    for size in sizes:
        (work / str(size)).write_text("".join(NODE.format(n, ops[n % len(ops)]) for n in range(size)))
    seconds([python, "-c", TO_BINARY, *(work / str(size) for size in sizes)])
    commands = {size: [TFINDEX, "model", work / f"{size}.pb"] for size in sizes}
    tool = [python, "-m", "tensorflow.python.tools.print_selective_registration_header", "--graphs", work / "1000.pb"]
    times = medians(commands | {"tool": tool}, runs)
    report("baseline: TensorFlow's header tool, 1,000 nodes", times["tool"])
    report("model, 1,000 nodes", times[1_000], times["tool"], 0.1)
    report("model, 100,000 nodes, to 10,000", times[100_000], times[10_000], 10)


def scaling(python, tree, work, runs):
    """Copies of TensorFlow's kernels and Python ops as --extra. They share every name: the worst case."""
    options = ("--python", python, "--source", str(tree), "--force")
    taken, memory = build(*options)
    size = large_size = sum(os.path.getsize(path) for path, _ in indexed_files())
    while large_size < 10 * size:
        copy = work / "extra" / str(large_size)
        for part in ("core/kernels", "python/ops"):
            shutil.copytree(
                tree / "tensorflow" / part, copy / part, ignore=shutil.ignore_patterns("*_test*", "testdata")
            )
        large_size += sum(file.stat().st_size for file in copy.rglob("*") if file.suffix in (".cc", ".h", ".py"))
    large_taken, large_memory = build(*options, "--extra", str(work / "extra"), "--db", str(work / "large.db"))
    title = f"build of {large_size / 1e6:.0f} MB, to the usual {size / 1e6:.0f} MB"
    report(f"{title}: time", large_taken, taken, large_size / size, "s")
    report(f"{title}: memory", large_memory, memory, large_size / size, "MB")


def main():
    parts = {part.__name__: part for part in (builds, lookups, models, scaling)}
    parser = argparse.ArgumentParser(description="Measures each speed and size target beside its baseline.")
    parser.add_argument("--python", default=sys.executable, help="the Python that has TensorFlow")
    parser.add_argument("--source", required=True, type=Path, help="a checkout of TensorFlow")
    parser.add_argument(
        "--runs", type=int, default=3, help="builds to take the median of; look-ups run 7 times as often"
    )
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    compileall.compile_dir(Path(tfindex.__file__).parent, quiet=1)  # As installing a wheel does.
    with TemporaryDirectory() as scratch:
        work = Path(scratch)
        os.environ.update(TFINDEX_CACHE=str(work / "cache"), TFINDEX_DB=str(work / "index.db"))
        tree = shutil.copytree(arguments.source, work / "tree", symlinks=True, ignore=shutil.ignore_patterns(".git"))
        build("--python", arguments.python, "--source", str(tree))
        with tfindex.open_index() as index:
            print(
                f"TensorFlow {index.info().tensorflow_version}, Python {sys.version.split()[0]}, {os.cpu_count()} cores"
            )
        for name in arguments.only:
            parts[name](arguments.python, tree, work, arguments.runs)


if __name__ == "__main__":
    main()
