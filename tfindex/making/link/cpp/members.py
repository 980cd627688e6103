"""Finds a member by its receiver's type, and chooses among the declarations of one name."""

import re
from functools import cached_property

from tfindex.making.extract.cpp import facts as kinds
from tfindex.making.link.cpp import types
from tfindex.making.link.cpp.catalogue import IndexedSymbol
from tfindex.making.link.cpp.declarations import Declarations
from tfindex.making.link.cpp.meanings import BASE, CALL, NOTHING, OUTSIDE, TYPE, UNRESOLVED, Meaning
from tfindex.making.link.cpp.scopes import CLASS_KINDS, FUNCTION_KINDS, TYPE_KINDS, Members, qualified
from tfindex.making.link.cpp.templates import best_fit
from tfindex.making.link.cpp.types import Type

# An object of unknown type that has one of these is likelier a standard container, a proto or an Eigen tensor.
COMMON_MEMBERS = frozenset(
    {"size", "begin", "end", "empty", "data", "clear", "get", "find", "at", "first", "second", "name", "value", "ok"}
    | {"reset", "insert", "push_back", "emplace_back", "back", "front", "count", "resize", "reserve", "device", "type"}
)
PLAIN_TYPE = re.compile(r"(?!true|false|k[A-Z]|DT_)[A-Za-z_:][\w:]*")  # As a template's argument: no value.


