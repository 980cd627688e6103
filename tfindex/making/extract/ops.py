"""Ops and kernels, in one shape whether the runtime or a source file told of them."""

from dataclasses import dataclass, field
from typing import NamedTuple


class OpArgDef(NamedTuple):
    name: str
    type: str  # As REGISTER_OP spells it: `T`, `int32`, `N * T`, `Ref(T)`.


class Attr(NamedTuple):
    name: str
    type: str
    default: str | None = None  # In Python's spelling.
    allowed: tuple[str, ...] = ()


@dataclass(slots=True)
class OpDef:
    name: str
    inputs: list[OpArgDef] = field(default_factory=list)
    outputs: list[OpArgDef] = field(default_factory=list)
    attrs: list[Attr] = field(default_factory=list)
    stateful: bool = False
    deprecation: str | None = None
    shape_function: str | None = None  # Its name, or `lambda`.
    doc: str | None = None  # From `.Doc(...)`.
    line: int | None = None
    end_line: int | None = None
    guard: str | None = None
    live: bool = True  # False under an `#if` that the usual Linux wheel does not take.


class KernelConstraint(NamedTuple):
    attr: str
    values: tuple[str, ...]
    is_type: bool = True


class KernelDef(NamedTuple):
    op: str
    device: str
    constraints: tuple[KernelConstraint, ...] = ()
    label: str | None = None
    priority: int = 0
    host_memory: tuple[str, ...] = ()
    class_name: str | None = None
    line: int | None = None
    guard: str | None = None
    live: bool = True


@dataclass(slots=True)
class OpDoc:
    summary: str | None = None
    description: str | None = None
    parts: dict[str, str] = field(default_factory=dict)  # Of arguments and attrs, by name.
