"""Makes neighbours.txt, on Linux: `python scripts/neighbours.py INDEX_URL WORK`.

Days and wheels come from the index. For the packages in WALKED, each release is installed as of its day, one at a time,
and asked for its names. WORK keeps those answers, so that the script goes on where it was stopped.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from datetime import date, timedelta
from pathlib import Path

from package_index import Listed, in_order, versions_of
from packaging.version import Version

from tfindex.common.history.names import names_for
from tfindex.common.tables import read_rows
from tfindex.making.environments.pythons import installed_python

TABLE = Path(__file__).parents[1] / "tfindex/asking/check/plan/neighbours.txt"
HEADER = """\
# Packages that TensorFlow's users have beside it. `scripts/neighbours.py` makes this file.
# distribution | release | its day | the Pythons with a wheel on Linux | the names that it is the first to lack
"""
# NumPy's names are in numpy_names.txt.
WALKED = {
    "scipy": "scipy",
    "scikit-learn": "sklearn",
    "scikit-image": "skimage",
    "pillow": "PIL",
    "pandas": "pandas",
    "networkx": "networkx",
    "keras": "keras",
}
ONLY_DATED = ("gym", "imageio", "imgaug", "librosa", "moviepy", "pyyaml", "tensorflow-datasets", "transformers")
# The history has one patch release for each Keras, and none of the modules that `keras.backend` leaks.
KERAS_WITH = {"2.1.6": "1.8.0", "2.2.0": "1.9.0", "2.2.4": "1.12.0", "2.2.5": "1.14.0", "2.3.0": "1.14.0"}
FIRST_DAY, FIRST_WALKED_DAY = "2016-01-01", "2017-03-01"  # Before the latter, few had a wheel for Python 3.6.
PYTHON_FROM = {"3.6": "2016", "3.7": "2019-06", "3.9": "2021-09", "3.11": "2023-06", "3.13": "2025-06"}


def releases_of(index, distribution):
    """Each minor release with the day of its first version, and that one's number."""
    versions, releases, firsts = versions_of(index, distribution), defaultdict(Listed), {}
    if distribution == "keras":
        return {name: (versions[Version(name)], name) for name in KERAS_WITH}
    for version, listed in versions.items():
        name = f"{version.major}.{version.minor}"
        firsts.setdefault(name, str(version))
        releases[name].day = min(releases[name].day, listed.day)
        releases[name].pythons["linux"] |= listed.pythons["linux"]
    return {name: (listed, firsts[name]) for name, listed in releases.items() if listed.day >= FIRST_DAY}


def names_in(distribution, version, day, earlier, work):
    """None if it cannot be installed or imported."""
    output = work / f"{distribution}-{version}.json"
    if not output.exists():
        python = [python for python, first in PYTHON_FROM.items() if first <= day][-1]
        wanted = [f"{distribution}=={version}" if distribution == "keras" else f"{distribution}~={version}"]
        wanted += [f"tensorflow=={KERAS_WITH[version]}"] if distribution == "keras" else []
        wanted += ["pillow"] if distribution == "scipy" else []  # Without it, scipy.misc lacks its image functions.
        wanted += ["numpy", "scipy"] if distribution.startswith("scikit") else []
        with tempfile.TemporaryDirectory(dir=work) as folder:
            own, known = Path(folder, "bin", "python"), Path(folder, "earlier.json")
            subprocess.run(["uv", "venv", "-q", "--python", installed_python(python), folder], check=True)
            known.write_text(json.dumps(sorted(earlier)))
            install = ["uv", "pip", "install", "-q", "--python", own, "--exclude-newer-package=setuptools=false"]
            install += ["--exclude-newer-package=wheel=false", "--exclude-newer-package=packaging=false"]
            install += [f"--exclude-newer={date.fromisoformat(day) + timedelta(days=45)}"]
            install += [f"--only-binary={name}" for name in compiled()]
            walk = [own, Path(__file__).with_name("truth") / "package_names.py", WALKED[distribution], known, output]
            if subprocess.run([*install, *wanted]).returncode == 0:
                subprocess.run(walk, capture_output=True, cwd=folder, env=os.environ | {"MPLBACKEND": "Agg"})
    return set(json.loads(output.read_text())) if output.exists() else None


def gone_names(distribution, releases, work):
    """By the release from which on they are lacking for good. A module stands for all that is in it."""
    seen, lacking_since = set(), {}
    for name, (listed, version) in releases.items():
        names = names_in(distribution, version, listed.day, seen, work) if listed.day >= FIRST_WALKED_DAY else None
        print(distribution, name, len(names or ()), flush=True)
        if names:
            lacking_since = {one: lacking_since.get(one, name) for one in seen - names}
            seen |= names
    gone = defaultdict(list)
    for one, release in sorted(lacking_since.items()):
        is_in_the_history = distribution == "keras" and names_for(one).releases(one)
        if lacking_since.get(one.rpartition(".")[0]) != release and not is_in_the_history:
            gone[release].append(one)
    return gone


def compiled():
    rows = read_rows(str(TABLE), "distributions.txt")
    return [distribution for _, distribution, _, traits in rows if "compiled" in traits]


def braced(names):
    by_owner = defaultdict(list)
    for name in names:
        owner, _, last = name.rpartition(".")
        by_owner[owner].append(last)
    return " ".join(f"{a}.{{{','.join(b)}}}" if b[1:] else f"{a}.{b[0]}" for a, b in by_owner.items())


def main(index, work):
    shutil.which("uv") or sys.exit("This needs uv on PATH.")
    work.mkdir(exist_ok=True)
    rows = []
    for distribution in sorted({*compiled(), *WALKED, *ONLY_DATED}):
        releases = releases_of(index, distribution)
        gone = gone_names(distribution, releases, work) if distribution in WALKED else {}
        for name, (listed, _) in releases.items():
            pythons = in_order(listed.pythons["linux"]) if distribution in compiled() else []
            cells = (distribution, name, listed.day, " ".join(pythons), braced(gone.get(name, ())))
            rows.append(" ".join(" | ".join(cells).split()))
    TABLE.write_text(HEADER + "\n".join(rows) + "\n", newline="\n")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve())
