"""Installs what the checks need into `.venv`, then runs ruff, mypy and the tests. Arguments go to pytest."""

import sys

from environment import install, run_module

install("tensorflow,dev")
run_module("ruff", "check", ".")
run_module("ruff", "format", "--check", ".")
run_module("mypy")
run_module("pytest", "-q", *sys.argv[1:])
