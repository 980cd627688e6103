"""The stages of one build: probe and read, expand, link, put together.

The index is made of parts. Each is linked in a worker as soon as what it needs is there, or else comes off the shelf.
One more worker puts them together meanwhile, always in the same order.
"""

import asyncio
from concurrent.futures.process import BrokenProcessPool
from datetime import UTC, datetime
from pathlib import Path

import tfindex
from tfindex.common.errors import TfindexError
from tfindex.making.link.python.ops.observed import observed_release
from tfindex.making.link.python.program import module_name
from tfindex.making.locate.files import SourceFile
from tfindex.making.pipeline import cpp_jobs, slots, writing_jobs
from tfindex.making.pipeline.inputs import Inputs
from tfindex.making.pipeline.numbering import Numbering, is_own_python
from tfindex.making.pipeline.probing import Probe
from tfindex.making.pipeline.python_jobs import PythonTask
from tfindex.making.pipeline.python_linking import PythonLinking
from tfindex.making.pipeline.reading import Reading
from tfindex.making.pipeline.shelf import FILES, Shelf, digest
from tfindex.making.pipeline.workers import Worker, default_jobs
from tfindex.making.progress import Progress
from tfindex.making.store import assembly
from tfindex.making.store.assembly import Blank

PARTS = ("python", "history", "cpp", "python ops", "own python")  # The first grows into the index.


