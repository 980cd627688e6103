"""Compares an index with the TensorFlow it was built from: `python scripts/accuracy --help`."""

import argparse
import importlib
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from subject import Subject

import tfindex

PARTS = (
    *("registries", "files", "expander", "names", "cpp_references", "python_calls", "python_names"),
    *("ops_run", "keras_ops", "verdicts"),
    *("kernels_run", "kernel_errors", "graph_kernels", "lite_conversions", "libraries", "every_verdict"),
    *("shape_errors", "op_checks"),
    *("gradients", "op_tests", "errors", "cases", "old_projects", "models", "lite_models", "editors", "versions"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description="Compares an index with the TensorFlow it was built from.")
    parser.add_argument("--db", help="the index, as for every tfindex command")
    parser.add_argument("--seed", type=int, default=2026, help="for the random choice of files and names")
    parser.add_argument("--work", type=Path, help="a folder that keeps TensorFlow's answers for the next run")
    parser.add_argument("--other", metavar="DB", help="the index of another version, to check `diff`")
    parser.add_argument("--with-sources", metavar="DB", help="an index with sources, to judge one of a wheel alone")
    parser.add_argument("--projects", nargs="+", type=Path, default=[], help="folders of old code, to check `check`")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--misses", type=int, default=0, metavar="N", help="list up to N misses of each figure")
    arguments = parser.parse_args()
    with tfindex.open_index(arguments.db) as index, TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).absolute()
        work.mkdir(parents=True, exist_ok=True)
        subject = Subject(index, arguments.seed, work, [folder.absolute() for folder in arguments.projects])
        if arguments.other:
            subject.other = Subject(tfindex.open_index(arguments.other), arguments.seed, work)
        if arguments.with_sources:
            subject.with_sources = Subject(tfindex.open_index(arguments.with_sources), arguments.seed, work)
        print(f"TensorFlow {subject.meta('tensorflow_version')}, sources {subject.meta('source_version')}")
        for part in arguments.only:
            for figure in importlib.import_module(part).measure(subject):
                print(f"{figure.title:<72} {figure.value}", flush=True)
                for miss, count in Counter(figure.misses).most_common(arguments.misses):
                    print(f"    {miss} ({count})" if count > 1 else f"    {miss}")


if __name__ == "__main__":
    main()
