"""Chooses the files to index from an installation, a source tree and a user's own folders."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from tfindex.common.converter import CONVERTER_FILES
from tfindex.common.suffixes import CPP_SUFFIXES, PYTHON_SUFFIXES

# The C++ that stands between a Python call and its kernel. Elsewhere a file is optional.
DEFAULT_FOLDERS = (
    *(f"tensorflow/{name}/" for name in ("core", "c", "cc", "python", "dtensor", "distribute", "tsl")),
    *(f"tensorflow/compiler/{name}/" for name in ("tf2xla", "jit", "tf2tensorrt")),
    *(f"tensorflow/lite/{name}/" for name in ("core", "c", "kernels", "python", "delegates/flex", "java/src/main")),
    *(f"tensorflow/compiler/mlir/lite/{name}/" for name in ("core", "delegates", "kernels")),
    *("tsl/", "xla/tsl/", "third_party/xla/xla/tsl/", "third_party/xla/third_party/tsl/"),
)
LITE_RUNTIME = "tensorflow/lite"  # The files that stand directly in it are indexed too.
STREAM_EXECUTOR = "third_party/xla/xla/stream_executor"
# An optional file is indexed if it holds a mark beside the first of these that its path starts with.
REGISTERS = (rb"REGISTER_(?:OP|XLA_OP|KERNEL_BUILDER)\s*\(", rb"PYBIND11_MODULE\(", rb"NB_MODULE\(")
MARKS = {
    # The lines that everybody sees at start-up.
    STREAM_EXECUTOR: [rb"\bLOG\((?:INFO|WARNING|ERROR)"],
    # The converter's messages.
    "tensorflow/compiler/mlir/lite/": [*REGISTERS, rb"emit(?:Op)?Error\(", rb"InvalidArgument"],
    # What the generated GPU kernels report.
    "tensorflow/compiler/mlir/tools/kernel_gen/": [rb"\bReportError\("],
    "": [*REGISTERS],
}
OWN_HEADER_FOLDERS = ("tensorflow", "tsl", "xla")  # The rest of a wheel's include/ is third-party.
API_DEFS = "core/api_def/base_api"
# Scanned for the ops that they name.
MENTIONING_FOLDERS = (
    *("python/kernel_tests", "python/ops", "core/kernels", "core/ops"),
    *("compiler/tests", "compiler/tf2xla/kernels", "compiler/mlir/tensorflow/ir"),
)
MENTIONING_FILE = re.compile(r"build|.+\.td|.+_test\.(py|cc)")
LEFT_OUT_FILE = re.compile(r"(_test|_tests|_fuzz|_benchmark|_testlib|\.pb|\.pb_text(-impl)?|\.proto)(\.cu)?\.\w+$")
LEFT_OUT_FOLDERS = frozenset({"__pycache__", "testdata", "node_modules", "site-packages"})
# Of these packages, only the named part belongs to `tf.*`.
PACKAGE_PARTS = {"tensorboard": re.compile(r"tensorboard/(summary/|plugins/\w+/summary_v2\.py)")}


class SourceFile(NamedTuple):
    path: str  # Relative to its root, with forward slashes. No two files share one.
    full_path: str
    language: str  # python, cpp, api_def, tablegen, `mentions` for what is only scanned, or `compiled`.
    origin: str  # wheel, source or extra.
    size: int
    modified_ns: int
    optional: bool = False  # Indexed only if it holds its mark, or is a header of a file that does.

    @property
    def is_optional_header(self) -> bool:
        return self.optional and self.path.endswith(".h")

    def is_wanted(self, data: bytes) -> bool:
        if not self.optional or self.path.endswith(CONVERTER_FILES):
            return True
        marks = next(marks for folder, marks in MARKS.items() if self.path.startswith(folder))
        return any(re.search(mark, data) for mark in marks)


def wheel_python(packages: dict[str, Path]) -> Iterator[SourceFile]:
    for name, folder in packages.items():
        part = PACKAGE_PARTS.get(name)
        for file in _walk(folder, name, "wheel", _python_or_compiled, skip=(f"{name}/include",)):
            if part is None or part.match(file.path):
                yield file


def wheel_headers(include: Path, all_sources: bool) -> Iterator[SourceFile]:
    for name in OWN_HEADER_FOLDERS:
        files = _walk(include / name, name, "wheel", _cpp_only)
        yield from (file for file in files if all_sources or file.path.startswith(DEFAULT_FOLDERS))


def tree_cpp(package: Path, all_sources: bool) -> Iterator[SourceFile]:
    for file in _walk(package, "tensorflow", "source", _cpp_only):
        if all_sources or file.path.startswith(DEFAULT_FOLDERS) or file.path.rpartition("/")[0] == LITE_RUNTIME:
            yield file
        else:
            yield file._replace(optional=True)
    vendored = [folder.rstrip("/") for folder in DEFAULT_FOLDERS if folder.startswith("third_party/")]
    for name in ["third_party/xla"] if all_sources else vendored:
        yield from _walk(package.parent / name, name, "source", _cpp_only)
    for file in [] if all_sources else _walk(package.parent / STREAM_EXECUTOR, STREAM_EXECUTOR, "source", _cpp_only):
        yield file._replace(optional=True)
    yield from _walk(package / API_DEFS, f"tensorflow/{API_DEFS}", "source", _api_defs_only)
    for folder in sorted({name.rpartition("/")[0] for name in CONVERTER_FILES}):
        found = _walk(package / folder, f"tensorflow/{folder}", "source", _tablegen_only)
        yield from (file for file in found if file.path.endswith(CONVERTER_FILES))
    for folder in MENTIONING_FOLDERS:
        yield from _walk(package / folder, f"tensorflow/{folder}", "source", _mentioning_only)


def tree_python(package: Path) -> Iterator[SourceFile]:
    return _walk(package / "python", "tensorflow/python", "source", _python_only)


def extra_files(folder: Path, taken: set[str]) -> list[SourceFile]:
    """If a path is taken already, the folder's paths get its name, or more of its path, before them."""
    files = list(_walk(folder, "", "extra", lambda name: _python_only(name) or _cpp_only(name)))
    prefix, above = "", list(folder.parts[1:])
    while any(prefix + file.path in taken for file in files):
        prefix = f"{above.pop() if above else 'extra'}/{prefix}"
    return [file._replace(path=prefix + file.path) for file in files]


