"""What a worker does to read files and to expand their macros. It puts the results on the shelf."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from tfindex.common.format import words_of
from tfindex.making.extract.cpp.facts import Registrations
from tfindex.making.extract.cpp.file import extract_cpp
from tfindex.making.extract.cpp.lite_patterns import read_tablegen
from tfindex.making.extract.cpp.preprocessor import Macros, Preprocessor
from tfindex.making.extract.facts import normalised
from tfindex.making.extract.mentions import read_mentions
from tfindex.making.extract.op_docs import read_api_def
from tfindex.making.extract.python.generated import HEAD_BYTES, is_generated
from tfindex.making.extract.python.module import extract_python
from tfindex.making.locate.files import SourceFile
from tfindex.making.pipeline import slots
from tfindex.making.pipeline.shelf import Item, Shelf, quick_digest
from tfindex.making.pipeline.slots import FileSummary

MAX_FILE_BYTES = 8 * 1024**2  # TensorFlow's largest has under 2 MB.


def stamp_of(file: SourceFile) -> str:
    return quick_digest([*file])


def may_be_generated(file: SourceFile) -> bool:
    """A quick look, before a Python file is parsed. What is wrong with one that cannot be read is said later."""
    with suppress(OSError):
        if os.path.isfile(file.full_path):
            with open(file.full_path, "rb") as content:
                return is_generated(normalised(content.read(3 * HEAD_BYTES)))
    return False


def read_files(shelf_path: Path, files: list[SourceFile]) -> None:
    items = [item for file in files for item in _read(file)]
    with closing(Shelf(shelf_path)) as shelf:
        shelf.put(items)


def _read(file: SourceFile) -> list[Item]:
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
        note = FileSummary(indexed=not file.optional, problem=f"cannot be read: {error.strerror}", try_again=True)
        return [slots.NOTE.item(file.path, "", note)]
    except Exception as error:  # One bad file never stops a build.
        problem = f"could not be parsed: {error!r}"
    return [slots.NOTE.item(file.path, stamp_of(file), FileSummary(indexed=not file.optional, problem=problem))]


def _extract(file: SourceFile, data: bytes) -> Iterator[Item]:
    path, stamp = file.path, stamp_of(file)
    if file.language == "api_def":
        yield slots.API_DEFS.item(path, stamp, read_api_def(data))
        yield slots.NOTE.item(path, stamp, FileSummary(has_facts=True))
        return
    if file.language == "mentions":
        yield slots.MENTIONS.item(path, stamp, read_mentions(path, data))
        yield slots.NOTE.item(path, stamp, FileSummary(has_facts=True))
        return
    if file.language == "tablegen":
        yield slots.TABLEGEN.item(path, stamp, read_tablegen(data))
        yield slots.NOTE.item(path, stamp, FileSummary(has_facts=True))
        return
    if not file.is_wanted(data):
        yield slots.NOTE.item(path, stamp, FileSummary(indexed=False))
        return
    yield slots.WORDS.item(path, stamp, b" ".join(sorted(set(words_of(b" ".join(set(data.split())))))))
    if file.language == "python":
        module = extract_python(data)
        yield slots.PYTHON.item(path, stamp, module)
        if wrappers := {definition.op: definition.doc or "" for definition in module.definitions if definition.op}:
            yield slots.WRAPPERS.item(path, stamp, wrappers)
        yield slots.NOTE.item(
            path, stamp, FileSummary(problem=module.problem, has_facts=True, has_wrappers=bool(wrappers))
        )
        return
    facts, body_steps, directives = extract_cpp(data, path)
    note = FileSummary(
        problem=facts.problem,
        has_facts=True,
        includes=tuple(directive.text for directive in directives if directive.kind == "include"),
        macro_digest=quick_digest([tuple(directive) for directive in directives]),
        calls_macros=any(directive.kind == "call" for directive in directives),
        symbols=len(facts.symbols),
        bindings=tuple(facts.bindings),
        interface=quick_digest(facts.interface()),
    )
    yield slots.CPP.item(path, stamp, facts)
    yield slots.BODY_STEPS.item(path, stamp, body_steps)
    yield slots.DIRECTIVES.item(path, stamp, directives)
    yield slots.NOTE.item(path, stamp, note)


class _MacroExpansionJob:
    """A header is preprocessed once, on its own, and what it defines is reused for every includer."""

    def __init__(self, shelf: Path) -> None:
        self.shelf = Shelf(shelf)
        self.includes = self.shelf.get(slots.INCLUDES)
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
        directives = self.shelf.find(slots.DIRECTIVES, path) or []
        return Preprocessor(path, directives, lambda name: self.exported[headers[name]] if name in headers else {})


_expansion = cache(_MacroExpansionJob)


def expand_files(shelf_path: Path, stamps: list[tuple[str, str]]) -> None:
    expansion = _expansion(shelf_path)
    expansion.shelf.put(
        [slots.REGISTRATIONS.item(path, stamp, expansion.registrations(path)) for path, stamp in stamps]
    )
