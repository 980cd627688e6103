"""The parts that an index is made of. Each is a SQLite file, which is either linked anew or comes off the shelf."""

from pathlib import Path

from tfindex.making.pipeline import slots, writing_jobs
from tfindex.making.pipeline.shelf import FILES, Shelf
from tfindex.making.pipeline.workers import Worker
from tfindex.making.store.assembly import EmptyIndex


class PartialIndex:
    def __init__(self, path: Path, shelf: Shelf, writer: Worker) -> None:
        self.path = path
        self.shelf = shelf
        self.writer = writer
        self.new_stamp = ""  # Of all that it was linked from. Empty unless this build has linked it.

    def kept_stamp(self) -> str:
        """Empty if the shelf does not have it."""
        return self.shelf.stamp(FILES, self.path.name) or ""

    def begin(self, blank: EmptyIndex) -> None:
        self.path.write_bytes(blank.data)

    async def shelved_or_fetched(self) -> Path:
        """A new part is put on the shelf. Any other is taken from there."""
        if self.new_stamp:
            await self.writer.run(writing_jobs.pack, self.path, self.shelf.path, self.new_stamp)
        else:
            await self.writer.run(writing_jobs.unpack, self.path, self.shelf.path)
        return self.path


class Parts:
    def __init__(self, scratch: Path, shelf: Shelf, writer: Worker) -> None:
        self.scratch = scratch
        self.shelf = shelf
        self.writer = writer
        self.python = PartialIndex(scratch / "python", shelf, writer)  # TensorFlow's. This part grows into the index.
        self.history = PartialIndex(scratch / "history", shelf, writer)
        self.cpp = PartialIndex(scratch / "cpp", shelf, writer)
        self.cpp_ops = PartialIndex(scratch / "cpp ops", shelf, writer)  # Ops, kernels and checks.
        self.python_ops = PartialIndex(scratch / "python ops", shelf, writer)  # What the op search found.
        self.own_python = PartialIndex(scratch / "own python", shelf, writer)  # It is never kept.

    async def blank(self) -> EmptyIndex:
        if (blank := self.shelf.find(slots.BLANK)) is None:
            blank = await self.writer.run(writing_jobs.make_blank, self.scratch / "blank")
            self.shelf.put([slots.BLANK.item("", "", blank)])
        return blank
