"""The stages of one build: probe and read, expand, link, complete.

Linking Python is the longest single job. So what it needs is read first, and it runs while the other C++ is read.
"""

import gc
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, as_completed, wait
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar

import tfindex
from tfindex.common.errors import TfindexError
from tfindex.common.format import FIRST_CPP_ID, INSTALLATION_MARKER, stem_of
from tfindex.making.extract.runtime.registries import PROBE
from tfindex.making.link.bindings import name_bindings
from tfindex.making.link.cpp.includes import Includes
from tfindex.making.link.history import history_rows
from tfindex.making.link.python.ops.observed import observed_release
from tfindex.making.locate.child import Child, ChildError
from tfindex.making.locate.files import SourceFile
from tfindex.making.pipeline import halves, jobs, slots
from tfindex.making.pipeline.halves import Linking, PythonHalf
from tfindex.making.pipeline.inputs import Inputs
from tfindex.making.pipeline.jobs import stamp_of
from tfindex.making.pipeline.options import knows_registries_of, stored_registries
from tfindex.making.pipeline.shelf import Item, Shelf, digest
from tfindex.making.pipeline.slots import Note
from tfindex.making.pipeline.workers import default_jobs, worker_pool
from tfindex.making.progress import Progress
from tfindex.making.store import writer
from tfindex.making.store.rows import BlobRow, FileRow, FileWordsRow, MetaRow, Rows

BATCH = 48
PYTHON_HALF = "python"
PARTS = ("index", PYTHON_HALF, "cpp")  # The new index, and the halves that are merged into it.
Task = TypeVar("Task")


