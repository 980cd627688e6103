"""Reads what the probe wrote."""

import base64
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tfindex.common import dtypes
from tfindex.making.extract.ops import Attr, KernelConstraint, KernelDef, OpArgDef, OpDef

PROBE = Path(__file__).with_name("probe.py")


class ObservedRewrite(NamedTuple):
    """What the installation made of one node, with oneDNN on."""

    op: str
    dtype: str
    becomes: str  # The op itself, if it was left as it is.


@dataclass(frozen=True)
class Registries:
    git_version: str
    ops: list[OpDef]
    kernels: list[KernelDef]
    descriptors: bytes
    lite_ops: dict[str, int]  # The builtin ops of Lite's schema, with their codes.
    lite_types: list[str]  # Its tensor types, in the order of their codes.
    onednn: str | None  # By default: `on`, `off` or `unknown`. None for a build with no oneDNN.
    tried: list[ObservedRewrite]


def read_registries(answer: bytes) -> Registries:
    found = json.loads(answer)
    onednn = found.get("onednn") or {"default": "unknown", "rewrites": []}  # An older index kept an answer without it.
    return Registries(
        git_version=found["git_version"],
        ops=[_op(op) for op in found["ops"]],
        kernels=[_kernel(kernel) for kernel in found["kernels"]],
        descriptors=base64.b64decode(found["descriptors"]),
        lite_ops=found["lite"].get("BuiltinOperator", {}),
        lite_types=sorted(types := found["lite"].get("TensorType", {}), key=types.get),
        onednn=onednn["default"],
        tried=[
            ObservedRewrite(one["op"], dtypes.python_name(one["dtype"]), one["becomes"]) for one in onednn["rewrites"]
        ],
    )


def read_docstrings(answer: bytes) -> dict[str, str]:
    """An answer that an index of format 0002 kept has none."""
    return dict(json.loads(answer).get("docstrings", {}))


def _op(op: dict[str, Any]) -> OpDef:
    return OpDef(
        name=op["name"],
        inputs=[_argument(arg) for arg in op["inputs"]],
        outputs=[_argument(arg) for arg in op["outputs"]],
        attrs=[_attr(attr) for attr in op["attrs"]],
        stateful=op["stateful"],
        deprecation=op["deprecation"],
    )


def _argument(arg: dict[str, Any]) -> OpArgDef:
    spelling = arg["attr"] or dtypes.python_name(arg["dtype"] or "")
    spelling = f"{arg['count']} * {spelling}" if arg["count"] else spelling
    return OpArgDef(arg["name"], f"Ref({spelling})" if arg["ref"] else spelling)


def _attr(attr: dict[str, Any]) -> Attr:
    def spelled(value: object) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(spelled, value))}]"
        if "type" in attr["type"]:
            return dtypes.python_name(str(value))
        return json.dumps(value) if "string" in attr["type"] else str(value) or "{}"

    default = None if attr["default"] is None else spelled(attr["default"])
    return Attr(attr["name"], attr["type"], default, tuple(map(spelled, attr["allowed"] or ())))


def _kernel(kernel: dict[str, Any]) -> KernelDef:
    constraints = []
    for attr, values in kernel["constraints"]:
        is_type = all(isinstance(value, str) and value.startswith("DT_") for value in values)
        names = map(dtypes.python_name if is_type else str, values)
        constraints.append(KernelConstraint(attr, tuple(sorted(set(names))), is_type))
    return KernelDef(
        op=kernel["op"],
        device=kernel["device"],
        constraints=tuple(sorted(constraints)),
        label=kernel["label"] or None,
        priority=kernel["priority"],
        host_memory=tuple(kernel["host_memory"]),
        class_name=kernel["class"] or None,
    )
