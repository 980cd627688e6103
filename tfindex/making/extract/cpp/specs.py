"""Reads the small languages inside a registration: `"a: N * T"`, `"T: {half, float} = DT_FLOAT"`."""

import re

from tfindex.common import dtypes
from tfindex.making.extract.cpp.text import string_value
from tfindex.making.extract.ops import Attr, OpArgDef, OpDef

_REAL = (
    *("bfloat16", "float16", "float32", "float64", "int8", "int16", "int32", "int64"),
    *("uint8", "uint16", "uint32", "uint64"),
)
_QUANTIZED = ("qint8", "quint8", "qint16", "quint16", "qint32")
TYPE_FAMILIES = {
    "realnumbertype": _REAL,
    "realnumerictype": _REAL,
    "quantizedtype": _QUANTIZED,
    "numbertype": (*_REAL, "complex64", "complex128", *_QUANTIZED),
    "numerictype": (*_REAL, "complex64", "complex128", *_QUANTIZED),
}
# Devices whose constant is not `DEVICE_` and their name.
DEVICES = {"CPU_XLA_JIT": "XLA_CPU_JIT", "GPU_XLA_JIT": "XLA_GPU_JIT", "TPU_XLA_JIT": "XLA_TPU_JIT", "TPU_NODE": "TPU"}
ATTR = re.compile(r"(list\s*\()?\s*(\{[^}]*\}|\w+)\s*\)?\s*(?:>=\s*-?\d+)?\s*(?:=\s*(.*))?", re.DOTALL)


def device_name(spelling: str) -> str:
    name = string_value(spelling) or spelling.rpartition(":")[2].strip().removeprefix("DEVICE_")
    return DEVICES.get(name, name)


def add_spec(op: OpDef, role: str, spec: str) -> None:
    """`role` is the builder's method: Input, Output or Attr. Any other is passed over."""
    name, colon, rest = (part.strip() for part in spec.partition(":"))
    if colon and role in ("Input", "Output"):
        kind = re.sub(r"\b[a-z]\w*", lambda word: dtypes.ALIASES.get(word[0], word[0]), rest)
        (op.inputs if role == "Input" else op.outputs).append(OpArgDef(name, re.sub(r"\s*\*\s*", " * ", kind)))
    elif colon and role == "Attr" and (attr := ATTR.match(rest)):
        op.attrs.append(_attr(name, bool(attr[1]), attr[2], attr[3]))


def _attr(name: str, is_list: bool, kind: str, default: str | None) -> Attr:
    allowed: tuple[str, ...] = ()
    if kind.startswith("{") and (choices := re.findall(r"""['"](.*?)['"]""", kind)):
        kind, allowed = "string", tuple(f'"{choice}"' for choice in choices)
    elif kind.startswith("{") or kind in TYPE_FAMILIES:
        words = re.findall(r"\w+", kind)
        allowed = tuple(dtype for word in words for dtype in TYPE_FAMILIES.get(word, [dtypes.python_name(word)]))
        kind = "type"
    if default is not None:
        default = default.strip().replace("'", '"')
        if kind == "type":
            default = re.sub(r"\w+", lambda word: dtypes.python_name(word[0]), default)
        elif kind == "bool":
            default = default.title()
    return Attr(name, f"list({kind})" if is_list else kind, default, tuple(dict.fromkeys(allowed)))
