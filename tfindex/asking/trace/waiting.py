"""Runs the traced process as if it were this one: it gets the open files and each signal, and ends in its own time."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from typing import TextIO

# Windows sends Ctrl-C to every process of a console, and has none of the others.
PASSED_ON = ("SIGINT",) if os.name == "nt" else ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")
WITNESS = (sys.executable, "-I", "-S", "-c", "import sys; sys.stdin.read()")
WITNESS_SECONDS = 0.2


class Relay:
    """Passes on the signals that were sent to this process alone.

    Ctrl-C and `kill -- -GROUP` reach the script by themselves, and a second one would break off its clean-up. A signal
    does not say whom it was sent to, so an idle process stands by: if that one ends too, the whole group got it.
    """

    def __init__(self, child: "subprocess.Popen[bytes]") -> None:
        self.child = child
        self.witness = _new_witness()

    def pass_on(self, number: int, _frame: object) -> None:
        try:
            self.witness.wait(WITNESS_SECONDS)
        except subprocess.TimeoutExpired:
            self.child.send_signal(number)
        else:
            self.close()
            self.witness = _new_witness()
            with suppress(ProcessLookupError):
                if sys.platform != "win32" and os.getpgid(self.child.pid) != os.getpgrp():  # It has left the group.
                    self.child.send_signal(number)

    def close(self) -> None:
        self.witness.communicate()


def _new_witness() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(WITNESS, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def run_to_its_end(command: list[str], environment: dict[str, str], stdout: TextIO | None) -> int:
    """Returns its status."""
    sys.stdout.flush()
    with ExitStack() as stack:
        child = stack.enter_context(subprocess.Popen(command, stdout=stdout, env=environment, close_fds=False))
        if threading.current_thread() is threading.main_thread():  # Only that one may handle signals.
            relay = None if os.name == "nt" else Relay(child)
            if relay:
                stack.callback(relay.close)
            for number in (signal.Signals[name] for name in PASSED_ON):
                if (before := signal.getsignal(number)) != signal.SIG_IGN:
                    stack.callback(signal.signal, number, before)
                    signal.signal(number, relay.pass_on if relay else signal.SIG_IGN)
        return child.wait()
