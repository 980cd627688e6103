"""Adds one release to the history: `python scripts/history tensorflow 2.23 --python EXE`.

First give it a row in releases.txt, and run wheels.py. This installs the line that `tfindex history` prints
into a new environment, imports the release, runs an op and a model, and merges what it saw into the data.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from merging import merge
from naming import Naming

from tfindex.common.history.installing import pip_upgrade, requirements_of, tensorflows_for
from tfindex.common.history.releases import PACKAGES, release_named


def probed(release, python):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([python, "-m", "venv", folder], check=True)
        own, output = Path(folder, "Scripts" if os.name == "nt" else "bin", "python"), Path(folder, "seen.json")
        for requirements in (pip_upgrade(tensorflows_for(release)[-1].python), requirements_of(release)):
            subprocess.run([own, "-m", "pip", "install", "--quiet", *requirements], check=True)
        subprocess.run([own, Path(__file__).with_name("probe.py"), release.package, output], check=True)
        return json.loads(output.read_text())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", choices=PACKAGES)
    parser.add_argument("release")
    parser.add_argument("--python", required=True, help="A Python of the version that the release's row names.")
    given = parser.parse_args()
    chosen = release_named(given.package, given.release) or parser.error("releases.txt has no row for that release.")
    merge(chosen.package, {chosen: Naming(probed(chosen, given.python)).lines()})
