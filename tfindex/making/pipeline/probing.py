"""Asks TensorFlow for its registries, unless the same installation has answered before."""

import asyncio
from pathlib import Path

from tfindex.common.errors import TfindexError
from tfindex.common.format import INSTALLATION_MARKER
from tfindex.making.extract.runtime.registries import PROBE
from tfindex.making.locate.child import Child, ChildError
from tfindex.making.pipeline import slots
from tfindex.making.pipeline.inputs import Inputs
from tfindex.making.pipeline.options import knows_registries_of, stored_meta, stored_registries
from tfindex.making.pipeline.shelf import Shelf, digest
from tfindex.making.progress import Progress

POLL_SECONDS = 0.03


class Probe:
    """It starts at once. When it has `ended`, its answer is on the shelf, unless there is a `problem`."""

    def __init__(self, inputs: Inputs, shelf: Shelf, index: Path, scratch: Path, afresh: bool) -> None:
        self.inputs = inputs
        self.shelf = shelf
        self.index = index  # The one that is to be replaced.
        self.ended = asyncio.Event()
        self.stamp = digest(inputs.runtime_stamp, PROBE.read_bytes())
        self._child: Child | None = None
        installation = inputs.installation
        self.problem = installation.why_not_run if installation else "TensorFlow is not installed"
        if self.answered() != self.stamp:
            shelf.discard([slots.PROBE.name], [""])
            is_in_the_index = not afresh and stored_meta(str(index)).get("_probe") == self.stamp
            if is_in_the_index and (earlier := stored_registries(str(index), inputs.runtime_stamp)):
                shelf.put([slots.PROBE.item("", self.stamp, earlier)])
            elif installation and installation.python:
                self._child = Child(installation.python, PROBE, scratch)
        if self._child is None:
            self.ended.set()

    def answered(self) -> str | None:
        """The stamp of the answer on the shelf."""
        return self.shelf.stamp(slots.PROBE)

    async def watch(self, progress: Progress) -> None:
        if self._child is None:
            return
        while self._child.is_working():
            await asyncio.sleep(POLL_SECONDS)
        try:
            self.shelf.put([slots.PROBE.item("", self.stamp, self._child.answer())])
        except ChildError as error:
            self._continue_without_runtime(f"importing TensorFlow failed: {error}", progress)
        self.ended.set()

    def _continue_without_runtime(self, problem: str, progress: Progress) -> None:
        if earlier := stored_registries(str(self.index), self.inputs.runtime_stamp):
            progress.warn(f"This time, {problem}. It has not changed, so its ops and kernels are kept as they were.")
            self.shelf.put([slots.PROBE.item("", digest(earlier), earlier)])
            return
        marker = next((file for file in self.inputs.files if file.path == INSTALLATION_MARKER), None)
        if marker and knows_registries_of(str(self.index), marker):  # An index of format 0001 has no answer to reuse.
            raise TfindexError(f"The index is left as it was, since {problem}. Fix that, then build again.")
        self.problem = problem

    def close(self) -> None:
        if self._child:
            self._child.stop()
