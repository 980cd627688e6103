"""Reads the functions and methods that a file hands to Python through pybind11 or nanobind."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfindex.making.extract.cpp.text import ByteSpan, Text, string_value
from tfindex.making.extract.facts import decoded

MARKS = (b"py::", b"nb::", b"pybind11::", b"_MODULE(")
# What begins a chain of `.def`s, or gives a variable that begins one.
START = re.compile(
    rb"""(?:PYBIND11|NB)_MODULE\(\s*(?P<module>\w+)\s*,\s*(?P<root>\w+)
       | (?:\b(?P<assigned>\w+)\s*=\s*(?:\w*::)*)?
         \bclass_<(?:[^;(){}]|\(\w*\))*?>\s*(?P<variable>\w*)\s*\((?=\s*\w+\s*,\s*")
       | (?:\b(?P<held>\w+)\s*=\s*)?(?<![\w.>])(?P<holder>\w+)(?=\s*\.\s*(?:def\w*|attr)\s*\()""",
    re.VERBOSE,
)
LINK = re.compile(rb"\s*\.\s*(\w+)\s*(?=\()")
EXPORTED_CLASS = re.compile(rb'\.attr\(("0+")\)\s*=\s*(\w+);')
ASSIGNED_CODE = re.compile(rb"\s*=\s*(?:\w+::)*(?:\w*method|property\w*|cpp_function)\s*\(")


class Defined(NamedTuple):
    module: str | None
    name: str
    span: ByteSpan  # From the name's string to the end of the call.


def read_bindings(text: Text) -> Iterator[Defined]:
    code = text.code
    if not any(mark in code for mark in MARKS):
        return
    # The path within the module that each variable stands for. A class made by hand is named after it is filled.
    paths = {found[2]: string_value(text.raw(*found.span(1))) + "." for found in EXPORTED_CLASS.finditer(code)}
    module = None
    for start in START.finditer(code):
        if start["module"]:
            module, paths[start["root"]] = decoded(start["module"]), ""
            continue
        if start["holder"]:
            path, position = paths.get(start["holder"], ""), start.end()
        else:
            parent, name, *_ = *text.split(start.end()), ByteSpan(0, 0)
            path = paths.get(code[parent.start : parent.end].strip(), "") + string_value(text.raw(*name)) + "."
            position = text.brackets.after_closing(start.end() - 1) or len(code)
            paths[start["variable"] or start["assigned"] or b""] = path
            yield Defined(module, path.rstrip("."), ByteSpan(name.start, position))
        while (link := LINK.match(code, position)) and (end := text.brackets.after_closing(link.end())):
            first, position = text.split(link.end() + 1)[0], end
            written = code[first.start : first.end].strip()
            if written.startswith(b'"'):
                name_of = string_value(text.raw(*first))
            else:
                name_of = "__init__" if b"init" in written[:16] else ""
            begin = first.end - len(code[first.start : first.end].lstrip())
            if link[1] == b"def_submodule":
                path = paths[start["held"] or b""] = f"{path}{name_of}."
            elif link[1] == b"attr" and (value := ASSIGNED_CODE.match(code, end)):
                yield Defined(
                    module, path + name_of, ByteSpan(begin, text.brackets.after_closing(value.end() - 1) or end)
                )
            elif link[1].startswith(b"def") and link[1][3:4] in (b"", b"_") and name_of:
                yield Defined(module, path + name_of, ByteSpan(begin, end))
