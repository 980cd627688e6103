"""Installs tfindex and TensorFlow into `.venv`, builds the index and asks it about MatMul."""

from environment import PYTHON, install, run_module

install("tensorflow")
run_module("tfindex", "build")
print(flush=True)
run_module("tfindex", "query", "MatMul")
print(f"\nThe command is {PYTHON.with_name('tfindex')}")
