"""What worker processes do: read files, expand their macros, and link one half of the index."""

import gc
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tfindex.build.shelf import Item, Kind, Shelf, digest, item
from tfindex.extract.cpp.facts import Registrations
from tfindex.extract.cpp.file import extract_cpp
from tfindex.extract.cpp.preprocessor import Macros, Preprocessor
from tfindex.extract.op_docs import read_api_def
from tfindex.extract.python.module import extract_python
from tfindex.extract.runtime.registries import read_registries
from tfindex.link.cpp.half import link_cpp
from tfindex.link.cpp.includes import Includes
from tfindex.link.python.half import link_python
from tfindex.locate.files import SourceFile
from tfindex.store.format import words_of
from tfindex.store.writer import Lookups, take_lookups_off, write_rows

MAX_FILE_BYTES = 8 * 1024**2  # TensorFlow's largest has under 2 MB.
REGISTRATION = re.compile(rb"REGISTER_(?:OP|XLA_OP|KERNEL_BUILDER)\s*\(")


class Note(NamedTuple):
    """What the building process needs to know of a file."""

    indexed: bool = True
    problem: str | None = None
    includes: tuple[str, ...] = ()
    macro_digest: str = ""  # Of all that an includer's expansion can depend on.
    calls_macros: bool = False
    has_wrappers: bool = False
    try_again: bool = False  # The fault may pass while the file stays as it is.


def prepare(paths: list[Path]) -> Lookups:
    """Makes an empty index at each path. Returns the statements that will add its SQL indexes."""
    from tfindex.store.create import create_empty_index  # Only one worker needs SQLAlchemy.

    create_empty_index(paths[0])
    lookups = take_lookups_off(paths[0])
    for path in paths[1:]:
        shutil.copyfile(paths[0], path)
    return lookups


def stamp_of(file: SourceFile) -> str:
    return digest(*file)


def read_files(files: list[SourceFile]) -> list[Item]:
    return [
        item(kind, file.path, "" if isinstance(value, Note) and value.try_again else stamp_of(file), value)
        for file in files
        for kind, value in _read(file)
    ]


def _read(file: SourceFile) -> list[tuple[Kind, object]]:
    try:
        if file.size > MAX_FILE_BYTES:
            problem = f"is larger than {MAX_FILE_BYTES >> 20} MB"
        elif not os.path.isfile(file.full_path):
            problem = "is a broken link or not a regular file"
        elif b"\0" in (data := Path(file.full_path).read_bytes()):
            problem = "is binary or UTF-16; save it as UTF-8"
        else:
            return list(_extract(file, data))
    except OSError as error:
        return [(Kind.NOTE, Note(not file.optional, f"cannot be read: {error.strerror}", try_again=True))]
    except Exception as error:  # One bad file never stops a build.
        problem = f"could not be parsed: {error!r}"
    return [(Kind.NOTE, Note(not file.optional, problem))]


def _extract(file: SourceFile, data: bytes) -> Iterator[tuple[Kind, object]]:
    if file.language == "api_def":
        yield from [(Kind.FACTS, read_api_def(data)), (Kind.NOTE, Note())]
        return
    if file.optional and not REGISTRATION.search(data):
        yield Kind.NOTE, Note(indexed=False)
        return
    distinct_lines = b" ".join(set(data.split(b"\n")))
    yield Kind.WORDS, b" ".join(sorted(set(words_of(distinct_lines))))
    if file.language == "python":
        module = extract_python(data)
        has_wrappers = any(definition.op for definition in module.definitions)
        yield from [(Kind.FACTS, module), (Kind.NOTE, Note(problem=module.problem, has_wrappers=has_wrappers))]
        return
    facts, directives = extract_cpp(data, file.path)
    note = Note(
        problem=facts.problem,
        includes=tuple(step.text for step in directives if step.kind == "include"),
        macro_digest=digest([tuple(step) for step in directives]),
        calls_macros=any(step.kind == "call" for step in directives),
    )
    yield from [(Kind.FACTS, facts), (Kind.DIRECTIVES, directives), (Kind.NOTE, note)]


class _Expansion:
    """A header is preprocessed once, on its own, and what it defines is reused for every includer."""

    def __init__(self, shelf: Path) -> None:
        self.shelf = Shelf(shelf)
        self.includes: Includes = self.shelf.get(Kind.INCLUDES, "")
        self.exported: dict[str, Macros] = {}

    def registrations(self, path: str) -> Registrations:
        try:
            for header in self.includes.deepest_first(path, done=self.exported):
                self.exported[header] = self._preprocessor(header).exported_macros()
            return self._preprocessor(path).registrations()
        except (LookupError, ValueError, RecursionError) as error:  # One bad file never stops a build.
            return Registrations(problem=f"has registrations that could not be read: {error!r}")

    def _preprocessor(self, path: str) -> Preprocessor:
        headers = self.includes.direct[path]
        directives = self.shelf.get(Kind.DIRECTIVES, path) or []
        return Preprocessor(path, directives, lambda name: self.exported[headers[name]] if name in headers else {})


_expansion = cache(_Expansion)


def expand_files(shelf: Path, stamps: list[tuple[str, str]]) -> list[Item]:
    return [item(Kind.REGISTRATIONS, path, stamp, _expansion(shelf).registrations(path)) for path, stamp in stamps]


def link_python_half(shelf_path: Path, half: Path, files: list[SourceFile], legacy_keras: bool) -> None:
    """`files` are the Python files, and the user's own C++ files."""
    gc.disable()  # Linking frees nothing until it ends, and then so does the worker.
    with closing(Shelf(shelf_path)) as shelf:
        facts = dict(shelf.each(Kind.FACTS, (file.path for file in files if file.language == "python")))
        own_files = [file.path for file in files if file.origin == "extra"]
        own_ops = {op.name for _, found in shelf.each(Kind.REGISTRATIONS, own_files) for op in found.ops}
        write_rows(half, link_python(facts, legacy_keras, set(own_files), own_ops))


def link_cpp_half(shelf_path: Path, half: Path, files: list[SourceFile]) -> None:
    """`files` are the C++ and api_def files, and the Python files that hold wrappers."""
    gc.disable()  # Linking frees nothing until it ends, and then so does the worker.
    with closing(Shelf(shelf_path)) as shelf:
        cpp, api_defs, wrappers = (
            dict(shelf.each(Kind.FACTS, (file.path for file in files if file.language == language)))
            for language in ("cpp", "api_def", "python")
        )
        answer = shelf.get(Kind.PROBE, "")
        tables = link_cpp(
            facts=cpp,
            registrations=dict(shelf.each(Kind.REGISTRATIONS, cpp)),
            includes=shelf.get(Kind.INCLUDES, ""),
            api_defs={op: doc for docs in api_defs.values() for op, doc in docs.items()},
            wrappers=wrappers,
            runtime=read_registries(answer) if answer else None,
            own_files={file.path for file in files if file.origin == "extra"},
        )
        write_rows(half, tables)
