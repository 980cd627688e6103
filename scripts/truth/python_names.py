"""Where each name in some Python files is bound: `python python_names.py OUT.json < FILES`.

Python's own scopes tell which names are global, and the running modules tell what those are. Each file gets rows of
[line, column, name, places], where any of the places is right, and none means a local variable or another library's
name. An attribute gets a row only if it is reached from a module, a class or `self`.
"""

import ast
import functools
import importlib
import importlib.util
import inspect
import json
import sys
import types

from definitions import OWN_FILE, innermost, place_of

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
SCOPES = (*FUNCTIONS, *COMPREHENSIONS, ast.ClassDef)
UNKNOWN = object()


def module_at(path):
    return sys.modules.get(path.removesuffix(".py").removesuffix("/__init__").replace("/", "."))


def path_of(module):
    own = OWN_FILE.match(getattr(module, "__file__", None) or "")
    return own and own[1]


@functools.lru_cache(maxsize=None)
def tree_of(module):
    with open(module.__file__, "rb") as file:
        return ast.parse(file.read())


def own_nodes(scope):
    for node in ast.iter_child_nodes(scope):
        yield node
        if not isinstance(node, SCOPES):
            yield from own_nodes(node)


@functools.lru_cache(maxsize=None)
def bindings_in(scope):
    found, not_own = {}, set()
    for node in own_nodes(scope):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            for alias in node.names:
                found.setdefault(alias.asname or alias.name.partition(".")[0], []).append((node, alias))
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            found.setdefault(node.id, []).append((node, None))
        elif isinstance(node, (ast.Global, ast.Nonlocal)):
            not_own.update(node.names)
        elif isinstance(node, (ast.arg, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.ExceptHandler)):
            found.setdefault(node.arg if isinstance(node, ast.arg) else node.name, []).append((node, None))
    return {name: nodes for name, nodes in found.items() if name not in not_own}


def defined_at(value):
    if isinstance(value, types.ModuleType):
        return [(path_of(value), 1)]
    value = innermost(value) if callable(value) or isinstance(value, (property, classmethod)) else value
    place = place_of(value) if isinstance(value, (type, types.FunctionType)) else {"path": None}
    return [(place["path"], place["line"])] if place["path"] else []


def places_in(module, scope, name, value):
    """An import is followed. An assignment is not, unless it only passes on something of that very name."""
    places = defined_at(value)
    nodes = bindings_in(scope).get(name, [])
    written = [(path_of(module), node.lineno) for node, alias in nodes if alias is None]
    if set(places) & set(written) or isinstance(value, types.ModuleType):
        return places + [(path_of(module), node.lineno) for node, _ in nodes if isinstance(node, ast.Name)]
    for node, alias in nodes:
        if isinstance(node, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), module.__package__)
            written += places_of(sys.modules.get(origin), alias.name) or []
    is_namesake = bool(places) and (innermost(value).__name__ == name or "/gen_" in places[0][0])  # Or a raw op.
    return written + (places if is_namesake or not nodes else [])


def places_of(holder, name):
    """None where nothing can be said."""
    if isinstance(holder, types.ModuleType):
        value = vars(holder).get(name, UNKNOWN)
        if value is UNKNOWN or not path_of(holder):
            return None
        return places_in(holder, tree_of(holder), name, value) or None
    owner = next((cls for cls in holder.__mro__ if name in vars(cls)), None) if isinstance(holder, type) else None
    module, node = class_node(owner) if owner else (None, None)
    return (node and places_in(module, node, name, vars(owner)[name])) or None


@functools.lru_cache(maxsize=None)
def class_node(cls):
    for path, line in defined_at(cls):
        module = module_at(path)
        nodes = ast.walk(tree_of(module)) if module else ()
        return module, next((n for n in nodes if isinstance(n, ast.ClassDef) and n.lineno == line), None)
    return None, None


@functools.lru_cache(maxsize=None)
def stored_at(cls, name):
    """The lines that say `self.name = ...` in the class or its bases."""
    return [
        (path_of(module), node.lineno)
        for module, written in map(class_node, cls.__mro__)
        for node in (ast.walk(written) if written else ())
        if isinstance(node, ast.Attribute) and node.attr == name and isinstance(node.ctx, ast.Store)
    ]


class Reader:
    def __init__(self, module):
        self.module, self.rows = module, []

    def read(self, node, scopes):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            self.note(node.lineno, node.col_offset, node.id, self.places_of_name(node.id, scopes))
        elif isinstance(node, ast.Attribute):
            column = node.end_col_offset - len(node.attr)
            self.note(node.end_lineno, column, node.attr, self.places_of_attribute(node, scopes))
        elif isinstance(node, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), self.module.__package__)
            for alias in node.names:
                self.note(alias.lineno, alias.col_offset, alias.name, places_of(sys.modules.get(origin), alias.name))
        inner = node.body if isinstance(node, (*FUNCTIONS, ast.ClassDef)) else None
        for child in ast.iter_child_nodes(node):
            is_inside = isinstance(node, COMPREHENSIONS) or child is inner or (type(inner) is list and child in inner)
            self.read(child, [*scopes, node] if is_inside else scopes)

    def note(self, line, column, name, places):
        if places is not None:
            self.rows.append([line, column + 1, name, places])

    def scope_of(self, name, scopes):
        seen = [scope for scope in scopes if scope is scopes[-1] or not isinstance(scope, ast.ClassDef)]
        return next((scope for scope in reversed(seen) if name in bindings_in(scope)), None)

    def places_of_name(self, name, scopes):
        scope = self.scope_of(name, scopes)
        if scope is None:
            return places_of(self.module, name)
        nodes = [node for node, _ in bindings_in(scope)[name]]
        if isinstance(scope, ast.ClassDef) or any(isinstance(node, (ast.Import, ast.ImportFrom)) for node in nodes):
            return None
        return [(path_of(self.module), node.lineno) for node in nodes if isinstance(node, SCOPES)]

    def places_of_attribute(self, node, scopes):
        if isinstance(node.value, ast.Name) and node.value.id == "self":
            classes = [scope for scope in scopes if isinstance(scope, ast.ClassDef)]
            cls = vars(self.module).get(classes[0].name) if classes == scopes[:1] and classes else None
            if not isinstance(cls, type) or class_node(cls)[1] is not classes[0]:
                return None
            return (places_of(cls, node.attr) or []) + stored_at(cls, node.attr) or None
        return places_of(self.value_of(node.value, scopes), node.attr)

    def value_of(self, node, scopes):
        if isinstance(node, ast.Name) and self.scope_of(node.id, scopes) is None:
            return vars(self.module).get(node.id)
        holder = self.value_of(node.value, scopes) if isinstance(node, ast.Attribute) else None
        return inspect.getattr_static(holder, node.attr, None) if isinstance(holder, (type, types.ModuleType)) else None


def main(output):
    importlib.import_module("keras")
    truth = {}
    for path in sys.stdin.read().splitlines():
        module = module_at(path)
        if path_of(module):
            reader = Reader(module)
            reader.read(tree_of(module), [])
            truth[path] = reader.rows
    with open(output, "w") as file:
        json.dump(truth, file)


if __name__ == "__main__":
    main(sys.argv[1])
