"""Writes the ops in TensorFlow's gradient registry: `python gradients.py OUT.json`."""

import json
import sys

import tensorflow  # noqa: F401  Fills the registry.
from tensorflow.python.framework import ops

with open(sys.argv[1], "w") as output:
    json.dump(sorted(ops._gradient_registry.list()), output)
