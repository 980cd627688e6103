"""Runs the probe in a child process and reads what it wrote."""

import base64
import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfindex import dtypes
from tfindex.extract.ops import Argument, Attr, Constraint, Kernel, Op

PROBE = Path(__file__).with_name("probe.py")
TIMEOUT_VARIABLE = "TFINDEX_PROBE_TIMEOUT"
DEFAULT_TIMEOUT = 180
# Registries are the same with no device, and a GPU's memory may be in use by a training run.
QUIET_ENVIRONMENT = {"TF_CPP_MIN_LOG_LEVEL": "3", "CUDA_VISIBLE_DEVICES": "-1", "KERAS_BACKEND": "tensorflow"}


class ProbeError(Exception):
    """The probe gave no answer. The message says why, in a few words."""


@dataclass(frozen=True)
class Registries:
    git_version: str
    ops: list[Op]
    kernels: list[Kernel]
    descriptors: bytes


class Probe:
    """One run of probe.py. It starts at once, so that other work can go on beside it."""

    def __init__(self, python: str, scratch: Path, job: str, *arguments: str) -> None:
        self.output, self.log = scratch / f"{job}.json", scratch / f"{job}.log"
        limit = os.environ.get(TIMEOUT_VARIABLE, "")
        self.timeout = int(limit) if limit.isdecimal() else DEFAULT_TIMEOUT
        self.deadline = time.monotonic() + self.timeout
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [python, str(PROBE), job, str(self.output), *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | QUIET_ENVIRONMENT | _library_path(Path(python).parent),
            )

    def answer(self) -> bytes:
        try:
            status = self.process.wait(max(self.deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            raise ProbeError(f"no answer in {self.timeout} s (set {TIMEOUT_VARIABLE} to wait longer)") from None
        finally:
            self.stop()
        if status == 0 and self.output.exists():
            return self.output.read_bytes()
        lines = self.log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
        raised = [line for line in lines if line.partition(":")[0].endswith("Error")]
        raise ProbeError((raised or lines)[-1][:300] if status == 1 and lines else f"exit status {status}")

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


def _library_path(home: Path) -> dict[str, str]:
    """On Windows, a conda environment that is not activated finds its DLLs only through PATH."""
    libraries = home / "Library" / "bin"
    return {"PATH": os.pathsep.join([str(libraries), os.environ.get("PATH", "")])} if libraries.is_dir() else {}


def read_registries(answer: bytes) -> Registries:
    found = json.loads(answer)
    return Registries(
        git_version=found["git_version"],
        ops=[_op(op) for op in found["ops"]],
        kernels=[_kernel(kernel) for kernel in found["kernels"]],
        descriptors=base64.b64decode(found["descriptors"]),
    )


def _op(op: dict[str, Any]) -> Op:
    return Op(
        name=op["name"],
        inputs=[_argument(arg) for arg in op["inputs"]],
        outputs=[_argument(arg) for arg in op["outputs"]],
        attrs=[_attr(attr) for attr in op["attrs"]],
        stateful=op["stateful"],
        deprecation=op["deprecation"],
    )


def _argument(arg: dict[str, Any]) -> Argument:
    spelling = arg["attr"] or dtypes.python_name(arg["dtype"] or "")
    spelling = f"{arg['count']} * {spelling}" if arg["count"] else spelling
    return Argument(arg["name"], f"Ref({spelling})" if arg["ref"] else spelling)


def _attr(attr: dict[str, Any]) -> Attr:
    def spelled(value: object) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(spelled, value))}]"
        if "type" in attr["type"]:
            return dtypes.python_name(str(value))
        return json.dumps(value) if "string" in attr["type"] else str(value) or "{}"

    default = None if attr["default"] is None else spelled(attr["default"])
    return Attr(attr["name"], attr["type"], default, tuple(map(spelled, attr["allowed"] or ())))


def _kernel(kernel: dict[str, Any]) -> Kernel:
    constraints = []
    for attr, values in kernel["constraints"]:
        is_type = all(isinstance(value, str) and value.startswith("DT_") for value in values)
        names = map(dtypes.python_name if is_type else str, values)
        constraints.append(Constraint(attr, tuple(sorted(set(names))), is_type))
    return Kernel(
        op=kernel["op"],
        device=kernel["device"],
        constraints=tuple(sorted(constraints)),
        label=kernel["label"] or None,
        priority=kernel["priority"],
        host_memory=tuple(kernel["host_memory"]),
        class_name=kernel["class"] or None,
    )
