"""Reads the dtypes that the Lite converter lets each builtin op have, from its definitions in TableGen."""

import re

from tfindex.making.extract.facts import decoded

DEFINITION = re.compile(r"^(?:def|class) (TFL_\w+)(?:<[^>]*>)?\s*:\s*(\w+)(.*?)^}", re.MULTILINE | re.DOTALL)
OPERANDS = re.compile(r"let arguments = \(\s*ins\b(.*?)\);", re.DOTALL)
TENSOR = re.compile(r"(\w*Tensor\w*)(?:<\s*\[([^\]]*)\][^$]*)?:\$(\w+)")
NO_DATA = re.compile(r"cond(ition)?|\w*indices|dims|\w*shape|split_dim|lookup|seed")
SPELLINGS = {
    "TFL_FpTensor": "float32",
    "TFL_BoolTensor": "bool",
    "TF_Bool": "bool",
    "I1": "bool",
    "BF16": "bfloat16",
    "TFL_Str": "string",
    "TFL_Quint8": "uint8",
    "Complex<F<32>>": "complex64",
    "Complex<F<64>>": "complex128",
}
SIZED = re.compile(r"(?:TFL?_|Q)?(UI|I|F|Uint|Int|Float)(\d+)(?:Tensor)?")
KINDS = {"UI": "uint", "I": "int", "F": "float"}


def dtypes_in(listed: str) -> list[str]:
    """Of a list such as `F32, QI8`. A quantised type is given as what stores it."""
    found = []
    for name in (one.strip() for one in listed.split(",")):
        if name in SPELLINGS:
            found.append(SPELLINGS[name])
        elif sized := SIZED.fullmatch(name):
            found.append(KINDS.get(sized[1], sized[1].lower()) + sized[2])
    return list(dict.fromkeys(found))


def read_lite_types(data: bytes) -> dict[str, list[str]]:
    """By MLIR's name of the op, the dtypes of its first input that holds data. Empty where that may have any."""
    found: dict[str, list[str]] = {}
    for name, base, body in DEFINITION.findall(decoded(data)):
        operands = OPERANDS.search(body)
        tensors = TENSOR.findall(operands[1]) if operands else []
        own = next((dtypes_in(listed or kind) for kind, listed, role in tensors if not NO_DATA.fullmatch(role)), [])
        found[name] = own if operands else found.get(base, [])
    return {name.removesuffix("Op"): dtypes for name, dtypes in found.items() if dtypes}
