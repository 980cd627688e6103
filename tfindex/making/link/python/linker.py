"""Turns the facts of Python files into rows.

TensorFlow's files are linked as if the user's were not there. Then the user's are linked on top of them. So what a
script does to `tf` changes no answer about TensorFlow, and an edit of it repeats little work.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from tfindex.common.format import FIRST_PYTHON_ID
from tfindex.common.gradients import Registry
from tfindex.common.rows import GradientRow, OpCheckRow, OtherNameRow, SymbolRow, WrapperRow
from tfindex.making.extract.python.facts import PythonFacts
from tfindex.making.extract.python.spelling import dotted_at, unwrapped
from tfindex.making.link.bindings import Bound
from tfindex.making.link.checks import MessageRows
from tfindex.making.link.keys import Keys
from tfindex.making.link.python.api import (
    ApiObject,
    api_name_rows,
    group_entries,
    public_names,
    with_runtime_deprecations,
)
from tfindex.making.link.python.compiled import compiled_symbols, stub_binding_rows, with_bindings
from tfindex.making.link.python.docstrings import docstring_rows
from tfindex.making.link.python.frames import Frames
from tfindex.making.link.python.ops.entry_ops import EntryOps
from tfindex.making.link.python.ops.graph import CallGraph, callers_of, wrapped_ops
from tfindex.making.link.python.ops.runs import Runs
from tfindex.making.link.python.ops.search import OpSearch, Reached
from tfindex.making.link.python.ops.starts import Start, public_starts, unlisted_start
from tfindex.making.link.python.patches import apply_patches
from tfindex.making.link.python.program import PythonFile, PythonProgram, ResolvedObject, module_name
from tfindex.making.link.python.references import PythonReferenceLinker
from tfindex.making.link.python.renames import argument_rename_rows, rename_rows
from tfindex.making.store.batches import Rows


@dataclass(frozen=True)
class TensorFlowLinkState:
    """What the user's files need to know of the linking of TensorFlow's."""

    callers: dict[int, list[int]] = field(default_factory=dict)
    searched: set[int] = field(default_factory=set)
    counts: Counter[str] = field(default_factory=Counter)  # How many of those reach each op.
    next_message_id: int = FIRST_PYTHON_ID


@dataclass(frozen=True)
class PythonInputs:
    facts: dict[str, PythonFacts]  # TensorFlow's.
    own_facts: dict[str, PythonFacts]  # If there are any, the rows are of these files alone.
    beneath: TensorFlowLinkState
    legacy_keras: bool
    version: str
    own_ops: set[str]
    file_ids: dict[str, int]
    bound: list[Bound]
    extension_modules: list[str]


class SearchPlan(NamedTuple):
    graph: CallGraph
    starts: list[Start]  # In the order of the files, so that neighbours have much of their work in common.
    taken: set[int]  # The entries that are among the starts, or that need no search.


class PythonLinker:
    """The process that makes the rows calls each method in turn. One that only helps calls `search` alone."""

    def __init__(self, given: PythonInputs) -> None:
        self.given = given
        own_stubs = [module_name(path) for path in given.own_facts if path.endswith(".pyi")]
        facts = with_bindings(given.facts, given.bound, given.extension_modules)
        facts |= with_bindings(given.own_facts, given.bound, own_stubs)  # Last, so that they move no other id.
        self.program = program = PythonProgram(facts, given.legacy_keras)
        apply_patches(program)
        program.compute_mros()
        self.files = [file for file in program.files if not given.own_facts or file.path in given.own_facts]
        self.ids = [i for file in self.files for i in range(file.first_id, file.first_id + len(file.facts.definitions))]
        self.compiled = compiled_symbols(program, given.bound)
        self.frames = Frames(program)
        self._search: OpSearch | None = None

    @cached_property
    def _references(self) -> PythonReferenceLinker:
        return PythonReferenceLinker(self.frames, self.given.file_ids, self.compiled)

    @cached_property
    def _messages(self) -> MessageRows:
        return MessageRows(self.given.beneath.next_message_id, ((f.path, f.first_id, f.facts) for f in self.files))

    @cached_property
    def _public(self) -> tuple[list[ApiObject], list[OtherNameRow]]:
        names, other_names = ([], []) if self.given.own_facts else public_names(self.program, self.given.version)
        return group_entries(names), other_names

    def code_rows(self) -> Iterator[Rows]:
        program, keys = self.program, Keys()
        written = [symbol_id for symbol_id in self.ids if program.definitions[symbol_id].line]
        yield (_symbol_row(program, symbol_id, keys, self.compiled) for symbol_id in written)
        yield (WrapperRow(op, symbol_id) for symbol_id in written if (op := program.definitions[symbol_id].op))
        yield stub_binding_rows(program, self.files, self.compiled)
        yield from self._references.rows(self.files)
        yield _gradient_rows(program, self.files)
        yield from self._messages.rows()

    def name_rows(self, docstrings: dict[str, str]) -> Iterator[Rows]:
        """`docstrings` are from the running TensorFlow, by public name."""
        entries, other_names = self._public
        yield from docstring_rows(self.program, self.ids, entries, docstrings)
        if not self.given.own_facts:
            yield other_names
            yield api_name_rows(self.program, with_runtime_deprecations(entries, docstrings), self.compiled)
            yield rename_rows(self.program, {name.name for entry in entries for name in entry.names})
            yield argument_rename_rows(self.program)

    def plan(self) -> SearchPlan:
        """To search from the public things, the gradients, the wrappers and their callers, and the user's functions."""
        program, beneath, (entries, _) = self.program, self.given.beneath, self._public
        graph = CallGraph(callers_of(program, self._references.callees, beneath.callers), self._references.overrides)
        others = {row.symbol_id for row in _gradient_rows(program, self.files) if row.symbol_id}
        others.update(one for wrapper in wrapped_ops(program) for one in (wrapper, *graph.callers.get(wrapper, ())))
        if self.given.own_facts:
            others.update(
                i for i in self.ids if program.definitions[i].has_steps and program.definitions[i].kind != "module"
            )
        taken = beneath.searched | {entry.id for entry in entries}
        starts = public_starts(Runs(self.frames, leading=set(), own_ops=set()), entries)
        starts += [unlisted_start(program, function) for function in sorted(others - taken)]
        self.frames.forget()
        del self._references
        return SearchPlan(graph, sorted(starts, key=lambda start: start.thing.id), taken | others)

    def search(self, plan: SearchPlan, starts: list[Start]) -> list[Reached]:
        self._search = self._search or OpSearch(self.frames, plan.graph, self.compiled, self.given.own_ops)
        return self._search.run(starts, plan.taken)

    def op_rows(self, plan: SearchPlan, results: list[Reached]) -> tuple[list[Rows], TensorFlowLinkState]:
        """The results may come in any order, and some of them twice."""
        by_entry, planned = {one.entry_id: one for one in results}, {start.entry_id: start for start in plan.starts}
        found = [by_entry[entry_id] for entry_id in sorted(by_entry)]
        counts = self.given.beneath.counts + Counter(way.op for reached in found for way in reached.ways)
        entry_ops, direct = EntryOps(self.program, counts), defaultdict[int, set[str]](set)
        for function, op in (pair for reached in found for pair in reached.direct):
            direct[function].add(op)
        starts = (planned.get(reached.entry_id) or unlisted_start(self.program, reached.entry_id) for reached in found)
        checks = self._messages.checks
        rows: list[Rows] = [
            (row for start, reached in zip(starts, found, strict=True) for row in entry_ops.rows(start, reached)),
            [row for reached in found for row in reached.calls],
            [row for reached in found for row in reached.forms],
            [row for reached in found for row in reached.passages],
            # A `raise` belongs to an op if its function's main work is to call that op's wrapper.
            [OpCheckRow(op, one.id, "python", 0) for one in checks for op in sorted(direct.get(one.symbol_id, ()))],
        ]
        return rows, TensorFlowLinkState(
            plan.graph.callers, plan.taken | by_entry.keys(), counts, self._messages.next_id
        )


