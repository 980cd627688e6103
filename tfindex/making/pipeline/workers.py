"""The worker processes. They start by `spawn` on every platform, and never outlive the build."""

import asyncio
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from multiprocessing.process import BaseProcess
from typing import ParamSpec, TypeVar

MAX_DEFAULT_JOBS = 8  # More only adds memory.

Arguments = ParamSpec("Arguments")
Batch = TypeVar("Batch")
Result = TypeVar("Result")


def default_jobs() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, MAX_DEFAULT_JOBS)


class Worker:
    """One process, which runs one job at a time. It starts with its first job, and a job may leave things in it."""

    def __init__(self) -> None:
        self._executor: ProcessPoolExecutor | None = None
        self._processes: set[BaseProcess] = set()
        self._turn = asyncio.Lock()
        self._reservation = asyncio.Lock()

    def start(self) -> ProcessPoolExecutor:
        if self._executor is None:
            others = set(multiprocessing.active_children())
            self._executor = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker)
            with _ctrl_c_held_back():  # The process inherits that, so it is not interrupted while it starts.
                self._executor.submit(int)
                self._processes = set(multiprocessing.active_children()) - others
        return self._executor

    def end(self) -> None:
        """This gives its memory back at once. Freeing millions of objects one by one would take seconds."""
        for process in self._processes:
            process.kill()
        if self._executor:
            self._executor.shutdown(cancel_futures=True)
        self._executor, self._processes = None, set()

    async def renew(self) -> None:
        """Its next job gets a new process."""
        async with self._turn:
            self.end()

    async def run(self, job: Callable[Arguments, Result], *given: Arguments.args, **named: Arguments.kwargs) -> Result:
        async with self._turn:
            return await asyncio.wrap_future(self.start().submit(job, *given, **named))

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
                    results.put_nowait(await asyncio.wrap_future(self.start().submit(job, batch)))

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
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The building process answers Ctrl-C for all.
    # Facts are millions of small objects with few cycles. Looking for cycles at the usual rate doubles the time.
    gc.set_threshold(2_000_000, 50, 100)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


@contextmanager
def keeping_everything() -> Iterator[None]:
    """For a job that frees next to nothing. Looking for garbage in what it makes would be lost time, now and later."""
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
