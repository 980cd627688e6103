"""What a worker does to link C++. It takes from the shelf the references that cannot have changed."""

from contextlib import closing
from pathlib import Path

from tfindex.making.extract.cpp.facts import CppStep
from tfindex.making.extract.runtime.registries import read_registries
from tfindex.making.link.cpp.linker import CppInputs, CppLinker
from tfindex.making.link.cpp.references import FileLinks
from tfindex.making.pipeline import slots
from tfindex.making.pipeline.extracting import stamp_of
from tfindex.making.pipeline.numbering import Numbering
from tfindex.making.pipeline.shelf import Item, Shelf, quick_digest
from tfindex.making.pipeline.workers import gc_disabled
from tfindex.making.store.writer import write_rows

LINKS_IN_A_BATCH = 500


class _ShelvedBodies:
    def __init__(self, shelf: Shelf, numbering: Numbering) -> None:
        self.shelf = shelf
        self.new: list[Item] = []
        notes = {file: note for file, note in numbering.notes.items() if file.language == "cpp"}
        program = quick_digest([(file.path, note.interface, note.includes) for file, note in notes.items()])
        self._stamps = {file.path: f"{program} {stamp_of(file)} {numbering.file_ids[file.path]}" for file in notes}
        self._shelved = shelf.stamps(slots.LINKS)

    def steps(self, path: str) -> list[CppStep]:
        return self.shelf.get(slots.BODY_STEPS, path)

    def linked_before(self, path: str) -> FileLinks | None:
        return self.shelf.get(slots.LINKS, path) if self._shelved.get(path) == self._stamps[path] else None

    def keep(self, path: str, links: FileLinks) -> None:
        self.new.append(slots.LINKS.item(path, self._stamps[path], links))
        if len(self.new) == LINKS_IN_A_BATCH:
            self.shelf.put(self.new)
            self.new.clear()


class _CppWorkerState:
    link: CppLinker


@gc_disabled()
def write_code(part: Path, shelf_path: Path, numbering: Numbering, version: str) -> None:
    def paths(language: str) -> list[str]:
        return [file.path for file in numbering.with_facts(language)]

    with closing(Shelf(shelf_path)) as shelf:
        bodies = _ShelvedBodies(shelf, numbering)
        given = CppInputs(
            facts=shelf.each(slots.CPP, paths("cpp")),
            registrations=shelf.each(slots.REGISTRATIONS, (file.path for file in numbering.registering())),
            includes=shelf.get(slots.INCLUDES),
            api_defs=shelf.each(slots.API_DEFS, paths("api_def")),
            mentions=shelf.each(slots.MENTIONS, paths("mentions")),
            tablegen=shelf.each(slots.TABLEGEN, paths("tablegen")),
            wrappers=shelf.each(slots.WRAPPERS, (file.path for file, n in numbering.notes.items() if n.has_wrappers)),
            own_files={file.path for file in numbering.notes if file.origin == "extra"},
            has_sources=any(file.origin == "source" for file in numbering.notes),
            version=version,
            file_ids=numbering.file_ids,
            bound=numbering.bound,
        )
        _CppWorkerState.link = CppLinker(given)
        write_rows(part, _CppWorkerState.link.code_rows(bodies))
        shelf.put(bodies.new)


@gc_disabled()
def write_ops(part: Path, shelf_path: Path) -> None:
    with closing(Shelf(shelf_path)) as shelf:
        answer = shelf.find(slots.PROBE)
    write_rows(part, _CppWorkerState.link.op_rows(read_registries(answer) if answer else None))
