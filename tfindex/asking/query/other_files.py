"""TensorFlow's files that lie beside the indexed ones: tests, BUILD files, op definitions and the other headers."""

import os
import posixpath
import re

from tfindex.asking.query.answers import Location
from tfindex.asking.query.reader import Reader

# Nothing else is ever opened, so an address cannot reach the rest of the disk.
READABLE = re.compile(r"(tensorflow|third_party|tsl|xla)(/[\w+-][\w.+-]*)*/(BUILD|[\w.+-]+\.(h|cc|inc|py|td|pbtxt))")
INCLUDE_ROOTS = ("", "third_party/xla/", "third_party/xla/third_party/tsl/")
A_HEADER = "tensorflow/core/framework/op_kernel.h"


def on_this_machine(reader: Reader, path: str, line: int = 1) -> Location | None:
    """In the index, or else in the sources or the wheel's headers that it was built from."""
    if indexed := reader.location(path, line):
        return indexed
    if not READABLE.fullmatch(path) or (package := _package_folder(reader)) is None:
        return None
    top, *rest = path.split("/")
    folder = package if top == "tensorflow" else os.path.join(os.path.dirname(package), top)
    full_path = os.path.join(folder, *rest)
    return Location(path, line, full_path) if os.path.isfile(full_path) else None


def included_file(reader: Reader, includer: str, spelling: str) -> str | None:
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(includer), spelling))
    paths = [*(root + spelling for root in INCLUDE_ROOTS), beside]
    return next((path for path in paths if on_this_machine(reader, path)), None)


def path_of(reader: Reader, typed: str) -> str | None:
    """Of a file that is given by its path, or by its full one."""
    package = (_package_folder(reader) or "").replace("\\", "/")
    spellings = [typed, typed.replace(package, "tensorflow", 1), typed.removeprefix(posixpath.dirname(package) + "/")]
    return next((path for path in spellings if on_this_machine(reader, path)), None)


def _package_folder(reader: Reader) -> str | None:
    if source := reader.meta["source"]:
        return str(source)
    header = reader.location(A_HEADER, 1)
    return header.full_path[: -len(A_HEADER.removeprefix("tensorflow"))] if header else None
