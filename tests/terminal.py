"""Reads what a process writes to a terminal."""

import os
from contextlib import suppress


def read_to_the_end(terminal):
    """Linux ends a terminal with an error, and macOS with an empty read."""
    shown = b""
    with suppress(OSError):
        while piece := os.read(terminal, 4096):
            shown += piece
    os.close(terminal)
    return shown
