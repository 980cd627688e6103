"""Tries whether dotted names import: `python try_names.py OUT NAMES`, each file with one name a line.

This file runs in the new environment, on Python 2.7 too. It has no functions, since those could have no annotations.
Each name gets a line as soon as it is tried, so that a crash loses only the name that caused it.
"""

import importlib
import os
import sys
import types

sys.path.pop(0)
with open(sys.argv[2]) as names, open(sys.argv[1], "w") as output:
    for name in names.read().split():
        parts, problem = name.split("."), ""
        try:
            thing = importlib.import_module(parts[0])
            for length, part in enumerate(parts[1:], 2):
                if not isinstance(thing, types.ModuleType):
                    break  # An object's attributes may depend on what the script does with it.
                has_it = hasattr(thing, part)
                thing = getattr(thing, part) if has_it else importlib.import_module(".".join(parts[:length]))
        except BaseException as error:
            problem = repr(error)[:300]
        output.write(name + " " + " ".join(problem.encode("ascii", "replace").decode().split()) + "\n")
        output.flush()
os._exit(0)  # TensorFlow takes a second to shut down.
