"""Progress at a terminal."""

import sys
from collections.abc import Callable

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.prompt import Confirm

from tfindex.faces.render.screen import complain


class Bars:
    """Bars at a terminal and, unless it `is_quiet`, one line for each step in a log."""

    def __init__(self, may_ask: bool, is_quiet: bool = False) -> None:
        self.may_ask = may_ask and sys.stdin.isatty() and sys.stderr.isatty()
        self.is_quiet = is_quiet
        console = Console(stderr=True)
        title = TextColumn("{task.description}", markup=False)
        columns = title, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
        self.bars = Progress(
            *columns, console=console, transient=True, disable=not console.is_interactive, refresh_per_second=4
        )
        self.task: TaskID | None = None

    def step(self, title: str, total: int | None = None) -> Callable[[int], None]:
        if self.task is None:
            self.bars.start()
        else:
            self.bars.update(self.task, total=1, completed=1)
        if self.bars.disable and total != 0 and not self.is_quiet:
            complain("", f"{title}...")
        self.task = task = self.bars.add_task(title, total=total, visible=total != 0)
        return lambda amount: self.bars.advance(task, amount)

    def stop(self) -> None:
        """A later step begins new bars."""
        if self.task is not None and not self.bars.disable:
            self.bars.stop()
        for task in self.bars.task_ids:
            self.bars.remove_task(task)
        self.task = None

    def warn(self, message: str) -> None:
        complain("warning", message)

    def confirm(self, question: str) -> bool:
        self.stop()
        try:
            return self.may_ask and Confirm.ask(question, console=self.bars.console, default=True)
        except EOFError:  # Windows calls NUL a terminal.
            return False
