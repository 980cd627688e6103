"""Runs one of tfindex's stand-alone scripts in the Python of the indexed environment."""

import os
import signal
import subprocess
import time
from pathlib import Path

TIMEOUT_VARIABLE = "TFINDEX_PROBE_TIMEOUT"
DEFAULT_TIMEOUT = 180
# Registries are the same with no device, and a GPU's memory may be in use by a training run.
QUIET_ENVIRONMENT = {"TF_CPP_MIN_LOG_LEVEL": "3", "CUDA_VISIBLE_DEVICES": "-1", "KERAS_BACKEND": "tensorflow"}
# Windows has exception codes where POSIX has signals.
WINDOWS_CRASHES = {0xC000001D: "SIGILL", 0xC0000005: "SIGSEGV", 0xC0000409: "SIGABRT"}
LIKELY_CAUSES = {
    "SIGILL": "this wheel likely needs instructions, such as AVX, that the processor lacks",
    "SIGKILL": "likely for lack of memory",
}


class ChildError(Exception):
    """The script gave no answer. The message says why, in a few words."""


class Child:
    """It starts at once, so that other work can go on beside it. The script's first argument is its answer's file."""

    def __init__(self, python: str, script: Path, scratch: Path, *arguments: str) -> None:
        self.output, self.log = scratch / f"{script.stem}.json", scratch / f"{script.stem}.log"
        limit = os.environ.get(TIMEOUT_VARIABLE, "")
        self.timeout = int(limit) if limit.isdecimal() else DEFAULT_TIMEOUT
        self.deadline = time.monotonic() + self.timeout
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [python, str(script), str(self.output), *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment_for(python) | QUIET_ENVIRONMENT,
            )

    def is_working(self) -> bool:
        return self.process.poll() is None and time.monotonic() < self.deadline

    def answer(self) -> bytes:
        try:
            status = self.process.wait(max(self.deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            raise ChildError(f"no answer in {self.timeout} s (set {TIMEOUT_VARIABLE} to wait longer)") from None
        finally:
            self.stop()
        if self.output.exists():  # The probe leaves what it has, before it tries what may crash.
            return self.output.read_bytes()
        lines = self.log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
        raised = [line for line in lines if line.partition(":")[0].endswith("Error")]
        if status != 1 or not lines:
            raise ChildError(how_it_ended(status))
        last_error = (raised or lines)[-1]
        raise ChildError(last_error[:300])

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


def how_it_ended(status: int) -> str:
    signals = {-number: number.name for number in signal.Signals} | WINDOWS_CRASHES
    if status not in signals:
        return f"exit status {status}"
    cause = LIKELY_CAUSES.get(signals[status])
    return f"killed by {signals[status]}" + (f" ({cause})" if cause else "")


def environment_for(python: str) -> dict[str, str]:
    """On Windows, a conda environment that is not activated finds its DLLs only through PATH."""
    libraries = Path(python).parent / "Library" / "bin"
    path = {"PATH": os.pathsep.join([str(libraries), os.environ.get("PATH", "")])} if libraries.is_dir() else {}
    return os.environ | path
