"""The worker processes. They start by `spawn` on every platform, and never outlive the build."""

import asyncio
import ctypes
import gc
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import ParamSpec, TypeVar, cast

from tfindex.common.errors import TfindexError

MAX_DEFAULT_JOBS = 8  # More only adds memory.

Arguments = ParamSpec("Arguments")
Batch = TypeVar("Batch")
Result = TypeVar("Result")


def default_jobs() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, MAX_DEFAULT_JOBS)


class _Process:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, its_end = context.Pipe()
        self._process = context.Process(target=_serve, args=[its_end], daemon=True)
        self._waiter = ThreadPoolExecutor(1)
        with its_end, _ctrl_c_held_back():  # The process inherits that, so it is not interrupted while it starts.
            self._process.start()

    async def run(self, job: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self._waiter.submit(self._exchange, job))

    def _exchange(self, job: Callable[[], Result]) -> Result:
        try:
            self._pipe.send(job)
            result, error = self._pipe.recv()
        except (EOFError, OSError):
            raise TfindexError(
                "A worker process died, perhaps for lack of memory. The index is as it was. "
                "Build again, with --jobs 1 if memory is short."
            ) from None
        if error:
            raise error
        return cast(Result, result)

    def kill(self) -> None:
        self._process.kill()
        self._process.join()
        self._waiter.shutdown(cancel_futures=True)
        self._pipe.close()


class Worker:
    """One process, which runs one job at a time. It starts with its first job, and a job may leave things in it.

    It has a pipe of its own. A `ProcessPoolExecutor` waits for ever if its process dies while it sends a result.
    """

    def __init__(self) -> None:
        self._process: _Process | None = None
        self._turn = asyncio.Lock()
        self._reservation = asyncio.Lock()

    def start(self) -> _Process:
        self._process = self._process or _Process()
        return self._process

    def end(self) -> None:
        """This gives its memory back at once. Freeing millions of objects one by one would take seconds."""
        if self._process:
            self._process.kill()
        self._process = None

    async def renew(self) -> None:
        """Its next job gets a new process."""
        async with self._turn:
            self.end()

    async def run(self, job: Callable[Arguments, Result], *given: Arguments.args, **named: Arguments.kwargs) -> Result:
        async with self._turn:
            return await self.start().run(partial(job, *given, **named))

    async def take(
        self,
        job: Callable[[Batch], Result],
        batches: deque[Batch],
        results: asyncio.Queue[Result],
        from_end: bool = False,
    ) -> None:
        """Runs the job on one batch after another, while there are any. Other workers may take from them too."""
        while batches:
            async with self._turn:
                if batches:
                    batch = batches.pop() if from_end else batches.popleft()
                    results.put_nowait(await self.start().run(partial(job, batch)))

    @asynccontextmanager
    async def reserved(self) -> AsyncIterator[None]:
        """For jobs that fill its memory. No other such job runs in it meanwhile, and afterwards it is ended."""
        async with self._reservation:
            try:
                yield
            except asyncio.CancelledError:
                if not self._turn.locked():  # Else it is at work for somebody else.
                    self.end()
                raise
            await self.renew()


async def share_out(
    workers: list[Worker], job: Callable[[Batch], None], batches: list[Batch], advance: Callable[[int], None]
) -> None:
    """Each batch goes to the worker that is free first."""
    waiting, done = deque(batches), asyncio.Queue[None]()
    async with asyncio.TaskGroup() as group:
        taking = [group.create_task(worker.take(job, waiting, done)) for worker in workers]
        for _ in batches:
            await done.get()
            advance(1)
        for task in taking:
            task.cancel()  # Its worker may be busy with something else.


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    if sys.platform == "win32":
        ignore_ctrl_c = partial(ctypes.windll.kernel32.SetConsoleCtrlHandler, None)
        ignore_ctrl_c(True)
        try:
            yield
        finally:
            ignore_ctrl_c(False)
    else:
        resource_tracker.ensure_running()  # Else the first process starts it, and that lets the signal through again.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The building process answers Ctrl-C for all.
    # Facts are millions of small objects with few cycles. Looking for cycles at the usual rate doubles the time.
    gc.set_threshold(2_000_000, 50, 100)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):  # The building process is gone.
        while True:
            pipe.send(_outcome(pipe.recv()))


def _outcome(job: Callable[[], object]) -> tuple[object, Exception | None]:
    try:
        return job(), None
    except MemoryError:
        os._exit(1)  # It is then reported as any death for lack of memory.
    except Exception as error:
        error.add_note(traceback.format_exc())
        return None, error


@contextmanager
def gc_disabled() -> Iterator[None]:
    """Turns the garbage collector off for the block, then freezes all objects so that later collections skip them."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
