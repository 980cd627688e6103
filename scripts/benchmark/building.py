"""Builds: whole, after a change, and of ten times the input."""

import os
import shutil
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from timing import TFINDEX, build, report, seconds
from tree_sitter import Parser

import tfindex
from tfindex.making.extract.cpp.grammar import CPP
from tfindex.making.extract.python.expressions import PYTHON


def indexed_files():
    with tfindex.open_index() as index:
        return list(index.sql("SELECT full_path, language FROM files").rows)


def bare_parse(files):
    parsers = {"python": Parser(PYTHON), "cpp": Parser(CPP)}
    start = time.perf_counter()
    for path, language in files:
        parsers[language].parse(Path(path).read_bytes())
    return time.perf_counter() - start


def _after_a_touch():
    """The installation's file gets another time for one build."""
    path = next(path for path, _ in indexed_files() if path.endswith("math_ops.py"))
    before = os.stat(path)
    os.utime(path)
    try:
        return seconds([TFINDEX, "build"])
    finally:
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def builds(python, tree, work, runs):
    options = ("--python", python, "--source", str(tree))
    kernel = next(tree.glob("*/core/kernels/pack_op.cc"))
    changed = {
        "one kernel's body": (kernel, b"Compute(OpKernelContext* c) override {", b"\n    c->num_inputs();"),
        "a declaration": (next(tree.glob("*/core/framework/op_kernel.h")), b"namespace tensorflow {", b"\nint New();"),
        "a file of --extra": (work / "mine/layer.py", b"import keras", b"\nkeras.layers.Dense"),
    }
    (work / "mine").mkdir()
    (work / "mine/layer.py").write_text("import keras")
    options += ("--extra", str(work / "mine"))
    samples = []
    for _ in range(runs):
        full, memory = build(*options, "--force")
        row = [bare_parse(indexed_files()), full, memory, seconds([TFINDEX, "build"])]
        for file, place, addition in changed.values():
            assert place in file.read_bytes()
            file.write_bytes(file.read_bytes().replace(place, place + addition, 1))
            row.append(seconds([TFINDEX, "build"]))
        samples.append(row)
    parse, full, memory, unchanged, *after_change = map(statistics.median, zip(*samples, strict=True))
    report(f"baseline: tree-sitter alone on the {len(indexed_files()):,} files", parse, unit="s")
    report("full build", full, parse, 4.5, "s")
    report("build with nothing changed, to a full build", unchanged, full, 0.03, "s")
    for title, taken, target in zip(changed, after_change, (0.25, None, 0.15), strict=True):
        report(f"build with {title} changed, to a full build", taken, full, target, "s")
    report("build with a Python file of TensorFlow changed", _after_a_touch(), full, 0.35, "s")
    wheel_alone, _ = build("--python", python, "--db", str(work / "wheel.db"), "--force")
    report("build of the wheel alone", wheel_alone, full, unit="s")
    report("peak memory of a build, all processes", memory, target=1500, unit="MB")
    report("index size", os.path.getsize(os.environ["TFINDEX_DB"]) / 1e6, target=250, unit="MB")
    kept = sum(file.stat().st_size for file in (work / "cache").rglob("*") if file.is_file())
    report("the cache beside it, to the index", kept / 1e6, os.path.getsize(os.environ["TFINDEX_DB"]) / 1e6, 1, "MB")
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


def against(earlier, python, tree, work, runs):
    """First builds, in turns with those of an earlier tfindex. Each starts with no index and no shelf."""

    def first_build(program, *options):
        with TemporaryDirectory(dir=work) as folder, patch.dict(os.environ, TFINDEX_CACHE=folder):
            return build("--python", python, "--db", f"{folder}/index.db", *options, tfindex=program)[0]

    sources = ("--source", str(tree))
    rounds = [
        [first_build(program, *options) for options in (sources, ()) for program in (earlier, TFINDEX)]
        for _ in range(runs)
    ]
    old_full, full, old_wheel, wheel = map(statistics.median, zip(*rounds, strict=True))
    report(f"full build, to the earlier tfindex's {old_full:.1f} s", full, old_full, 0.65, "s")
    report(f"a wheel alone, to the earlier tfindex's {old_wheel:.1f} s", wheel, old_wheel, 0.65, "s")
    report("a Python file of TensorFlow changed, to its full build", _after_a_touch(), old_full, 0.3, "s")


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
    report(f"{title}: time", large_taken, taken, 11, "s")
    report(f"{title}: memory", large_memory, memory, 10, "MB")
