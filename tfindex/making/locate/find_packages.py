"""Writes where packages are, as JSON, and imports none of them: `python find_packages.py OUT.json PACKAGE...`

This file runs in the target interpreter, which may be Python 3.6 with nothing of tfindex installed.
"""

import contextlib
import importlib.util
import json
import os
import sys


def main(output: str, *packages: str) -> None:
    folders = {}
    for package in packages:
        with contextlib.suppress(ImportError, ValueError):
            spec = importlib.util.find_spec(package)
            if spec and spec.origin and spec.submodule_search_locations:
                folders[package] = os.path.dirname(spec.origin)
    with open(output, "w", encoding="utf-8") as file:
        json.dump(folders, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