class Stages:
    def __init__(
        self, inputs: Inputs, shelf: Shelf, probe: Probe, scratch: Path, jobs: int | None, progress: Progress
    ) -> None:
        self.inputs = inputs
        self.shelf = shelf
        self.probe = probe
        self.scratch = scratch
        self.progress = progress
        self.python_part, self.history_part, self.cpp_part, self.ops_part, self.own_part = (
            scratch / name for name in PARTS
        )
        self.workers = [Worker() for _ in range(jobs or default_jobs())]
        self.writer = Worker() if len(self.workers) > 1 else self.workers[0]
        self.reading = Reading(shelf, self.workers, progress)
        self._new: dict[Path, str] = {}  # The parts that were linked, each with the stamp to keep it under.
        self._python_is_written = asyncio.Event()

    def run(self) -> Path:
        """Returns the finished index, still in the scratch folder."""
        try:
            asyncio.run(self._build())
        except ExceptionGroup as errors:
            raise _first_of(errors) from None
        finally:
            for worker in (*self.workers, self.writer):
                worker.end()
        return self.python_part

    async def _build(self) -> None:
        self.workers[0].start()
        self.writer.start()
        async with asyncio.TaskGroup() as group:
            group.create_task(self.probe.watch(self.progress))
            self._blank = group.create_task(self._make_blank())
            self._history = group.create_task(self._make_history())
            # Linking Python needs the bindings. A wheel's headers have none, so they are read meanwhile.
            await self.reading.read("Reading files", [file for file in self.inputs.files if not _is_wheel_header(file)])
            first_numbering = Numbering(self.reading.notes, self.inputs.extension_modules)
            self._python = group.create_task(self._link_python(first_numbering))
            self._numbering = group.create_task(self._read_the_rest())
            self._cpp = group.create_task(self._link_cpp())
            self._own_python = group.create_task(self._link_own_python())
            await self._put_together()

    async def _make_blank(self) -> Blank:
        if (blank := self.shelf.find(slots.BLANK)) is None:
            blank = await self.writer.run(writing_jobs.make_blank, self.scratch / "blank")
            self.shelf.put([slots.BLANK.item("", "", blank)])
        return blank

    async def _make_history(self) -> None:
        """It depends on tfindex alone."""
        if self.shelf.stamp(FILES, self.history_part.name) is None:
            await self._begin(self.history_part)
            await self.writer.run(writing_jobs.write_history, self.history_part)
            self._new[self.history_part] = ""
            await self.writer.renew()

    async def _read_the_rest(self) -> Numbering:
        await self.reading.read("Reading C++", [file for file in self.inputs.files if _is_wheel_header(file)])
        self.reading.forget_the_rest()
        await self.reading.expand()
        return Numbering(self.reading.notes, self.inputs.extension_modules)

    async def _link_python(self, numbering: Numbering) -> None:
        task = self._python_task(numbering)
        files = [file for file in numbering.notes if file.language == "python" and not is_own_python(file)]
        basis = digest(files, task.paths, task.legacy_keras, task.version, task.bound, task.extension_modules)

        def when_written() -> None:
            self._new[self.python_part] = self._new[self.ops_part] = self._stamp(basis)
            self._python_is_written.set()

        if self._is_kept(basis, self.python_part, self.ops_part) and self.shelf.stamp(slots.BENEATH) == self._stamp(
            basis
        ):
            self._python_is_written.set()
            return
        async with self.workers[0].reserved():
            await self._begin(self.python_part, self.ops_part)
            linking = PythonLinking(task, self.workers)
            beneath = await linking.run(self.python_part, self.ops_part, self.probe.ended, when_written)
            self.shelf.put([beneath._replace(stamp=self._stamp(basis))])

    def _python_task(self, numbering: Numbering) -> PythonTask:
        own_modules = {module_name(file.path) for file in numbering.notes if is_own_python(file)}
        return PythonTask(
            shelf=self.shelf.path,
            paths=[file.path for file in numbering.with_facts("python") if not is_own_python(file)],
            legacy_keras=self.inputs.legacy_keras,
            version=self.inputs.version,
            file_ids=numbering.file_ids,
            bound=numbering.bound,
            extension_modules=[module for module in self.inputs.extension_modules if module not in own_modules],
        )

    async def _link_own_python(self) -> list[Path]:
        """Returns its part, if there is one."""
        numbering = await self._numbering
        task = self._python_task(numbering)._replace(
            own_paths=tuple(file.path for file in numbering.with_facts("python") if is_own_python(file)),
            own_registering=tuple(file.path for file in numbering.registering() if file.origin == "extra"),
        )
        if not task.own_paths:
            return []
        await self._python
        async with self.workers[0].reserved():
            await self._begin(self.own_part)
            await PythonLinking(task, self.workers).run(self.own_part, self.own_part, self.probe.ended, lambda: None)
        return [self.own_part]

    async def _link_cpp(self) -> None:
        worker = self.workers[1 % len(self.workers)]
        async with worker.reserved():  # At once, so that it does not join the op search before this is done.
            numbering, version = await self._numbering, self.inputs.version
            read = [file for file, note in numbering.notes.items() if file.language != "python" or note.has_wrappers]
            ids = [numbering.file_ids[file.path] for file in read]
            basis = digest(read, ids, numbering.bound, version)
            if self._is_kept(basis, self.cpp_part):
                return
            await self._begin(self.cpp_part)
            await worker.run(cpp_jobs.write_code, self.cpp_part, self.shelf.path, numbering, version)
            await self.probe.ended.wait()
            await worker.run(cpp_jobs.write_ops, self.cpp_part, self.shelf.path)
            self._new[self.cpp_part] = self._stamp(basis)

    async def _put_together(self) -> None:
        index, lookups, write = self.python_part, (await self._blank).lookups, self.writer.run
        numbering = await self._numbering
        if not self.probe.ended.is_set():
            self.progress.step("Asking TensorFlow for its registries")
            await self.probe.ended.wait()
        advance = self.progress.step("Linking", 4)
        await self._python_is_written.wait()
        if index in self._new:
            await self._history
            await self._keep_or_fetch(self.history_part)
            await write(assembly.complete_python, index, self.history_part, lookups)
        await self._keep_or_fetch(index)
        await write(writing_jobs.add_files, index, self.shelf.path, numbering, self.inputs.runtime_stamp)
        advance(1)
        await self._cpp
        await self._keep_or_fetch(self.cpp_part)
        await write(assembly.add_cpp, index, self.cpp_part, lookups)
        advance(1)
        await self._python
        await self._keep_or_fetch(self.ops_part)
        advance(1)
        await write(assembly.complete, index, [self.ops_part, *await self._own_python], lookups, self._meta())

    async def _begin(self, *parts: Path) -> None:
        for part in parts:
            part.write_bytes((await self._blank).data)

    def _stamp(self, basis: str) -> str:
        """Of a part that is linked from this, and from the probe's answer."""
        return digest(basis, self.probe.answered())

    def _is_kept(self, basis: str, *parts: Path) -> bool:
        stamps = {self.shelf.stamp(FILES, part.name) for part in parts}
        return self.probe.ended.is_set() and stamps == {self._stamp(basis)}

    async def _keep_or_fetch(self, part: Path) -> None:
        if part in self._new:
            await self.writer.run(writing_jobs.pack, part, self.shelf.path, self._new[part])
        else:
            await self.writer.run(writing_jobs.unpack, part, self.shelf.path)

    def _meta(self) -> dict[str, str | None]:
        inputs = self.inputs
        installation, tree = inputs.installation, inputs.tree
        had_unreadable_files = any(note.try_again for note in self.reading.notes.values())
        is_incomplete = had_unreadable_files or (installation and installation.python and self.probe.problem)
        return {
            "tfindex_version": tfindex.__version__,
            "tensorflow_version": installation.version if installation else None,
            "keras_version": installation.keras_version if installation else None,
            "source_version": tree.version if tree else None,
            "built_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "python": installation.python if installation else None,
            "source": str(tree.package) if tree else None,
            "_runtime_problem": self.probe.problem,
            "_probe": self.probe.answered(),
            "_legacy_keras": "1" if inputs.legacy_keras else None,
            "_observed_on": observed_release(),
            "_options": inputs.options.to_json(),
            "_inputs": None if is_incomplete else inputs.stamp,  # So that the next build tries again.
        }


def _is_wheel_header(file: SourceFile) -> bool:
    return file.origin == "wheel" and file.language == "cpp"


def _first_of(error: Exception) -> Exception:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, BrokenProcessPool):
        return TfindexError(
            "A worker process died, perhaps for lack of memory. The index is as it was. "
            "Build again, with --jobs 1 if memory is short."
        )
    return error
