"""The stages of one build: probe and read, expand, link, put together.

The index is made of parts. Each is linked in a worker as soon as what it needs is there, or else comes off the shelf.
One more worker puts them together meanwhile, always in the same order.
"""

import asyncio
from datetime import UTC, datetime
from pathlib import Path

import tfindex
from tfindex.making.link.python.ops.observed import observed_release
from tfindex.making.link.python.program import module_name
from tfindex.making.locate.files import SourceFile
from tfindex.making.pipeline import cpp_jobs, slots, writing_jobs
from tfindex.making.pipeline.extracting import may_be_generated
from tfindex.making.pipeline.inputs import Inputs
from tfindex.making.pipeline.numbering import Numbering, is_own_python
from tfindex.making.pipeline.parts import PartialIndex, Parts
from tfindex.making.pipeline.probing import Probe
from tfindex.making.pipeline.python_jobs import PythonTask
from tfindex.making.pipeline.python_linking import PythonLinking
from tfindex.making.pipeline.reading import FileReadingStage
from tfindex.making.pipeline.shelf import Shelf, digest
from tfindex.making.pipeline.workers import Worker, default_jobs
from tfindex.making.progress import Progress
from tfindex.making.store import assembly
from tfindex.making.store.assembly import EmptyIndex


class Stages:
    # What goes on at the same time. Each waits for the others that it needs.
    _blank: asyncio.Task[EmptyIndex]
    _history: asyncio.Task[None]
    _python: asyncio.Task[None]
    _cpp_reading: asyncio.Task[Numbering]
    _all_reading: asyncio.Task[Numbering]
    _cpp: asyncio.Task[None]
    _own_python: asyncio.Task[list[Path]]

    def __init__(
        self, inputs: Inputs, shelf: Shelf, probe: Probe, scratch: Path, jobs: int | None, progress: Progress
    ) -> None:
        self.inputs = inputs
        self.shelf = shelf
        self.probe = probe
        self.progress = progress
        self.workers = [Worker() for _ in range(jobs or default_jobs())]
        self.writer = Worker() if len(self.workers) > 1 else self.workers[0]
        self.reading = FileReadingStage(shelf, self.workers, progress)
        self.parts = Parts(scratch, shelf, self.writer)
        self._python_is_written, self._cpp_is_written = asyncio.Event(), asyncio.Event()  # The code, without the ops.

    def run(self) -> Path:
        """Returns the finished index, still in the scratch folder."""
        try:
            asyncio.run(self._build())
        except ExceptionGroup as errors:
            raise _first_of(errors) from None
        finally:
            for worker in (*self.workers, self.writer):
                worker.end()
        return self.parts.python.path

    async def _build(self) -> None:
        self.workers[0].start()
        self.writer.start()
        async with asyncio.TaskGroup() as group:
            group.create_task(self.probe.watch(self.progress))
            self._blank = group.create_task(self.parts.blank())
            self._history = group.create_task(self._make_history())
            # Linking Python needs the bindings. A wheel's headers have none, so they are read meanwhile.
            first = [file for file in self.inputs.files if not _is_wheel_header(file) and not is_own_python(file)]
            await self.reading.read("Reading files", first)
            self._python = group.create_task(self._link_python(self._number()))
            self._cpp_reading = group.create_task(self._read_cpp())
            self._all_reading = group.create_task(self._read_own_python())
            self._cpp = group.create_task(self._link_cpp())
            self._own_python = group.create_task(self._link_own_python())
            await self._put_together()

    async def _make_history(self) -> None:
        part = self.parts.history
        if not part.kept_stamp():
            async with self.writer.reserved():
                part.begin(await self._blank)
                await self.writer.run(writing_jobs.write_history, part.path)
            part.new_stamp = tfindex.__version__  # Nothing that is indexed goes into it.

    async def _read_cpp(self) -> Numbering:
        """With the user's generated wrappers, which hold the documentation of their ops."""
        files = [f for f in self.inputs.files if _is_wheel_header(f) or (is_own_python(f) and may_be_generated(f))]
        await self.reading.read("Reading C++", files)
        await self.reading.expand()
        return self._number()

    async def _read_own_python(self) -> Numbering:
        await self._cpp_reading
        await self.reading.read("Reading your Python", [file for file in self.inputs.files if is_own_python(file)])
        self.reading.drop_stale_cache_entries()
        return self._number()

    def _number(self) -> Numbering:
        """Of the files that are read so far. No later one changes the ids of TensorFlow's Python."""
        return Numbering(self.reading.notes, self.inputs.extension_modules)

    async def _link_python(self, numbering: Numbering) -> None:
        task = self._python_task(numbering)
        files = [file for file in numbering.notes if file.language == "python"]
        basis = digest(files, task.paths, task.legacy_keras, task.version, task.bound, task.extension_modules)
        code, ops = self.parts.python, self.parts.python_ops

        def when_written() -> None:
            code.new_stamp = ops.new_stamp = self._stamp(basis)
            self._python_is_written.set()

        if await self._are_kept(basis, code, ops) and self.shelf.stamp(slots.BENEATH) == self._stamp(basis):
            self._python_is_written.set()
            return
        async with self.workers[0].reserved():
            code.begin(await self._blank)
            ops.begin(await self._blank)
            beneath = await PythonLinking(task, self.workers).run(code.path, ops.path, self.probe.ended, when_written)
            self.shelf.put([beneath._replace(stamp=self._stamp(basis))])

    def _python_task(self, numbering: Numbering) -> PythonTask:
        own_modules = {module_name(file.path) for file in self.inputs.files if is_own_python(file)}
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
        numbering = await self._all_reading
        task = self._python_task(numbering)._replace(
            own_paths=tuple(file.path for file in numbering.with_facts("python") if is_own_python(file)),
            own_registering=tuple(file.path for file in numbering.registering() if file.origin == "extra"),
        )
        if not task.own_paths:
            return []
        await self._python
        part = self.parts.own_python
        async with self.workers[0].reserved():
            part.begin(await self._blank)
            await PythonLinking(task, self.workers).run(part.path, part.path, self.probe.ended, lambda: None)
        return [part.path]

    async def _link_cpp(self) -> None:
        worker, code, ops = self.workers[1 % len(self.workers)], self.parts.cpp, self.parts.cpp_ops
        async with worker.reserved():  # At once, so that it does not join the op search before this is done.
            numbering, version = await self._cpp_reading, self.inputs.version
            files = [
                (file, numbering.file_ids[file.path], note.has_facts)
                for file, note in numbering.notes.items()
                if file.language != "python" or note.has_wrappers
            ]
            basis = digest(files, numbering.bound, version)
            if await self._are_kept(basis, code, ops):
                self._cpp_is_written.set()
                return
            code.begin(await self._blank)
            ops.begin(await self._blank)
            await worker.run(cpp_jobs.write_code, code.path, self.shelf.path, numbering, version)
            await self.probe.ended.wait()
            code.new_stamp = ops.new_stamp = self._stamp(basis)
            self._cpp_is_written.set()
            await worker.run(cpp_jobs.write_ops, ops.path, self.shelf.path)

    async def _are_kept(self, basis: str, *parts: PartialIndex) -> bool:
        """`basis` is a digest of all that they are linked from, but for the probe's answer."""
        if not all(part.kept_stamp().startswith(basis) for part in parts):
            return False
        await self.probe.ended.wait()
        return all(part.kept_stamp() == self._stamp(basis) for part in parts)

    def _stamp(self, basis: str) -> str:
        return f"{basis} {self.probe.answered()}"

    async def _put_together(self) -> None:
        parts, lookups, write = self.parts, (await self._blank).lookups, self.writer.run
        numbering = await self._all_reading
        if not self.probe.ended.is_set():
            self.progress.step("Asking TensorFlow for its ops and kernels")
            await self.probe.ended.wait()
        advance = self.progress.step("Linking", 4)
        await self._python_is_written.wait()
        if parts.python.new_stamp:
            await self._history
            await write(assembly.complete_python, parts.python.path, await parts.history.shelved_or_fetched(), lookups)
        index = await parts.python.shelved_or_fetched()
        await write(writing_jobs.add_files, index, self.shelf.path, numbering, self.inputs.runtime_stamp)
        advance(1)
        await self._cpp_is_written.wait()
        await write(assembly.add_cpp, index, await parts.cpp.shelved_or_fetched(), lookups)
        advance(1)
        await self._cpp
        last_parts = [await parts.cpp_ops.shelved_or_fetched()]
        await self._python
        last_parts += [await parts.python_ops.shelved_or_fetched(), *await self._own_python]
        advance(1)
        await write(assembly.complete, index, last_parts, lookups, self._meta())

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
    return error
