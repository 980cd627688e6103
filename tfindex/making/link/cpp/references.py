"""Turns the meanings of every C++ file's steps into references and calls."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple, Protocol

from tfindex.common.rows import CallRow, UnresolvedRow
from tfindex.making.extract.cpp.facts import CppStep
from tfindex.making.extract.facts import COLUMN_BITS, Role
from tfindex.making.link.cpp.catalogue import IndexedSymbol
from tfindex.making.link.cpp.hierarchy import Hierarchy
from tfindex.making.link.cpp.scopes import FUNCTION_KINDS, TYPE_KINDS
from tfindex.making.link.references import RefRows
from tfindex.making.store.batches import Flat, Rows

USE, CALL, TYPE = int(Role.USE), int(Role.CALL), int(Role.TYPE)
CODE_KINDS = FUNCTION_KINDS | {"macro"}


class NamedFunction(NamedTuple):
    place: int
    owner: int
    target: IndexedSymbol


class FileLinks(NamedTuple):
    """All that comes of one file's steps. It holds while the file and every file's declarations stay the same."""

    refs: Flat
    calls: Flat
    callees: dict[int, set[int]]
    unresolved: Counter[str]
    functions: list[tuple[int, int, int]]  # Each as a `NamedFunction`, with its target's id.


class Bodies(Protocol):
    def steps(self, path: str) -> list[CppStep]: ...

    def linked_before(self, path: str) -> FileLinks | None: ...

    def keep(self, path: str, links: FileLinks) -> None: ...


class CppReferenceLinker:
    def __init__(self, hierarchy: Hierarchy, file_ids: dict[str, int]) -> None:
        self.hierarchy = hierarchy
        self.names = hierarchy.names
        self.file_ids = file_ids
        self.callees: dict[int, set[int]] = {}  # With every definition of each.
        self.functions_in: dict[str, list[NamedFunction]] = {}  # In the files that bind or register functions by name.

    def rows(self, bodies: Bodies) -> Iterator[Rows]:
        symbol, unresolved = self.names.program.symbol, Counter[str]()
        for file in self.names.files.values():  # First, so that no body's meaning depends on which others are linked.
            file.settle_declarations()
        self.names.are_settled = True
        for path in self.names.files:
            if (links := bodies.linked_before(path)) is None:
                bodies.keep(path, links := self._links(path, bodies.steps(path)))
            self.names.files[path].forget_steps()
            self.callees |= links.callees
            unresolved.update(links.unresolved)
            if links.functions:
                self.functions_in[path] = [
                    NamedFunction(place, owner, symbol(i)) for place, owner, i in links.functions
                ]
            yield from (links.refs, links.calls)
        yield (UnresolvedRow("cpp", name, count) for name, count in sorted(unresolved.items()))

    def _links(self, path: str, body_steps: list[CppStep]) -> FileLinks:
        file, definitions = self.names.files[path], self.hierarchy.definitions
        facts, first = file.facts, file.first
        owners = [None if symbol.kind == "namespace" else i for i, symbol in enumerate(facts.symbols, first)] + [None]
        refs, calls, functions = RefRows(self.file_ids[path]), dict[tuple[int, int, int], None](), []
        callees, unknown = defaultdict[int, set[int]](set), Counter[str]()
        for step, meaning in file.with_bodies(body_steps):
            place, owner_id = step.place, owners[step.owner]
            certain, called = meaning.certain, meaning.implicit_callees
            if target := meaning.target:
                kind, role = target.symbol.kind, step.role
                if role in (USE, TYPE):
                    role = TYPE if kind in TYPE_KINDS else USE
                symbol_id = definitions[target.id][0].id if target.id in definitions else target.id
                has_rivals = (
                    bool(meaning.rivals) or meaning.has_variants or self.hierarchy.has_only_specializations(target.id)
                )
                refs.add(place, symbol_id, owner_id, role, certain and not has_rivals)
                if kind in CODE_KINDS and role in (USE, CALL):
                    called = (target,)
                    functions.append((place, step.owner, target.id))
            elif meaning.unresolved:
                unknown[step.name] += 1
            if called and certain and owner_id:
                for callee in called:
                    bodies = definitions.get(callee.id) or (callee,)
                    callees[owner_id].update([body.id for body in bodies])
                    if callee.symbol.kind != "macro":
                        calls[owner_id, bodies[0].id, place >> COLUMN_BITS] = None
        return FileLinks(
            refs=refs.rows(),
            calls=Flat(CallRow, list(chain.from_iterable(calls))),
            callees=callees,
            unresolved=unknown,
            functions=sorted(functions) if facts.bindings or facts.lite_registrations or facts.lite_kernels else [],
        )
