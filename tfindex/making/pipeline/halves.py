"""Links each half of the index in a worker, and takes from the shelf what cannot have changed."""

import gc
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from tfindex.making.extract.cpp.facts import Step
from tfindex.making.extract.runtime.registries import read_docstrings, read_registries
from tfindex.making.link.bindings import Bound
from tfindex.making.link.cpp.half import CppInputs, link_cpp
from tfindex.making.link.cpp.references import FileLinks
from tfindex.making.link.python.half import PythonInputs, link_python
from tfindex.making.link.python.ops.basis import Basis
from tfindex.making.link.python.ops.search import Found
from tfindex.making.locate.files import SourceFile
from tfindex.making.pipeline import slots
from tfindex.making.pipeline.jobs import stamp_of
from tfindex.making.pipeline.shelf import Item, Shelf, digest
from tfindex.making.pipeline.slots import Note
from tfindex.making.store.writer import write_rows


class Linking(NamedTuple):
    """What both halves are told."""

    shelf: Path
    notes: dict[SourceFile, Note]
    file_ids: dict[str, int]
    bound: list[Bound]
    extension_modules: list[str]
    legacy_keras: bool
    version: str

    def paths(self, language: str) -> list[str]:
        return [file.path for file, note in self.notes.items() if file.language == language and note.has_facts]

    def own_files(self) -> set[str]:
        return {file.path for file in self.notes if file.origin == "extra"}

    def registering(self) -> list[str]:
        return [file.path for file, note in self.notes.items() if note.calls_macros]


class PythonHalf(NamedTuple):
    stamp: str | None  # To keep it under. None if it came off the shelf.
    searched: list[Item]  # The op search, if it was made anew.


@contextmanager
def _collecting_nothing() -> Iterator[None]:
    """Linking frees nothing until it ends, so looking for garbage meanwhile is lost time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


class _ShelvedSearch:
    """The op search over TensorFlow's own code, which an edit of the user's files does not repeat."""

    def __init__(self, shelf: Shelf, linking: Linking) -> None:
        self.shelf = shelf
        self.linking = linking
        self.new: list[Item] = []

    def found(self, basis: Basis, search: Callable[[], Found]) -> Found:
        linking = self.linking
        files = [file for file in linking.notes if file.language == "python" and file.path in basis.paths]
        stamp = digest(files, basis.patches, linking.legacy_keras, linking.bound, linking.extension_modules)
        if self.shelf.stamps(slots.OP_SEARCH).get("") == stamp:
            return self.shelf.get(slots.OP_SEARCH)
        found = search()
        self.new.append(slots.OP_SEARCH.item("", stamp, found))
        return found


def link_python_half(linking: Linking, half: Path) -> PythonHalf:
    with _collecting_nothing(), closing(Shelf(linking.shelf)) as shelf:
        own_files, paths = linking.own_files(), linking.paths("python")
        own = shelf.each(slots.REGISTRATIONS, own_files.intersection(linking.registering()))
        own_ops = {op.name for found in own.values() for op in found.ops}
        files = [file for file in linking.notes if file.language == "python"]
        docstrings = read_docstrings(answer) if (answer := shelf.find(slots.PROBE)) else {}
        stamp = digest(
            files,
            paths,
            linking.legacy_keras,
            linking.version,
            sorted(own_ops),
            linking.bound,
            linking.extension_modules,
            docstrings,
        )
        if shelf.stamps(slots.PYTHON_HALF).get("") == stamp:
            half.write_bytes(shelf.get(slots.PYTHON_HALF))
            return PythonHalf(stamp=None, searched=[])
        search = _ShelvedSearch(shelf, linking)
        given = PythonInputs(
            facts=shelf.each(slots.PYTHON, paths),
            legacy_keras=linking.legacy_keras,
            version=linking.version,
            own_files=own_files,
            own_ops=own_ops,
            file_ids=linking.file_ids,
            bound=linking.bound,
            extension_modules=linking.extension_modules,
            docstrings=docstrings,
            kept_search=search.found,
        )
        write_rows(half, link_python(given))
    return PythonHalf(stamp, search.new)


def pack_python_half(half: Path, stamp: str) -> Item:
    return slots.PYTHON_HALF.item("", stamp, half.read_bytes())


class _ShelvedBodies:
    def __init__(self, shelf: Shelf, linking: Linking) -> None:
        self.shelf = shelf
        self.new: list[Item] = []
        notes = {file: note for file, note in linking.notes.items() if file.language == "cpp"}
        program = digest([(file.path, note.interface, note.includes) for file, note in notes.items()])
        self._stamps = {file.path: digest(program, stamp_of(file), linking.file_ids[file.path]) for file in notes}
        self._shelved = shelf.stamps(slots.LINKS)

    def steps(self, path: str) -> list[Step]:
        return self.shelf.get(slots.BODY_STEPS, path)

    def linked_before(self, path: str) -> FileLinks | None:
        return self.shelf.get(slots.LINKS, path) if self._shelved.get(path) == self._stamps[path] else None

    def keep(self, path: str, links: FileLinks) -> None:
        self.new.append(slots.LINKS.item(path, self._stamps[path], links))


def link_cpp_half(linking: Linking, half: Path) -> list[Item]:
    """Returns what is to be kept."""
    with _collecting_nothing(), closing(Shelf(linking.shelf)) as shelf:
        answer, bodies = shelf.find(slots.PROBE), _ShelvedBodies(shelf, linking)
        wrapping = (file.path for file, note in linking.notes.items() if note.has_wrappers)
        given = CppInputs(
            facts=shelf.each(slots.CPP, linking.paths("cpp")),
            bodies=bodies,
            registrations=shelf.each(slots.REGISTRATIONS, linking.registering()),
            includes=shelf.get(slots.INCLUDES),
            api_defs=shelf.each(slots.API_DEFS, linking.paths("api_def")),
            mentions=shelf.each(slots.MENTIONS, linking.paths("mentions")),
            tablegen=shelf.each(slots.TABLEGEN, linking.paths("tablegen")),
            wrappers=shelf.each(slots.WRAPPERS, wrapping),
            runtime=read_registries(answer) if answer else None,
            own_files=linking.own_files(),
            has_sources=any(file.origin == "source" for file in linking.notes),
            version=linking.version,
            file_ids=linking.file_ids,
            bound=linking.bound,
        )
        write_rows(half, link_cpp(given))
    return bodies.new
