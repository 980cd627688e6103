"""Has one worker link Python, and those that are free help it with the op search."""

import asyncio
from collections import deque
from collections.abc import Callable
from pathlib import Path

from tfindex.making.pipeline import python_jobs
from tfindex.making.pipeline.python_jobs import BatchedSearchPlan, PythonTask
from tfindex.making.pipeline.shelf import Item
from tfindex.making.pipeline.workers import Worker

MAX_SEARCHERS = 4  # Each holds the whole program, which is 400 MB.
WORTH_HELPING = 12  # Batches that are still waiting. Fewer are done before a helper has loaded the program.


class PythonLinking:
    """`workers` begins with the one that makes the rows, which the caller has reserved."""

    def __init__(self, task: PythonTask, workers: list[Worker]) -> None:
        self.task = task
        self.linker, *self.helpers = workers[:MAX_SEARCHERS]
        self._waiting = deque[slice]()
        self._results = asyncio.Queue[bytes]()
        self._planned: asyncio.Future[BatchedSearchPlan] = asyncio.get_running_loop().create_future()

    async def run(self, part: Path, ops_part: Path, probed: asyncio.Event, when_written: Callable[[], None]) -> Item:
        """Fills `part`, and then `ops_part`. Returns what the user's files need to know of these."""
        async with asyncio.TaskGroup() as group:
            await self.linker.run(python_jobs.load, self.task)
            helping = [group.create_task(self._help(helper)) for helper in self.helpers]
            planned = await self.linker.run(python_jobs.write_code, part)
            self._waiting += planned.batches
            self._planned.set_result(planned)
            searching = group.create_task(self.linker.take(python_jobs.search, self._waiting, self._results))
            await probed.wait()
            await self.linker.run(python_jobs.write_names, part, self.task.shelf)
            when_written()
            results = [await self._results.get() for _ in planned.batches]
            for task in (searching, *helping):
                task.cancel()
        return await self.linker.run(python_jobs.write_ops, ops_part, results)

    async def _help(self, helper: Worker) -> None:
        """Helpers begin at the other end, so that few functions are followed by two workers."""
        planned = await asyncio.shield(self._planned)
        async with helper.reserved():
            if len(self._waiting) >= WORTH_HELPING:
                await helper.run(python_jobs.load, self.task)
                await helper.run(python_jobs.join_search, planned.plan)
                await helper.take(python_jobs.search, self._waiting, self._results, from_end=True)
