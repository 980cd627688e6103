"""Makes the checkout's own virtual environment, `.venv`, and runs things in it."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run_module(*arguments: str) -> None:
    if status := subprocess.run([PYTHON, "-m", *arguments], cwd=ROOT, check=False).returncode:
        sys.exit(status)


def install(extras: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036  This runs before anything is installed.
        sys.exit("tfindex needs Python 3.11 or newer. It can index an older environment through --python.")
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True, symlinks=os.name != "nt")
    print("Installing into .venv (TensorFlow is a large download)...", flush=True)
    run_module("pip", "install", "--quiet", "--disable-pip-version-check", "--editable", f".[{extras}]")
    run_module("compileall", "-q", "tfindex")  # pip does this for a wheel, but not for an editable install.
