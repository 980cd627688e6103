"""Installs what the checks need into `.venv`, then runs ruff, mypy and the tests, on every core.

`--quick` leaves out the tests that are marked slow, and keeps the wheel's index for the next run. Other arguments go
to pytest.
"""

import os
import sys

from environment import ROOT, install, run_module

PROCESSES = min((os.cpu_count() or 1) + 1, 6)  # One more than the cores, since many tests wait for a while.

arguments = [argument for argument in sys.argv[1:] if argument != "--quick"]
if "--quick" in sys.argv:
    arguments = ["-m", "not slow", *arguments]
    os.environ.setdefault("TFINDEX_TEST_KEEP", str(ROOT / ".venv" / "test-index"))
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # The tests start Python hundreds of times.

install("tensorflow,dev")
run_module("ruff", "check", ".")
run_module("ruff", "format", "--check", ".")
run_module("mypy")
run_module("pytest", "-q", f"--numprocesses={PROCESSES}", "--dist=loadfile", *arguments)
