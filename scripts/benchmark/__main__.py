"""Measures each speed and size target beside its baseline: `python scripts/benchmark --help`.

Run it with the Python that has tfindex. It works on a copy of the source tree, in a cache of its own.
"""

import argparse
import compileall
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from building import against, builds, scaling
from commands import assistant, lookups, models, second_runs, traces
from servers import editor, pages
from shapes import shapes
from timing import build

import tfindex


def main():
    every = (lookups, pages, editor, assistant, models, traces, second_runs, shapes, builds, scaling)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description="Measures each speed and size target beside its baseline.")
    parser.add_argument("--python", default=sys.executable, help="the Python that has TensorFlow")
    parser.add_argument("--source", required=True, type=Path, help="a checkout of TensorFlow")
    parser.add_argument(
        "--runs", type=int, default=3, help="builds to take the median of; look-ups run 7 times as often"
    )
    parser.add_argument("--earlier", metavar="EXE", help="the `tfindex` of an earlier release, to compare builds with")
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
        if arguments.earlier:
            against(arguments.earlier, arguments.python, tree, work, arguments.runs)
        for name in arguments.only:
            parts[name](arguments.python, tree, work, arguments.runs)


if __name__ == "__main__":
    main()
