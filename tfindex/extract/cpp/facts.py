"""The records that describe one C++ file."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tfindex.extract.facts import Check, Records
from tfindex.extract.ops import Kernel, Op

# Marks a registration's value that is a named constant, which only the linker can look up.
CONSTANT = "$"


class Symbol(NamedTuple):
    kind: str  # namespace, class, struct, function, method, enum, alias, macro or shape_function.
    name: str
    scope: str  # `tensorflow::functor`, with no template arguments.
    signature: str | None
    line: int
    end_line: int
    doc: str | None = None
    has_body: bool = True
    bases: tuple[str, ...] = ()  # For an alias, the type that it names.
    parameters: tuple[str, ...] = ()  # Of its template.
    specialization: tuple[str, ...] = ()  # Template arguments written after the class's name.
    inside: int | None = None  # For a method that is written in its class: that class's position.
    members: tuple[str, ...] = ()  # Types of the fields that are templates.


class Call(NamedTuple):
    caller: int
    qualifier: str  # What stands before `::`; or `.` and the receiver, for a member call.
    name: str
    line: int


class Directive(NamedTuple):
    """One step of preprocessing. `call` is a macro call outside any function."""

    kind: str  # include, define, undef, if, elif, else, endif or call.
    line: int
    text: str = ""  # The included path, the macro's body, the condition or the call.
    name: str = ""
    parameters: tuple[str, ...] | None = None


class Gradient(NamedTuple):
    op: str
    function: str | None
    line: int


class MacroClass(NamedTuple):
    """A class that a macro call defines. `path` and `line` lead into the macro's definition."""

    name: str
    bases: tuple[str, ...]
    path: str
    line: int
    end_line: int
    methods: tuple[tuple[str, int], ...]


@dataclass(slots=True)
class Registrations:
    ops: list[Op] = field(default_factory=list)
    kernels: list[Kernel] = field(default_factory=Records)
    gradients: list[Gradient] = field(default_factory=list)
    classes: list[MacroClass] = field(default_factory=list)
    problem: str | None = None


@dataclass(slots=True)
class CppFacts:
    symbols: list[Symbol] = field(default_factory=Records)
    calls: list[Call] = field(default_factory=Records)
    checks: list[Check] = field(default_factory=Records)
    constants: dict[str, tuple[str, ...]] = field(default_factory=dict)  # A string, or a list of dtypes.
    gpu_mentions: dict[str, int] = field(default_factory=dict)  # In a CUDA file: functor -> line.
    c_api: Registrations = field(default_factory=Registrations)
    problem: str | None = None