def _python_only(name: str) -> str | None:
    return "python" if name.endswith(PYTHON_SUFFIXES) else None


def _python_or_compiled(name: str) -> str | None:
    return "compiled" if name.endswith((".so", ".pyd")) else _python_only(name)


def _cpp_only(name: str) -> str | None:
    return "cpp" if name.endswith(CPP_SUFFIXES) else None


def _api_defs_only(name: str) -> str | None:
    return "api_def" if name.endswith(".pbtxt") else None


def _tablegen_only(name: str) -> str | None:
    return "tablegen" if name.endswith(".td") else None


def _mentioning_only(name: str) -> str | None:
    return "mentions" if MENTIONING_FILE.fullmatch(name) else None


def _walk(
    root: Path, prefix: str, origin: str, language_of: Callable[[str], str | None], skip: tuple[str, ...] = ()
) -> Iterator[SourceFile]:
    """Follows links, but enters each folder once, and by its real name where it has one here."""
    pending, linked, seen = [(str(root), prefix)], list[tuple[str, str]](), set[object]()
    while pending or linked:
        folder, relative = (pending or linked).pop()
        try:
            identity = os.stat(folder)
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            continue
        is_environment = origin == "extra" and any(e.name in ("pyvenv.cfg", "conda-meta") for e in entries)
        if (key := (identity.st_dev, identity.st_ino or folder)) in seen or (is_environment and seen):
            continue
        seen.add(key)
        for entry in entries:
            name = entry.name
            path = f"{relative}/{name}" if relative else name
            if name.startswith((".", "bazel-")):
                continue
            if language := language_of(name.lower()):
                if (
                    language == "mentions"
                    or (origin == "wheel" and language != "cpp")
                    or not LEFT_OUT_FILE.search(name)
                ):
                    yield SourceFile(path, entry.path, language, origin, *_size_and_time(entry))
            elif name not in LEFT_OUT_FOLDERS and path not in skip and _is_folder(entry):
                (linked if entry.is_symlink() else pending).append((entry.path, path))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()  # As a rule, that needs no call of the system.
    except OSError:
        return False


def _size_and_time(entry: os.DirEntry[str]) -> tuple[int, int]:
    try:
        status = entry.stat()
    except OSError:  # A broken link. Reading it will say so.
        return 0, 0
    return status.st_size, status.st_mtime_ns
