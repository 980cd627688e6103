"""The stages of one build, in order: probe and read, expand, link, complete."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, as_completed
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

import tfindex
from tfindex.build import jobs
from tfindex.build.inputs import Inputs
from tfindex.build.jobs import Note, stamp_of
from tfindex.build.shelf import Item, Kind, Shelf, digest, item
from tfindex.build.workers import default_jobs, worker_pool
from tfindex.extract.runtime.registries import Probe, ProbeError
from tfindex.link.cpp.includes import Includes
from tfindex.locate.files import SourceFile
from tfindex.progress import Progress
from tfindex.store import writer
from tfindex.store.rows import FileRow, FileWordsRow, MetaRow, Rows

BATCH = 48
PARTS = ("index", "python", "cpp")  # The new index, and the halves that are merged into it.
FILE_KINDS = (Kind.NOTE, Kind.FACTS, Kind.DIRECTIVES, Kind.WORDS, Kind.REGISTRATIONS)
Task = TypeVar("Task")


class Stages:
    def __init__(self, inputs: Inputs, shelf: Shelf, scratch: Path, progress: Progress) -> None:
        self.inputs = inputs
        self.shelf = shelf
        self.scratch = scratch
        self.progress = progress
        self.files_read = 0
        self.runtime_problem: str | None = None if inputs.installation else "TensorFlow is not installed"

    def run(self, workers: int | None) -> Path:
        """Returns the finished index, still in the scratch folder."""
        probe = self._start_probe()
        try:
            with worker_pool(workers or default_jobs()) as pool:
                empty = pool.submit(jobs.prepare, [self.scratch / name for name in PARTS])
                notes = self._read(pool)
                self._expand(pool, notes)
                if probe:
                    self._await_probe(probe)
                return self._link(pool, notes, empty.result())
        finally:
            if probe:
                probe.stop()

    def _start_probe(self) -> Probe | None:
        if self.shelf.stamps(Kind.PROBE).get("") == self.inputs.runtime_stamp():
            return None
        self.shelf.discard([Kind.PROBE], [""])
        installation = self.inputs.installation
        return Probe(installation.python, self.scratch, "registries") if installation else None

    def _await_probe(self, probe: Probe) -> None:
        self.progress.step("Asking TensorFlow for its registries")
        try:
            self.shelf.put([item(Kind.PROBE, "", self.inputs.runtime_stamp(), probe.answer())])
        except ProbeError as error:
            self.runtime_problem = f"importing TensorFlow failed: {error}"

    def _shelve(self, pool: Executor, title: str, job: Callable[[list[Task]], list[Item]], tasks: list[Task]) -> None:
        advance = self.progress.step(title, len(tasks))
        batches = (tasks[start : start + BATCH] for start in range(0, len(tasks), BATCH))
        sizes = {pool.submit(job, batch): len(batch) for batch in batches}
        for future in as_completed(sizes):
            self.shelf.put(future.result())
            advance(sizes.pop(future))

    def _read(self, pool: Executor) -> dict[SourceFile, Note]:
        stamps = self.shelf.stamps(Kind.NOTE)
        optional_headers = {file.path: file for file in self.inputs.files if file.optional and file.path.endswith(".h")}
        files = [file for file in self.inputs.files if file.path not in optional_headers]
        notes = self._notes(pool, "Reading files", files, stamps)
        included = {name for file, note in notes.items() if file.optional for name in note.includes}
        if headers := [optional_headers[name]._replace(optional=False) for name in included & optional_headers.keys()]:
            notes |= self._notes(pool, "Reading their headers", headers, stamps)
        self.shelf.discard(FILE_KINDS, stamps.keys() - {file.path for file in [*files, *headers]})
        return dict(sorted(notes.items()))

    def _notes(
        self, pool: Executor, title: str, files: list[SourceFile], stamps: dict[str, str]
    ) -> dict[SourceFile, Note]:
        changed = [file for file in files if stamps.get(file.path) != stamp_of(file)]
        self.shelf.discard(FILE_KINDS, (file.path for file in changed if file.path in stamps))
        self._shelve(pool, title, jobs.read_files, changed)
        self.files_read += len(changed)
        return {file: note for file in files if (note := self.shelf.get(Kind.NOTE, file.path)).indexed}

    def _expand(self, pool: Executor, notes: dict[SourceFile, Note]) -> None:
        """A file is expanded again when its directives change, or those of any header that it reaches."""
        cpp = {file.path: note for file, note in notes.items() if file.language == "cpp"}
        includes = Includes({path: note.includes for path, note in cpp.items()})
        self.shelf.put([item(Kind.INCLUDES, "", "", includes)])
        stamps: dict[str, str] = {}
        for path in includes.order:
            stamps[path] = digest(path, cpp[path].macro_digest, [stamps[h] for h in includes.direct[path].values()])
        shelved = self.shelf.stamps(Kind.REGISTRATIONS)
        stale = [(path, stamps[path]) for path in cpp if cpp[path].calls_macros and shelved.get(path) != stamps[path]]
        self._shelve(pool, "Expanding macros", partial(jobs.expand_files, self.shelf.path), stale)

    def _link(self, pool: Executor, notes: dict[SourceFile, Note], lookups: writer.Lookups) -> Path:
        advance = self.progress.step("Linking", 3)
        index, python_half, cpp_half = (self.scratch / name for name in PARTS)
        python = [file for file in notes if file.language == "python" or file.origin == "extra"]
        cpp = [file for file, note in notes.items() if file.language != "python" or note.has_wrappers]
        python_job = pool.submit(jobs.link_python_half, self.shelf.path, python_half, python, self.inputs.legacy_keras)
        cpp_job = pool.submit(jobs.link_cpp_half, self.shelf.path, cpp_half, cpp)
        writer.write_rows(index, self._own_rows({f: note for f, note in notes.items() if f.language != "api_def"}))
        advance(1)
        python_job.result()
        writer.add_python_half(index, python_half, lookups)
        advance(1)
        cpp_job.result()
        writer.add_cpp_half(index, cpp_half, lookups)
        return index

    def _own_rows(self, notes: dict[SourceFile, Note]) -> Iterator[Rows]:
        paths = [file.path for file in notes]
        problems = {path: found.problem for path, found in self.shelf.each(Kind.REGISTRATIONS, paths)}
        yield (
            FileRow(
                *file[:4],
                note.problem or problems.get(file.path),
                file.size,
                file.modified_ns,
                file.path.rpartition("/")[2].partition(".")[0].lower(),
            )
            for file, note in notes.items()
        )
        yield (FileWordsRow(path, words) for path, words in self.shelf.each(Kind.WORDS, paths))
        yield (MetaRow(key, value) for key, value in self._meta(any(note.try_again for note in notes.values())).items())

    def _meta(self, had_unreadable_files: bool) -> dict[str, str | None]:
        inputs = self.inputs
        installation, tree = inputs.installation, inputs.tree
        is_incomplete = had_unreadable_files or (installation and self.runtime_problem)
        return {
            "tfindex_version": tfindex.__version__,
            "tensorflow_version": installation.version if installation else None,
            "keras_version": installation.keras_version if installation else None,
            "source_version": tree.version if tree else None,
            "built_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "python": installation.python if installation else None,
            "source": str(tree.package) if tree else None,
            "_runtime_problem": self.runtime_problem,
            "_options": inputs.options.to_json(),
            "_inputs": None if is_incomplete else inputs.stamp(),  # So that the next build tries again.
        }