def _symbol_row(program: PythonProgram, symbol_id: int, keys: Keys, compiled: dict[int, int]) -> SymbolRow:
    definition, file = program.definitions[symbol_id], program.file_of[symbol_id]
    name = definition.name or file.module.rpartition(".")[2]
    qualified_name = f"{file.module}.{definition.qualified_name}".rstrip(".")
    return SymbolRow(
        id=symbol_id,
        language="python",
        kind=definition.kind,
        name=name,
        qualified_name=qualified_name,
        signature=_constructor(program, symbol_id) if definition.kind == "class" else definition.signature,
        path=file.path,
        line=definition.line,
        end_line=definition.end_line,
        declaration=file.path.endswith(".pyi"),
        bases=_spelt_bases(program, symbol_id),
        folded=name.lower(),
        col=definition.column,
        key=keys.of(file.path, qualified_name),
        parent_id=None if definition.kind == "module" else program.parent(symbol_id),
        definition_id=compiled.get(symbol_id),
    )


def _spelt_bases(program: PythonProgram, symbol_id: int) -> str | None:
    bases = program.definitions[symbol_id].bases
    steps = program.definitions[program.parent(symbol_id)].steps if bases else []
    return "; ".join(filter(None, (dotted_at(steps, unwrapped(steps, base)) for base in bases))) or None


def _constructor(program: PythonProgram, class_id: int) -> str | None:
    for name in ("__init__", "__new__"):
        method = program.member(program.mro_of(class_id), name)
        if isinstance(method, ResolvedObject) and (signature := program.definitions[method.id].signature):
            parameters = signature.partition("(")[2].removeprefix("self").removeprefix("cls").removeprefix(", ")
            return f"{program.definitions[class_id].name}({parameters.removesuffix(' -> None')}"
    return None


def _gradient_rows(program: PythonProgram, files: list[PythonFile]) -> Iterator[GradientRow]:
    for file in files:
        for op, scope, step, line in file.facts.gradients:
            if step is None:
                yield GradientRow(op, "python", None, file.path, line, None, Registry.PYTHON)
            elif isinstance(function := program.evaluate(file.first_id + scope, step, line + 1), ResolvedObject):
                definition, path = program.definitions[function.id], program.file_of[function.id].path
                yield GradientRow(op, "python", definition.name, path, definition.line, function.id, Registry.PYTHON)
            else:
                name = dotted_at(file.facts.definitions[scope].steps, step) or "(computed)"
                yield GradientRow(op, "python", name, file.path, line, None, Registry.PYTHON)
