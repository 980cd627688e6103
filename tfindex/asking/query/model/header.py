"""`header`: the ops_to_register.h that a selective-registration build of TensorFlow includes."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tfindex.asking.query.answers import Rewrite
from tfindex.asking.query.model.choice import device_in
from tfindex.asking.query.model.graphs import read_bytes
from tfindex.asking.query.model.needs import tally
from tfindex.asking.query.model.optimiser import ops_it_may_add
from tfindex.asking.query.ops.kernels import Kernel
from tfindex.asking.query.reader import Reader
from tfindex.common.cache.places import StrPath
from tfindex.common.errors import TfindexError

FORMATS = ("rawproto", "textproto", "ops_list")
FRAME = """\
// Made by `tfindex header`. Run it again instead of editing this file.
#ifndef OPS_TO_REGISTER
#define OPS_TO_REGISTER

{lists}#define SHOULD_REGISTER_OP(op) {op}
#define SHOULD_REGISTER_OP_KERNEL(clz) {kernel}
#define SHOULD_REGISTER_OP_GRADIENT {gradient}

#endif  // OPS_TO_REGISTER
"""
# C++11, for TensorFlow 1.x. Halving the list keeps the recursion within compilers' limits.
LISTS = """\
namespace ops_to_register {{

constexpr const char* kOps[] = {{
{ops}    nullptr}};

constexpr const char* kKernelClasses[] = {{
{classes}    nullptr}};

// Spaces do not count: each compiler puts its own into a class's name.
constexpr bool Same(const char* a, const char* b) {{
  return *a == ' '   ? Same(a + 1, b)
         : *b == ' ' ? Same(a, b + 1)
                     : *a == *b && (*a == '\\0' || Same(a + 1, b + 1));
}}

constexpr bool Among(const char* name, const char* const* list, int count) {{
  return count < 2 ? count == 1 && Same(name, *list)
                   : Among(name, list, count / 2) || Among(name, list + count / 2, count - count / 2);
}}

}}  // namespace ops_to_register

"""
AMONG = "(::ops_to_register::Among({}, ::ops_to_register::{}, {}))"

Pair = tuple[str, str | None]


@dataclass
class Header:
    pairs: list[Pair]  # Each op with a kernel class, or with None if it has no kernel.
    text: str
    warnings: list[str]
    may_add: list[Rewrite]  # The ops that the optimiser may put into the graphs. The header lacks them.


def header(reader: Reader, graphs: Sequence[StrPath], file_format: str, default_ops: str) -> Header:
    if file_format not in FORMATS:
        raise TfindexError(f"--proto_fileformat takes {', '.join(FORMATS)}; not {file_format!r}.")
    pairs = set() if default_ops == "all" else _default_pairs(default_ops)
    warnings = []
    if file_format == "ops_list":
        pairs.update(pair for file in graphs for pair in _listed_pairs(Path(os.path.expanduser(file))))
    else:  # Text and binary are told apart by their content.
        for request, _, choice, kernel in tally(reader, graphs, lambda used: device_in(used.node.device)).kernels():
            pairs.add((request.op, _registered_name(kernel) if kernel else None))
            if kernel is None:
                warnings.append(f"{request.op} gets no kernel in the header: {choice.reason}.")
    ordered = sorted(pairs, key=lambda pair: (pair[0], pair[1] or ""))
    text = FRAME.format(lists="", op="true", kernel="true", gradient="true") if default_ops == "all" else _text(ordered)
    may_add = [] if default_ops == "all" else ops_it_may_add(reader, {op for op, _ in pairs})
    return Header(ordered, text, [*dict.fromkeys(warnings), *reader.warnings()], may_add)


def _registered_name(kernel: Kernel) -> str | None:
    """The macro compares a class as it was written, with any brackets around it."""
    if kernel.class_name is None or kernel.runtime_class == f"({kernel.class_name})":
        return kernel.runtime_class
    return kernel.class_name


def _default_pairs(text: str) -> set[Pair]:
    pairs: set[Pair] = set()
    for item in filter(None, re.split(r",(?=\s*\w+:(?!:)|$)", text)):  # A class may have commas of its own.
        op, colon, class_name = item.strip().partition(":")
        if not (op.isidentifier() and colon):
            raise TfindexError(f"--default_ops takes `all`, or Op:KernelClass pairs between commas; not {item!r}.")
        pairs.add((op, class_name or None))
    return pairs


def _listed_pairs(path: Path) -> Iterable[Pair]:
    try:
        listed = json.loads(read_bytes(path))
    except (ValueError, RecursionError):
        listed = None
    for item in listed if isinstance(listed, list) else [None]:
        match item:
            case [str(op), str() | None as class_name]:
                yield op, class_name or None
            case _:
                raise TfindexError(f'{path} is not an ops list. That is JSON such as [["Add", "BinaryOp<...>"]].')


def _text(pairs: list[Pair]) -> str:
    ops = sorted({op for op, _ in pairs})
    classes = sorted({class_name for _, class_name in pairs if class_name})
    return FRAME.format(
        lists=LISTS.format(ops="".join(map(_item, ops)), classes="".join(map(_item, classes))),
        op=AMONG.format("op", "kOps", len(ops)),
        kernel=AMONG.format("clz", "kKernelClasses", len(classes)),
        gradient="true" if "SymbolicGradient" in ops else "false",
    )


def _item(name: str) -> str:
    """A string literal. `?` is escaped because of trigraphs."""
    encoded = name.encode(errors="replace")
    escaped = "".join(chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}" for byte in encoded)
    return f'    "{escaped}",\n'
