"""Has the workers read the files that have changed, and expand their macros."""

from collections.abc import Iterator
from functools import partial

from tfindex.making.link.cpp.includes import Includes
from tfindex.making.locate.files import SourceFile
from tfindex.making.pipeline import extracting, slots
from tfindex.making.pipeline.extracting import stamp_of
from tfindex.making.pipeline.shelf import Shelf, quick_digest
from tfindex.making.pipeline.slots import FileSummary
from tfindex.making.pipeline.workers import Worker, share_out
from tfindex.making.progress import Progress

MAX_BATCH_BYTES, MAX_BATCH_FILES = 400_000, 100  # About a tenth of a second's work.


class FileReadingStage:
    def __init__(self, shelf: Shelf, workers: list[Worker], progress: Progress) -> None:
        self.shelf = shelf
        self.workers = workers
        self.progress = progress
        self.notes: dict[SourceFile, FileSummary] = {}  # Of the files that are indexed.
        self.files_read = 0
        self._stamps = shelf.stamps(slots.NOTE)
        self._asked: set[str] = set()  # Read now, or found on the shelf.

    async def read(self, title: str, files: list[SourceFile]) -> None:
        """An optional header is read only if an optional file that is indexed includes it."""
        await self._read(title, [file for file in files if not file.is_optional_header])
        included = {name for file, note in self.notes.items() if file.optional for name in note.includes}
        included |= {f"third_party/xla/{name}" for name in included if name.startswith("xla/")}
        headers = [file._replace(optional=False) for file in files if file.is_optional_header and file.path in included]
        await self._read("Reading their headers", headers)

    async def _read(self, title: str, files: list[SourceFile]) -> None:
        if not (files := [file for file in files if file.path not in self._asked]):
            return
        changed = [file for file in files if self._stamps.get(file.path) != stamp_of(file)]
        self.shelf.discard(slots.OF_A_FILE, (file.path for file in changed if file.path in self._stamps))
        batches = list(_batches(changed))
        job = partial(extracting.read_files, self.shelf.path)
        await share_out(self.workers, job, batches, self.progress.step(title, len(batches)))
        self.files_read += len(changed)
        self._asked.update(file.path for file in files)
        notes = self.shelf.each(slots.NOTE, [file.path for file in files])
        self.notes |= {file: notes[file.path] for file in files if notes[file.path].indexed}

    def drop_stale_cache_entries(self) -> None:
        self.shelf.discard(slots.OF_A_FILE, self._stamps.keys() - self._asked)

    async def expand(self) -> None:
        """A file is expanded again when its directives change, or those of any header that it reaches."""
        cpp = {file.path: note for file, note in sorted(self.notes.items()) if file.language == "cpp"}
        of_all = quick_digest([(path, note.macro_digest) for path, note in cpp.items()])
        shelved = self.shelf.stamps(slots.REGISTRATIONS)
        is_whole = all(path in shelved for path, note in cpp.items() if note.calls_macros)
        if is_whole and self.shelf.stamp(slots.INCLUDES) == of_all:
            return
        includes, stamps = Includes({path: note.includes for path, note in cpp.items()}), dict[str, str]()
        self.shelf.put([slots.INCLUDES.item("", "", includes)])
        for path in includes.order:
            stamps[path] = quick_digest(
                [path, cpp[path].macro_digest, *map(stamps.get, includes.direct[path].values())]
            )
        stale = [(path, stamps[path]) for path in cpp if cpp[path].calls_macros and shelved.get(path) != stamps[path]]
        batches = [stale[start : start + MAX_BATCH_FILES] for start in range(0, len(stale), MAX_BATCH_FILES)]
        job = partial(extracting.expand_files, self.shelf.path)
        await share_out(self.workers, job, batches, self.progress.step("Expanding macros", len(batches)))
        self.shelf.put([slots.INCLUDES.item("", of_all, includes)])  # Only now is all that depends on it there.


def _batches(files: list[SourceFile]) -> Iterator[list[SourceFile]]:
    """The largest files come first, so that no worker is left with one of them while the others wait."""
    batch, size = list[SourceFile](), 0
    for file in sorted(files, key=lambda file: file.size < MAX_BATCH_BYTES):
        batch.append(file)
        size += file.size
        if size >= MAX_BATCH_BYTES or len(batch) == MAX_BATCH_FILES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
