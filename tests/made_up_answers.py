"""Answers that are written by hand, for the tests of how the faces show them."""

import io
from dataclasses import MISSING, fields

from tfindex.asking.check.answers import Finding
from tfindex.asking.query.answers import KernelGroup, Location, Symbol
from tfindex.common.grades import Grade
from tfindex.faces.render.screen import Screen


def made(record, /, **given):
    """A required field that is not given is empty."""
    for one in fields(record):
        if one.default is MISSING and one.default_factory is MISSING:
            kind = str(one.type)
            empty = None if kind.endswith("None") else {"list": [], "dict": {}}.get(kind[:4])
            given.setdefault(one.name, Grade.KNOWN if one.name == "certainty" else empty)
    return record(**given)


def at(line, path="a.cc"):
    return Location(path, line, path)


def symbol(name, line=1, kind="function", language="python", **given):
    return Symbol(name, kind, language, at(line), **given)


def kernel(device="CPU", class_name="K", **given):
    return made(KernelGroup, device=device, class_name=class_name, **given)


def finding(line=1, kind="missing", name="tf.x", path="a.py", **given):
    said = {"column": 5, "message": name, "for_the_port": f"Port {name}.", "rule": "r", "written": name}
    return made(Finding, path=path, line=line, kind=kind, name=name, **said | given)


def written(show, *arguments, width=400, terminal=False, **options):
    screen = Screen(io.StringIO())
    screen.width, screen.is_terminal = width, terminal
    show(screen, *arguments, **options)
    return screen.stream.getvalue()


def shown(show, *arguments, **options):
    """The lines that are not empty, with single spaces."""
    return [" ".join(line.split()) for line in written(show, *arguments, **options).splitlines() if line.strip()]
