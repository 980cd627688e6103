"""Measures `tfindex run` on real projects: `python scripts/run_projects.py FOLDER [NAME...]`.

Each project is a folder in FOLDER, with a drive.py that does one step of its work. It is copied without its `.git` and
its files' times, unless --keep-times is given. A run that fails is repeated once, as tfindex then advises.
"""

import argparse
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

TFINDEX = [sys.executable, "-m", "tfindex"]
SECONDS = 600


def ended(arguments, folder):
    try:
        run = subprocess.run(
            [*TFINDEX, *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS
        )
    except subprocess.TimeoutExpired:
        return False, "It took too long."
    return run.returncode == 0, run.stderr.decode(errors="replace")


def outcome_of(project, keeps_times):
    """With all that tfindex and the script wrote to standard error."""
    with tempfile.TemporaryDirectory() as scratch:
        copying, folder = shutil.copy2 if keeps_times else shutil.copy, Path(scratch, project.name)
        shutil.copytree(project, folder, symlinks=True, copy_function=copying, ignore=shutil.ignore_patterns(".git"))
        works, said = ended(["run", "drive.py"], folder)
        if works:
            return "runs", said
        if commands := re.findall(r"(?i)run: tfindex (run --.*)", said):
            works, more = ended(shlex.split(commands[-1]), folder)
            said += more
        return "runs with one flag" if works else "fails", said


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--keep-times", action="store_true")
    parser.add_argument("--logs", type=Path, help="A folder for what each run wrote.")
    given, outcomes = parser.parse_args(), Counter()
    for project in sorted(driver.parent for driver in given.folder.glob("*/drive.py")):
        if project.name in given.names or not given.names:
            start = time.monotonic()
            outcome, said = outcome_of(project, given.keep_times)
            outcomes[outcome] += 1
            used = re.findall(r"(?m)^(TensorFlow .*): ", said)
            print(f"{project.name:58} {outcome:18} {time.monotonic() - start:4.0f} s  {'; '.join(used)}", flush=True)
            if given.logs:
                (given.logs / f"{project.name}.log").write_text(said, encoding="utf-8")
    print(dict(outcomes))


if __name__ == "__main__":
    main()
