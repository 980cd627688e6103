"""Walks `tf` and writes where each public name's object was defined: `python definitions.py OUT.json`.

A place is a path under site-packages and the line of the `def` or `class`. Compiled things have none.
"""

import functools
import inspect
import json
import linecache
import re
import sys
import types

import tensorflow as tf

OWN_FILE = re.compile(r".*-packages/((?:tensorflow\w*|keras|tf_keras)/.*\.py)$")
API_MODULE = re.compile(r"\._api\.|\.api\._v\d\.|^keras(?!\.src)")
HEAD = re.compile(r"\s*(async +)?def ")


def is_wrapper(function):
    return "<locals>" in getattr(function.__code__, "co_qualname", "") or bool(
        function.__code__.co_flags & inspect.CO_NESTED
    )


def wrapped_by(function):
    """A decorator's wrapper says what it wraps, or holds it in its closure."""
    cells = [value for value in inspect.getclosurevars(function).nonlocals.values() if inspect.isfunction(value)]
    namesakes = [cell for cell in cells if cell.__name__ == function.__name__ and cell is not function]
    return namesakes[0] if len(namesakes) == 1 else getattr(function, "__wrapped__", None)


def innermost(thing):
    if isinstance(thing, types.FunctionType):
        inner = wrapped_by(thing) if is_wrapper(thing) else None
    elif isinstance(thing, type):
        inner = None
    else:
        holders = ("fget", "__func__", "func", "__wrapped__", "_decorated_target")
        inner = next(filter(callable, (getattr(thing, name, None) for name in holders)), None)
    return thing if inner is None else innermost(inner)


def place_of_function(function):
    path, line = function.__code__.co_filename, function.__code__.co_firstlineno
    lines = linecache.getlines(path)
    is_def = function.__code__.co_name != "<lambda>" and OWN_FILE.match(path)
    return path, next(n for n in range(line, len(lines) + 1) if HEAD.match(lines[n - 1])) if is_def else None


def place_of_class(cls):
    """`__module__` may have been rewritten to the public name, so its methods' files count too."""
    methods = [member for member in map(innermost, vars(cls).values()) if isinstance(member, types.FunctionType)]
    paths = [getattr(sys.modules.get(cls.__module__), "__file__", None) or ""]
    head = re.compile(r"{}class {}\b".format(r"\s+" * ("." in cls.__qualname__), cls.__qualname__.split(".")[-1]))
    for path in paths + [method.__code__.co_filename for method in methods]:
        lines = [number for number, line in enumerate(linecache.getlines(path), 1) if head.match(line)]
        if lines:
            return path, lines[0] if len(lines) == 1 else None
    return "", None


@functools.lru_cache(maxsize=None)
def place_of(thing):
    path, line = place_of_class(thing) if isinstance(thing, type) else place_of_function(thing)
    own = OWN_FILE.match(path.replace("\\", "/"))
    return {"path": own[1], "line": line} if own and line else {"path": None, "line": None}


def members_of(cls):
    seen = {name: member for base in cls.__mro__[::-1] for name, member in vars(base).items()}
    for name, member in seen.items():
        function = innermost(member) if name[0] != "_" or name.endswith("__") else None
        if isinstance(member, property) and isinstance(function, types.FunctionType) and is_wrapper(function):
            continue  # A factory made it. The running program knows only the factory's place, and not its own.
        if isinstance(function, types.FunctionType) and place_of(function)["path"]:
            yield (
                name,
                dict(place_of(function), kind="method", doc=inspect.cleandoc(getattr(cls, name, member).__doc__ or "")),
            )


def names_in(module, prefix):
    for attribute in dir(module):
        name = prefix + "." + attribute
        if attribute[0] == "_" or name.count(".compat.v") > 1 or name.count(".") > 7:
            continue
        try:
            thing = getattr(module, attribute)
            dir(thing)  # A lazy module loads now.
        except (AttributeError, ImportError):
            continue
        if isinstance(thing, types.ModuleType):
            if API_MODULE.search(thing.__name__):
                yield name, {"kind": "module", "path": None}
                yield from names_in(thing, name)
            continue
        doc = inspect.cleandoc(getattr(thing, "__doc__", None) or "")
        thing = innermost(thing) if callable(thing) else thing
        if isinstance(thing, type):
            yield name, dict(place_of(thing), kind="class", doc=doc)
            yield from ((name + "." + member, found) for member, found in members_of(thing))
        elif isinstance(thing, types.FunctionType):
            yield name, dict(place_of(thing), kind="function", doc=doc)
        else:
            yield name, {"kind": "constant", "path": None}


if __name__ == "__main__":
    with open(sys.argv[1], "w") as output:
        json.dump(dict(names_in(tf, "tf")), output)
