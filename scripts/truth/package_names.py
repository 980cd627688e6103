"""Writes the names that an installed package has: `python package_names.py MODULE EARLIER.json OUT.json`.

Those are its public modules and what they offer, and whichever of the earlier releases' names it still gives.
"""

import contextlib
import importlib
import inspect
import json
import pkgutil
import re
import sys
import warnings

NOT_PUBLIC = re.compile(r"^_|^(tests?|testing|setup|conftest|distutils|f2py|backends|externals?|sphinxext|viewer)$")
MODULE_DEPTH, MEMBER_DEPTH = 5, 2


def found(name):
    """Raises if it is not there."""
    parts = name.split(".")
    thing = importlib.import_module(parts[0])
    for length in range(2, len(parts) + 1):
        try:
            thing = getattr(thing, parts[length - 1])
        except AttributeError:
            thing = importlib.import_module(".".join(parts[:length]))
    return thing


def is_offered(module, root, name):
    """Keras's users rely on what its modules import, too, such as `K.tf`."""
    thing = getattr(module, name)
    is_own = str(getattr(thing, "__module__", "")).startswith(root) and not inspect.ismodule(thing)
    is_leaked = module.__name__ == "keras.backend" and inspect.ismodule(thing)
    return name in getattr(module, "__all__", ()) or is_own or is_leaked or name.isupper()


def walk(name, root):
    module, depth = importlib.import_module(name), name.count(".") + 1
    yield name
    for member in dir(module) if depth <= MEMBER_DEPTH else ():
        with contextlib.suppress(Exception):
            if not member.startswith("_") and is_offered(module, root, member):
                yield name + "." + member
    is_a_package = "__init__" in str(getattr(module, "__file__", ""))  # Some compiled modules have a `__path__` too.
    for _, inner, _ in pkgutil.iter_modules(module.__path__) if is_a_package and depth < MODULE_DEPTH else ():
        if not NOT_PUBLIC.search(inner) or name + "." + inner == "sklearn.externals":
            with contextlib.suppress(Exception):
                yield from walk(name + "." + inner, root)


def main(root, earlier, output):
    warnings.simplefilter("ignore")
    names = set(walk(root, root))
    with open(earlier) as file:
        for name in sorted(set(json.load(file)) - names):
            with contextlib.suppress(Exception):
                found(name)
                names.add(name)
    with open(output, "w") as file:
        json.dump(sorted(names), file)


if __name__ == "__main__":
    main(*sys.argv[1:])