class Stages:
    def __init__(self, inputs: Inputs, shelf: Shelf, index: Path, scratch: Path, progress: Progress) -> None:
        self.inputs = inputs
        self.shelf = shelf
        self.index = index  # The one that is to be replaced.
        self.scratch = scratch
        self.progress = progress
        self.files_read = 0
        self._asked: set[SourceFile] = set()  # Read now, or found on the shelf.
        self.runtime_problem = inputs.installation.why_not_run if inputs.installation else "TensorFlow is not installed"

    def run(self, workers: int | None) -> Path:
        """Returns the finished index, still in the scratch folder."""
        probe = self._start_probe()
        try:
            with ExitStack() as working:
                pool = working.enter_context(worker_pool(workers or default_jobs()))
                empty = pool.submit(jobs.prepare, [self.scratch / name for name in PARTS])
                stamps = self.shelf.stamps(slots.NOTE)
                notes = self._notes(pool, "Reading files", self._needed_for_python(stamps), stamps)
                if probe:
                    self._await_probe(probe)
                lookups = empty.result()
                has_own_ops = any(file.origin == "extra" and note.calls_macros for file, note in notes.items())
                python_job = None if has_own_ops else self._start_python(pool, notes)
                notes = dict(sorted((notes | self._read_the_rest(pool, stamps, notes)).items()))
                self._expand(pool, notes)
                python_job = python_job or self._start_python(pool, notes)
                return self._link(pool, working.close, python_job, self._linking(notes), lookups)
        finally:
            if probe:
                probe.stop()

    def _start_probe(self) -> Child | None:
        if self.shelf.stamps(slots.PROBE).get("") == self.inputs.runtime_stamp:
            return None
        self.shelf.discard([slots.PROBE.name], [""])
        installation = self.inputs.installation
        return Child(installation.python, PROBE, self.scratch) if installation and installation.python else None

    def _await_probe(self, probe: Child) -> None:
        self.progress.step("Asking TensorFlow for its registries")
        try:
            answer = probe.answer()
        except ChildError as error:
            problem = f"importing TensorFlow failed: {error}"
            if (earlier := stored_registries(str(self.index), self.inputs.runtime_stamp)) is None:
                self._go_without_registries(problem)
                return
            self.progress.warn(
                f"This time, {problem}. It has not changed, so its ops and kernels are kept as they were."
            )
            answer = earlier
        self.shelf.put([slots.PROBE.item("", self.inputs.runtime_stamp, answer)])

    def _go_without_registries(self, problem: str) -> None:
        marker = next((file for file in self.inputs.files if file.path == INSTALLATION_MARKER), None)
        if marker and knows_registries_of(str(self.index), marker):  # An index of format 0001 has no answer to reuse.
            raise TfindexError(f"The index is left as it was, since {problem}. Mend that, then build again.")
        self.runtime_problem = problem

    def _shelve(self, pool: Executor, title: str, job: Callable[[list[Task]], list[Item]], tasks: list[Task]) -> None:
        advance = self.progress.step(title, len(tasks))
        batches = (tasks[start : start + BATCH] for start in range(0, len(tasks), BATCH))
        sizes = {pool.submit(job, batch): len(batch) for batch in batches}
        for future in as_completed(sizes):
            self.shelf.put(future.result())
            advance(sizes.pop(future))

    def _needed_for_python(self, stamps: dict[str, str]) -> list[SourceFile]:
        """All Python, the user's own files, and the C++ that may hand functions to Python."""

        def is_needed(file: SourceFile) -> bool:
            if file.language != "cpp" or file.origin == "extra":
                return file.language in ("python", "cpp")
            if stamps.get(file.path) == stamp_of(file):
                return bool(self.shelf.get(slots.NOTE, file.path).bindings)
            return jobs.may_bind(file)

        return [file for file in self.inputs.files if not file.is_optional_header and is_needed(file)]

    def _read_the_rest(
        self, pool: Executor, stamps: dict[str, str], first: dict[SourceFile, Note]
    ) -> dict[SourceFile, Note]:
        optional_headers = {file.path: file for file in self.inputs.files if file.is_optional_header}
        files = [file for file in self.inputs.files if not file.is_optional_header]
        notes = self._notes(pool, "Reading C++", [file for file in files if file not in self._asked], stamps)
        included = {name for file, note in (first | notes).items() if file.optional for name in note.includes}
        included |= {f"third_party/xla/{name}" for name in included if name.startswith("xla/")}
        if headers := [optional_headers[name]._replace(optional=False) for name in included & optional_headers.keys()]:
            late = self._notes(pool, "Reading their headers", headers, stamps)
            notes |= {file: note._replace(bindings=()) for file, note in late.items()}  # Python is linked without.
        self.shelf.discard(slots.OF_A_FILE, stamps.keys() - {file.path for file in self._asked})
        return notes

    def _notes(
        self, pool: Executor, title: str, files: list[SourceFile], stamps: dict[str, str]
    ) -> dict[SourceFile, Note]:
        changed = [file for file in files if stamps.get(file.path) != stamp_of(file)]
        self.shelf.discard(slots.OF_A_FILE, (file.path for file in changed if file.path in stamps))
        self._shelve(pool, title, jobs.read_files, changed)
        self.files_read += len(changed)
        self._asked.update(files)
        return {file: note for file in files if (note := self.shelf.get(slots.NOTE, file.path)).indexed}

    def _expand(self, pool: Executor, notes: dict[SourceFile, Note]) -> None:
        """A file is expanded again when its directives change, or those of any header that it reaches."""
        cpp = {file.path: note for file, note in notes.items() if file.language == "cpp"}
        includes = Includes({path: note.includes for path, note in cpp.items()})
        self.shelf.put([slots.INCLUDES.item("", "", includes)])
        stamps: dict[str, str] = {}
        for path in includes.order:
            stamps[path] = digest(path, cpp[path].macro_digest, [stamps[h] for h in includes.direct[path].values()])
        shelved = self.shelf.stamps(slots.REGISTRATIONS)
        stale = [(path, stamps[path]) for path in cpp if cpp[path].calls_macros and shelved.get(path) != stamps[path]]
        self._shelve(pool, "Expanding macros", partial(jobs.expand_files, self.shelf.path), stale)

    def _linking(self, notes: dict[SourceFile, Note]) -> Linking:
        # Python's ids and those of the bindings come first, so that no other C++ can change the Python half.
        numbered = sorted(notes, key=lambda file: (file.language != "python", file))
        notes = dict(sorted(notes.items(), key=lambda pair: (not pair[1].bindings, pair[0])))
        first_ids = accumulate((note.symbols for note in notes.values()), initial=FIRST_CPP_ID)
        binding = [
            (file.path, first, note.bindings)
            for (file, note), first in zip(notes.items(), first_ids, strict=False)
            if note.bindings
        ]
        return Linking(
            shelf=self.shelf.path,
            notes=notes,
            file_ids={file.path: number for number, file in enumerate(numbered, 1)},
            bound=name_bindings(binding, self.inputs.extension_modules),
            extension_modules=self.inputs.extension_modules,
            legacy_keras=self.inputs.legacy_keras,
            version=self.inputs.version,
        )

    def _start_python(self, pool: Executor, notes: dict[SourceFile, Note]) -> "Future[PythonHalf]":
        return pool.submit(halves.link_python_half, self._linking(notes), self.scratch / PYTHON_HALF)

    def _link(
        self,
        pool: Executor,
        end_workers: Callable[[], None],
        python_job: "Future[PythonHalf]",
        linking: Linking,
        lookups: writer.Lookups,
    ) -> Path:
        advance = self.progress.step("Linking", 3)
        index, python_half, cpp_half = (self.scratch / name for name in PARTS)
        cpp_job: Future[Any] = pool.submit(halves.link_cpp_half, linking, cpp_half)
        writer.write_rows(index, self._own_rows(linking))
        advance(1)
        wait([python_job, cpp_job], return_when=FIRST_COMPLETED)
        pool.submit(gc.collect)  # The idle worker gives its memory back while the other's still grows.
        stamp, searched = python_job.result()
        if cpp_job.done() and not cpp_job.exception():
            end_workers()  # They hold a gigabyte, to which merging would add.
        with ThreadPoolExecutor(1) as aside:  # zlib and SQLite both let go of the interpreter's lock.
            packing = aside.submit(halves.pack_python_half, python_half, stamp) if stamp else None
            writer.add_python_half(index, python_half, lookups)
            advance(1)
            kept = [*searched, *cpp_job.result()]
            writer.add_cpp_half(index, cpp_half, lookups)
        self.shelf.put([*kept, packing.result()] if packing else kept)
        return index

    def _own_rows(self, linking: Linking) -> Iterator[Rows]:
        notes = {file: note for file, note in sorted(linking.notes.items()) if file.language in ("python", "cpp")}
        registrations = self.shelf.each(slots.REGISTRATIONS, linking.registering())
        yield (
            FileRow(
                path=file.path,
                full_path=file.full_path,
                language=file.language,
                origin=file.origin,
                problem=note.problem or (registrations[file.path].problem if note.calls_macros else None),
                size=file.size,
                modified_ns=file.modified_ns,
                stem=stem_of(file.path),
                id=linking.file_ids[file.path],
            )
            for file, note in notes.items()
        )
        yield (
            FileWordsRow(file.path, self.shelf.get(slots.WORDS, file.path)) for file, n in notes.items() if n.has_facts
        )
        if answer := self.shelf.find(slots.PROBE):
            yield [BlobRow(f"probe {self.inputs.runtime_stamp}", zlib.compress(answer, 1))]
        yield from history_rows()
        yield (MetaRow(key, value) for key, value in self._meta(any(note.try_again for note in notes.values())).items())

    def _meta(self, had_unreadable_files: bool) -> dict[str, str | None]:
        inputs = self.inputs
        installation, tree = inputs.installation, inputs.tree
        is_incomplete = had_unreadable_files or (installation and installation.python and self.runtime_problem)
        return {
            "tfindex_version": tfindex.__version__,
            "tensorflow_version": installation.version if installation else None,
            "keras_version": installation.keras_version if installation else None,
            "source_version": tree.version if tree else None,
            "built_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "python": installation.python if installation else None,
            "source": str(tree.package) if tree else None,
            "_runtime_problem": self.runtime_problem,
            "_legacy_keras": "1" if inputs.legacy_keras else None,
            "_observed_on": observed_release(),
            "_options": inputs.options.to_json(),
            "_inputs": None if is_incomplete else inputs.stamp,  # So that the next build tries again.
        }
