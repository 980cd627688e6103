"""TensorFlow's files that lie beside the indexed ones: tests, BUILD files, op definitions and the other headers."""

import os
import posixpath
import re

from tfindex.asking.query.answers import Location
from tfindex.asking.query.reader import Reader

# Nothing else is ever opened, so an address cannot reach the rest of the disk.
READABLE = r"(tensorflow|third_party|tsl|xla)(/[\w+-][\w.+-]*)*/(BUILD|[\w.+-]+\.(h|cc|inc|py|td|pbtxt))"
MAX_BYTES = 4_000_000  # The largest, tf_generated_ops.td, has under 1 MB.
INCLUDE_ROOTS = ("", "third_party/xla/", "third_party/xla/third_party/tsl/")
A_HEADER = "tensorflow/core/framework/op_kernel.h"


def on_this_machine(reader: Reader, path: str, line: int = 1) -> Location | None:
    """In the index, or else in the sources or the wheel's headers that it was built from."""
    if indexed := reader.location(path, line):
        return indexed
    if not re.fullmatch(READABLE, path) or (package := _package_folder(reader)) is None:
        return None
    place, root = place_in_sources(reader, path, line), os.path.realpath(os.path.dirname(package))
    is_inside = os.path.realpath(place.full_path).startswith(os.path.join(root, ""))
    is_readable = is_inside and os.path.isfile(place.full_path) and os.path.getsize(place.full_path) <= MAX_BYTES
    return place if is_readable else None


def place_in_sources(reader: Reader, path: str, line: int) -> Location:
    """Where the file was at build time, whether or not it is still there."""
    package, (top, *rest) = _package_folder(reader) or "", path.split("/")
    folder = package if top == "tensorflow" else os.path.join(os.path.dirname(package), top)
    return reader.location(path, line) or Location(path, line, os.path.join(folder, *rest))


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
