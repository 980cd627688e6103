"""What a worker does to put the parts together. Each part is a SQLite file with the tables of an index."""

import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from tfindex.common.format import stem_of
from tfindex.common.rows import BlobRow, FileRow, FileWordsRow
from tfindex.making.link.history import history_rows
from tfindex.making.pipeline import slots
from tfindex.making.pipeline.numbering import Numbering
from tfindex.making.pipeline.shelf import Shelf
from tfindex.making.store import assembly
from tfindex.making.store.assembly import EmptyIndex
from tfindex.making.store.batches import Rows
from tfindex.making.store.writer import write_rows


def make_blank(path: Path) -> EmptyIndex:
    from tfindex.making.store.create import create_empty_index  # Only one worker needs SQLAlchemy.

    create_empty_index(path)
    return assembly.blank_of(path)


def write_history(part: Path) -> None:
    write_rows(part, history_rows())


def pack(part: Path, shelf_path: Path, stamp: str) -> None:
    with closing(Shelf(shelf_path)) as shelf:
        shelf.put_file(part, stamp)


def unpack(part: Path, shelf_path: Path) -> None:
    with closing(Shelf(shelf_path)) as shelf:
        shelf.restore(part)


def add_files(index: Path, shelf_path: Path, numbering: Numbering, runtime_stamp: str) -> None:
    with closing(Shelf(shelf_path)) as shelf:
        write_rows(index, _file_rows(shelf, numbering))
        if answer := shelf.find(slots.PROBE):
            write_rows(index, [[BlobRow(f"probe {runtime_stamp}", zlib.compress(answer, 1))]])


def _file_rows(shelf: Shelf, numbering: Numbering) -> Iterator[Rows]:
    notes = {file: note for file, note in sorted(numbering.notes.items()) if file.language in ("python", "cpp")}
    yield (
        FileRow(
            path=file.path,
            full_path=file.full_path,
            language=file.language,
            origin=file.origin,
            problem=note.problem or (shelf.get(slots.REGISTRATIONS, file.path).problem if note.calls_macros else None),
            size=file.size,
            modified_ns=file.modified_ns,
            stem=stem_of(file.path),
            id=numbering.file_ids[file.path],
        )
        for file, note in notes.items()
    )
    yield (FileWordsRow(file.path, shelf.get(slots.WORDS, file.path)) for file, note in notes.items() if note.has_facts)