class MemberLookup:
    """As one file sees the classes."""

    def __init__(self, declarations: Declarations, path: str) -> None:
        self.declarations = declarations
        self.path = path
        self.facts = declarations.program.facts[path]
        self.first = declarations.program.first_ids[path]
        self._siblings: dict[int, list[IndexedSymbol]] = {}
        self._found: dict[tuple[object, ...], Meaning] = {}

    def forget(self) -> None:
        self._found.clear()

    def member(self, of: Type | None, name: str, by_arrow: bool, role: int, count: int) -> Meaning:
        key = (of, name, by_arrow, role, count)
        if (meaning := self._found.get(key)) is None:
            meaning = self._member(of, name, by_arrow, role, count)
            if self.declarations.are_settled:
                self._found[key] = meaning
        return meaning

    def _member(self, of: Type | None, name: str, by_arrow: bool, role: int, count: int) -> Meaning:
        if by_arrow and of and of.pointers:
            of, by_arrow = types.pointed_to(of), False
        elif by_arrow and of and of.name in types.POINTERS:
            of = types.argument(of, 0)
        if of is None or of.is_parameter:
            return self._guess(name, role, count)
        if of.cls and (meaning := self.own_member(of, name, role, count)):
            return meaning
        if of.cls and by_arrow and (arrow := self.own_member(of, "operator->", CALL, 0)) and arrow.type != of:
            return self.member(arrow.type, name, bool(arrow.type and arrow.type.pointers), role, count)
        return Meaning(type=types.foreign_member(of, name))

    def own_member(self, of: Type, name: str, role: int, count: int) -> Meaning | None:
        assert of.cls is not None
        classes = self._classes_of(of, of.cls) if of.cls.symbol.parameters or of.cls.symbol.specialization else [of.cls]
        key = (classes[0].id, len(classes), name, role, count)
        if (meaning := self._found.get(key)) is None:
            each = [found for cls in classes if (found := self.declarations.members(cls).get(name))]
            if not each:
                return None
            has_variants = len(each) > 1 and len({found[0].id for found in each}) > 1
            meaning = self.chosen(each[0], role, count)
            meaning = self._found[key] = meaning._replace(has_variants=True) if has_variants else meaning
        return self.member_as_accessed_on(meaning, of)

    def _classes_of(self, of: Type, template: IndexedSymbol) -> list[IndexedSymbol]:
        """The template and its specialisations; only one of them, if the arguments settle which."""
        if (siblings := self._siblings.get(template.id)) is None:
            others = [one for one in self.declarations.siblings(template, self.path) if one.id != template.id]
            siblings = self._siblings[template.id] = [template, *others]
        if len(siblings) == 1:
            return siblings
        spellings = tuple(
            one.name
            for one in of.arguments
            if one and not (one.arguments or one.pointers or types.may_alias_any_type(one))
        )
        is_by_name = all(PLAIN_TYPE.fullmatch(pattern) for one in siblings for pattern in one.symbol.specialization)
        if is_by_name and spellings and len(spellings) == len(of.arguments):
            fit = best_fit(siblings, spellings, self.declarations.program.includes)
            return [fit.cls] if fit else siblings
        return siblings

    def member_as_accessed_on(self, member: Meaning, holder: Type) -> Meaning:
        """Returns the member as accessed on an object of type `holder`, with that type's template arguments and
        `const` applied. The holder is kept for choosing an overload later."""
        if member.target is None:
            return member
        found = self.type_in(member.target, member.type, holder)
        symbol = member.target.symbol
        if holder.const and symbol.kind == "field" and found and not found.reference and not symbol.is_mutable:
            found = types.shaped(found, "const")
        if member.rivals:
            return member._replace(type=found, receiver=holder)
        return member if found is member.type else member._replace(type=found)

    def type_in(self, member: IndexedSymbol, written: Type | None, holder: Type | None) -> Type | None:
        """What a member's type comes to in that object, which may have it from a base that is a template."""
        if holder is None:
            return written
        is_a_container = holder.name in types.MAPS or holder.name in types.SEQUENCES
        if is_a_container and holder.arguments:  # TensorFlow's own act as the standard ones.
            return types.foreign_member(holder, member.symbol.name)
        if written is None or not (written.is_parameter or written.arguments):
            return written
        home = self.declarations.as_base(holder, self.declarations.home(member)) or holder
        return types.filled(written, home.cls.symbol.parameters, home.arguments) if home.cls else written

    def _guess(self, name: str, role: int, count: int) -> Meaning:
        """By the name alone, if only one class in sight has such a member."""
        if name not in self.declarations.scopes.names:
            return NOTHING
        if name in COMMON_MEMBERS:
            return UNRESOLVED
        if (meaning := self._found.get(key := ("?", name, role, count))) is None:
            sees = self.declarations.program.includes.sees
            found = [
                m
                for m in self.declarations.scopes.holders.get(name, ())
                if m.path != self.path and sees(self.path, m.path)
            ]
            found += self._members_in_file.get(name, [])
            is_one = len({member.symbol.scope for member in found}) == 1
            meaning = self._found[key] = (
                self.chosen(found, role, count)._replace(certain=False) if is_one else UNRESOLVED
            )
        return meaning

    @cached_property
    def _members_in_file(self) -> Members:
        own: Members = {}
        for placed in self.declarations.program.in_file(self.path):
            if placed.symbol.inside is not None and placed.symbol.kind in ("method", "field"):
                own.setdefault(placed.symbol.name, []).append(placed)
        return own

    def chosen(self, found: list[IndexedSymbol], role: int, count: int) -> Meaning:
        """The meaning of a name that all of these declare."""
        if not (self.declarations.are_settled and self._is_alike_everywhere(found, role)):
            return self._chosen(found, role, count)
        shared, key = self.declarations.chosen, (tuple(found), role, count)
        return shared.get(key) or shared.setdefault(key, self._chosen(found, role, count))

    def _is_alike_everywhere(self, found: list[IndexedSymbol], role: int) -> bool:
        """Whether the choice among them depends on nothing that this file declares or includes."""
        if len(found) > 1:
            return all(one.path != self.path and one.symbol.kind in FUNCTION_KINDS for one in found)
        kind = found[0].symbol.kind
        return kind in FUNCTION_KINDS or kind in CLASS_KINDS or (kind != "using" and role != CALL)

    def _chosen(self, found: list[IndexedSymbol], role: int, count: int) -> Meaning:
        live = [placed for placed in found if not placed.symbol.is_dead]
        if 0 < len(live) < len(found):
            twin = next((placed for placed in found if placed.symbol.is_dead and placed.path == self.path), None)
            return self.chosen(live, role, count)._replace(inactive_branch_target=twin)
        rivals: tuple[IndexedSymbol, ...] = ()
        has_variants = False
        if len(found) > 1:
            brings_more = any(placed.symbol.kind == "using" for placed in found)
            found = [placed for placed in found if placed.symbol.kind != "using"] or found
            functions = [placed for placed in found if placed.symbol.kind in FUNCTION_KINDS]
            if functions and role not in (TYPE, BASE):
                has_variants = brings_more or any(placed.symbol.is_specialised for placed in functions)
                has_variants |= role == CALL and not any(_takes(placed, count) for placed in functions)
                found = [_overload(functions, count if role == CALL else None)]
                rivals = self._rivals(functions, count if role == CALL else None)
            else:
                found = [min(found, key=self._unlikeliness)]
                has_variants = found[0] in functions and bool(self._rivals(functions, None))
        placed = found[0]
        symbol = placed.symbol
        if symbol.kind in CLASS_KINDS:
            named = Type(symbol.name, placed)
            return Meaning(placed, named, implicit_callees=self.constructor(named, count) if role == CALL else ())
        if symbol.kind == "enumerator" and (enum := self.declarations.home(placed)) and enum.symbol.kind == "enum":
            return Meaning(placed, Type(enum.symbol.name, enum))
        declared = self.declarations.declared(placed)
        if symbol.kind == "using":
            return self._using_targets(declared, role, count)
        if role == CALL and declared.type and symbol.kind not in FUNCTION_KINDS:
            if symbol.kind == "alias":
                return Meaning(placed, declared.type, implicit_callees=self.constructor(declared.type, count))
            return self.call_operator_of(declared.type, count)._replace(target=placed)
        return Meaning(placed, declared.type, rivals=rivals, has_variants=has_variants)

    def _rivals(self, functions: list[IndexedSymbol], count: int | None) -> tuple[IndexedSymbol, ...]:
        """Those that take so many arguments, if they are not all declarations of one function."""
        takers = [one for one in functions if count is None or _takes(one, count)]
        if len(takers) < 2:
            return ()
        generic = [one for one in takers if not one.symbol.is_specialised] or takers
        distinct = {(self.declarations.signature(one), one.symbol.is_template): one for one in reversed(generic)}
        return tuple(reversed(distinct.values())) if len(distinct) > 1 else ()

    def _unlikeliness(self, placed: IndexedSymbol) -> tuple[bool, bool, bool]:
        return placed.symbol.kind not in TYPE_KINDS, bool(placed.symbol.specialization), placed.path != self.path

    def _using_targets(self, named: Meaning, role: int, count: int) -> Meaning:
        """What a `using` declaration stands for, with all its overloads."""
        if named.target is None:
            return Meaning(type=named.type)
        symbol = named.target.symbol
        overloads = self.declarations.scopes.declared.in_file(qualified(symbol.scope, symbol.name), named.target.path)
        return self.chosen(
            [placed for placed in overloads if placed.symbol.kind != "using"] or [named.target], role, count
        )

    def part(self, of: Type, kind: int) -> Type | None:
        """What `*a`, `a[i]` or a loop over `a` gives."""
        if of.pointers:
            return types.pointed_to(of)
        if kind == kinds.TARGET and of.name in types.POINTERS:
            return types.argument(of, 0)
        if of.cls and of.name not in types.SEQUENCES and of.name not in types.MAPS:
            method = {kinds.TARGET: "operator*", kinds.ITEM: "operator[]", kinds.ELEMENT: "begin"}[kind]
            if (found := self.own_member(of, method, CALL, int(kind == kinds.ITEM))) is None:
                return of
            if found.rivals and of.const:
                const_one = max(found.rivals, key=lambda one: one.symbol.is_const)
                found = Meaning(type=self.type_in(const_one, self.declarations.declared(const_one).type, of))
            return self.part(found.type, kinds.TARGET) if found.type and kind == kinds.ELEMENT else found.type
        if kind == kinds.TARGET:
            return of
        return types.item_of(of) if kind == kinds.ITEM else types.element_of(of)

    def call_operator_of(self, of: Type, count: int) -> Meaning:
        """A functor's template arguments are seldom known here, so every specialisation's `operator()` may run."""
        if of.cls is None:
            return OUTSIDE if of.name != "function" and not of.is_parameter else NOTHING
        each = (
            self.declarations.members(cls).get("operator()") for cls in self.declarations.siblings(of.cls, self.path)
        )
        callees = tuple(_overload(found, count) for found in each if found)
        return Meaning(type=self.declarations.declared(callees[0]).type if callees else None, implicit_callees=callees)

    def constructor(self, of: Type, count: int) -> tuple[IndexedSymbol, ...]:
        found = self.declarations.scopes.constructors.get(of.cls.id) if of.cls else None
        return (_overload(found, count),) if found else ()


def _takes(function: IndexedSymbol, count: int) -> bool:
    fewest, most = function.symbol.arity
    return fewest <= count <= most


def _overload(functions: list[IndexedSymbol], count: int | None) -> IndexedSymbol:
    """The first that takes so many arguments. Their types are compared later, if it has rivals."""
    return next((placed for placed in functions if count is not None and _takes(placed, count)), functions[0])
