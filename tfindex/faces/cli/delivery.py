"""Shows an answer as text or as JSON, and gives the exit status."""

from collections.abc import Callable
from typing import TypeVar

from tfindex.faces.render.screen import Screen, complain

ANSWERED, NOTHING_FOUND, WILL_FAIL, BAD_INPUT, INTERRUPTED = 0, 1, 1, 2, 130
KILLED = 128  # With the signal's number added, as a shell reports it.
Shown = TypeVar("Shown")


def deliver(answer: Shown, as_json: bool, show: Callable[[Screen, Shown], None]) -> int:
    if as_json:
        from tfindex.faces.render.tables import write_json

        write_json(answer)
    else:
        show(Screen(), answer)
    return conclude(answer, getattr(answer, "found", True))


def conclude(answer: object, found: bool) -> int:
    for warning in getattr(answer, "warnings", ()):
        complain("warning", warning)
    return ANSWERED if found else NOTHING_FOUND


def deliver_table(answer: Shown, table_format: str, as_json: bool, show: Callable[[Screen, Shown, str], None]) -> int:
    return deliver(answer, as_json or table_format == "json", lambda screen, shown: show(screen, shown, table_format))
