"""Makes the checkout's own virtual environment, `.venv`, and runs things in it."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WHEELS_FOR = ((3, 11), (3, 12), (3, 13), (3, 14))  # The Pythons that both tfindex and TensorFlow 2.22 run on.
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
INSTALLED = ROOT / ".venv" / "installed.txt"  # What was last asked for, so that pip runs only after a change.


def run_module(*arguments: str) -> None:
    if status := subprocess.run([PYTHON, "-m", *arguments], cwd=ROOT, check=False).returncode:
        sys.exit(status)


def no_wheel_advice() -> str:
    used = subprocess.check_output([PYTHON, "--version"], text=True).strip()
    return (
        f"pip finds no TensorFlow wheel for {used} on this system. There are wheels for 64-bit Python "
        f"{', '.join(f'{major}.{minor}' for major, minor in WHEELS_FOR)}. Delete {ROOT / '.venv'} and run this again "
        "with one of those."
    )


def install(extras: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036  This runs before anything is installed.
        sys.exit("tfindex needs Python 3.11 or newer. It can index an older environment through --python.")
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True, symlinks=os.name != "nt")
    wanted = f"{extras}\n{(ROOT / 'pyproject.toml').read_text(encoding='utf-8')}"
    if INSTALLED.exists() and INSTALLED.read_text(encoding="utf-8") == wanted:
        return
    pip = ("pip", "install", "--quiet", "--disable-pip-version-check")
    asked = subprocess.run(
        [PYTHON, "-m", *pip, "--dry-run", "--no-deps", "tensorflow==0"], capture_output=True, check=False
    )
    if b"from versions: none" in asked.stderr and b"Retrying" not in asked.stderr:
        sys.exit(no_wheel_advice())
    print("Installing into .venv (TensorFlow is a large download)...", flush=True)
    run_module(*pip, "--editable", f".[{extras}]")
    run_module("compileall", "-q", "tfindex")  # pip does this for a wheel, but not for an editable install.
    INSTALLED.write_text(wanted, encoding="utf-8")
