"""The parts that an index is made of. Each is a SQLite file, which is either linked anew or comes off the shelf."""

from pathlib import Path

from tfindex.making.pipeline import slots, writing_jobs
from tfindex.making.pipeline.shelf import FILES, Shelf
from tfindex.making.pipeline.workers import Worker
from tfindex.making.store.assembly import Blank


class Part:
    def __init__(self, path: Path, shelf: Shelf, writer: Worker) -> None:
        self.path = path
        self.shelf = shelf
        self.writer = writer
        self.new_stamp: str | None = None  # Of all that it was linked from, if this build has linked it.

    def is_kept(self, stamp: str) -> bool:
        return self.shelf.stamp(FILES, self.path.name) == stamp

    def begin(self, blank: Blank) -> None:
        self.path.write_bytes(blank.data)

    async def keep_or_fetch(self) -> Path:
        if self.new_stamp is None:
            await self.writer.run(writing_jobs.unpack, self.path, self.shelf.path)
        else:
            await self.writer.run(writing_jobs.pack, self.path, self.shelf.path, self.new_stamp)
        return self.path


class Parts:
    def __init__(self, scratch: Path, shelf: Shelf, writer: Worker) -> None:
        self.scratch = scratch
        self.shelf = shelf
        self.writer = writer
        self.python = Part(scratch / "python", shelf, writer)  # TensorFlow's. This part grows into the index.
        self.history = Part(scratch / "history", shelf, writer)
        self.cpp = Part(scratch / "cpp", shelf, writer)
        self.python_ops = Part(scratch / "python ops", shelf, writer)  # What the op search found.
        self.own_python = Part(scratch / "own python", shelf, writer)  # It is never kept.

    async def blank(self) -> Blank:
        if (blank := self.shelf.find(slots.BLANK)) is None:
            blank = await self.writer.run(writing_jobs.make_blank, self.scratch / "blank")
            self.shelf.put([slots.BLANK.item("", "", blank)])
        return blank
