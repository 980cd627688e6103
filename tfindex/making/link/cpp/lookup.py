"""Finds a name by scope: among macros, in the enclosing classes, and in the namespaces around and in use."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from tfindex.making.extract.facts import COLUMN_BITS
from tfindex.making.link.cpp import types
from tfindex.making.link.cpp.catalogue import IndexedSymbol
from tfindex.making.link.cpp.meanings import BASE, CALL, NOTHING, TYPE, UNRESOLVED, Meaning
from tfindex.making.link.cpp.members import MemberLookup
from tfindex.making.link.cpp.scopes import CLASS_KINDS, TYPE_KINDS, qualified
from tfindex.making.link.cpp.types import FOREIGN, Type

# The class whose methods are chained in or after each registering macro.
BUILDERS = {
    "REGISTER_OP": "tensorflow::register_op::OpDefBuilderWrapper",
    "REGISTER_KERNEL_BUILDER": "tensorflow::register_kernel::Name",
    "REGISTER_XLA_CONV_OP": "tensorflow::XlaOpRegistrationBuilder",
    "REGISTER_XLA_OP": "tensorflow::XlaOpRegistrationBuilder",
}
MAKE_THEIR_BUILDER = ("REGISTER_OP",)
OTHER_LIBRARIES = ("std", "absl", "llvm", "Eigen")  # Their namespaces, in which TensorFlow specialises templates.
# Abseil defines these too, and the header that comes later wins.
ABSEILS_MACROS = {
    "absl/log/log.h": re.compile(r"D?V?LOG(_IF|_EVERY_\w+|_FIRST_N|_IS_ON)?"),
    "absl/log/check.h": re.compile(r"[DQ]?CHECK(_EQ|_NE|_LE|_LT|_GE|_GT)?"),
}


class Context(NamedTuple):
    classes: tuple[IndexedSymbol, ...]  # From the inside out.
    namespaces: tuple[str, ...]


class NameLookup:
    """As one file sees the program."""

    def __init__(self, members: MemberLookup, used_namespaces: Callable[[], list[str]]) -> None:
        self.members = members
        self.declarations = members.declarations
        self.path = members.path
        self.facts = members.facts
        self.first = members.first
        self._used_namespaces = used_namespaces
        self._contexts: dict[int, Context] = {}
        self._found: dict[tuple[object, ...], Meaning] = {}
        self._registrar = ""  # The macro of BUILDERS whose arguments are being read.

    def forget(self) -> None:
        self._found.clear()
        self._contexts.clear()
        self.members.forget()

    def name(self, name: str, owner: int, role: int, count: int, place: int) -> Meaning:
        scopes = self.declarations.scopes
        if name in scopes.macros.by_name and (macro := self._macro(name, role, place >> COLUMN_BITS)):
            self._registrar = name if name in BUILDERS else self._registrar
            return macro._replace(type=self._builder(BUILDERS[name])) if name in MAKE_THEIR_BUILDER else macro
        if name == "Name" and role == CALL and self._registrar:  # It is written in the macro's own scope.
            builder, self._registrar = self._builder(BUILDERS[self._registrar]), ""
            if builder and builder.cls:
                return (
                    self.members.chosen([builder.cls], role, count)
                    if builder.name == name
                    else self.qualified(builder, name, role, count)
                )
        if name not in scopes.names:
            return _unindexed_meaning(name, role)
        context = self._contexts.get(owner) or self.context(owner)
        in_macro = owner >= 0 and self.facts.symbols[owner].kind == "macro"
        if in_macro and role != CALL and name[:1].islower() and role != TYPE and not name.startswith("k"):
            return NOTHING  # Likely a variable of the function that uses the macro.
        key = (context.classes[0].id if context.classes else context.namespaces[0], name, role, count)
        if (meaning := self._found.get(key)) is None:
            meaning = self._search(context, name, role, count)
            if not self.declarations.open_classes:
                self._found[key] = meaning
        return meaning

    def _builder(self, whole_name: str) -> Type | None:
        found = self.declarations.scopes.declared.in_headers(whole_name)
        return Type(found[0].symbol.name, found[0]) if found else None

    def _macro(self, name: str, role: int, line: int) -> Meaning | None:
        """A file may define one name many times. The last definition above the line counts, if it is compiled."""
        macros = self.declarations.scopes.macros
        own = [macro for macro in macros.in_file(name, self.path) if macro.symbol.line <= line]
        if own:
            meaning = self._last_defined(own, line)
        elif (meaning := self._found.get((name,), NOTHING)) is NOTHING:
            visible = macros.visible_from(name, self.path)
            live = [macro for macro in visible if not macro.symbol.is_dead]
            first = next(iter(live or visible), None)
            if first and self._is_redefined(first):
                first = None
            meaning = self._found[name,] = Meaning(first, has_variants=len(live) != 1)
        macro = meaning.target
        return meaning if macro and (role == CALL or not macro.symbol.arity[0] or name[:3].isupper()) else None

    def _is_redefined(self, macro: IndexedSymbol) -> bool:
        rivals = (header for header, names in ABSEILS_MACROS.items() if names.fullmatch(macro.symbol.name))
        return any(self.declarations.program.includes.comes_after(self.path, one, macro.path) for one in rivals)

    def _last_defined(self, macros: list[IndexedSymbol], line: int) -> Meaning:
        """It is sure if each `#if` branch around the definition is known to be compiled, or holds the line too."""
        is_dead_here = line in self.facts.dead_lines
        seen = [macro for macro in macros if is_dead_here or not macro.symbol.is_dead] or macros
        around = (branch for branch in self.facts.branches if seen[-1].symbol.line in branch.lines)
        is_sure = len(seen) == 1 or all(branch.is_compiled or line in branch.lines for branch in around)
        return Meaning(seen[-1], has_variants=not is_sure)

    def _search(self, context: Context, name: str, role: int, count: int) -> Meaning:
        wants_type = role in (TYPE, BASE)
        fallback = None
        for cls in context.classes[1:] if role == BASE else context.classes:
            if name == cls.symbol.name:
                return self.members.chosen([cls], role, count)
            if found := self.declarations.members(cls).get(name):
                if not wants_type or found[0].symbol.kind in TYPE_KINDS:
                    return self.members.chosen(found, role, count)
                fallback = fallback or self.members.chosen(found, role, count)
        spaces = [*context.namespaces, *self._used_namespaces()]
        for space in spaces:
            if meaning := self._in_namespace(space, name, role, count):
                if not wants_type or meaning.target is None or meaning.target.symbol.kind in TYPE_KINDS:
                    return meaning
                fallback = fallback or meaning
        if fallback:
            return fallback
        for cls in context.classes:  # The name of a base class from another namespace.
            if base := next((base for base in self.declarations.bases(cls) if base.symbol.name == name), None):
                return self.members.chosen([base], role, count)
        unseen = next(
            filter(None, (self._find_in_unincluded_headers(space, name, role, count) for space in spaces)), None
        )
        return unseen or Meaning(type=Type(name) if wants_type else None, unresolved=role == CALL)

    def _in_namespace(self, space: str, name: str, role: int, count: int) -> Meaning | None:
        scopes, whole = self.declarations.scopes, qualified(space, name)
        if whole in scopes.declared.by_name and (found := scopes.declared.visible_from(whole, self.path)):
            if found[0].symbol.specialization and all(
                placed.symbol.specialization and placed.symbol.kind in CLASS_KINDS for placed in found
            ):
                return self._specialisation(found, role, count)
            return self.members.chosen(found, role, count)
        return _namespace(name, whole) if whole in scopes.namespaces and role != CALL else None

    def _specialisation(self, found: list[IndexedSymbol], role: int, count: int) -> Meaning:
        """The template itself is only announced, or is another library's, as `std::hash` is."""
        if found[0].symbol.scope in OTHER_LIBRARIES:
            return Meaning(type=FOREIGN)
        return self.members.chosen(found, role, count)._replace(has_variants=True)

    def tagged(self, name: str, owner: int) -> Meaning:
        """`struct A` announces the class, which is often defined where only the library itself sees it."""
        declared = self.declarations.scopes.declared
        for whole in (qualified(space, name) for space in self.context(owner).namespaces):
            for found in (declared.visible_from(whole, self.path), declared.all(whole)):
                if classes := [placed for placed in found if placed.symbol.kind in CLASS_KINDS]:
                    return self.members.chosen(classes, TYPE, 0)._replace(certain=len(classes) == 1)
        return Meaning(type=Type(name))

    def argument_dependent_lookup(self, name: str, given: list[Type | None]) -> Meaning | None:
        """C++ also looks for a function in the namespaces of its arguments' classes."""
        spaces = dict.fromkeys(one.cls.symbol.scope for one in given if one and one.cls)
        return next(filter(None, (self._in_namespace(space, name, CALL, len(given)) for space in spaces)), None)

    def _find_in_unincluded_headers(self, space: str, name: str, role: int, count: int) -> Meaning | None:
        """Declared in a header that this file does not reach. That is sure only of a class that it sees announced."""
        scopes, whole = self.declarations.scopes, qualified(space, name)
        found = [placed for placed in scopes.declared.in_headers(whole) if not placed.symbol.specialization]
        if not found:
            return None
        is_one_class = len({placed.path for placed in found}) == 1 and found[0].symbol.kind in CLASS_KINDS
        is_sure = is_one_class and scopes.is_forward_declared(whole, self.path)
        return self.members.chosen(found, role, count)._replace(certain=is_sure)

    def qualified(self, scope: Type | None, name: str, role: int, count: int) -> Meaning:
        """A qualifier that is not in the index ends the search: `absl::OkStatus` is not TensorFlow's."""
        if scope is None or scope.is_parameter:
            return UNRESOLVED if name in self.declarations.scopes.names else NOTHING
        if scope.cls:
            if name == scope.cls.symbol.name:  # `using Base::Base`
                return self.members.chosen([scope.cls], role, count)
            return self.members.own_member(scope, name, role, count) or NOTHING
        if scope.namespace is None:
            is_iterator = scope.arguments and name.endswith("iterator")
            return Meaning(type=types.foreign_member(scope, name)) if is_iterator else _unindexed_meaning(name, role)
        key = (scope.namespace, "::", name, role, count)
        if (meaning := self._found.get(key)) is None:
            meaning = self._in_namespace(scope.namespace, name, role, count) or self._find_in_unincluded_headers(
                scope.namespace, name, role, count
            )
            meaning = self._found[key] = meaning or _unindexed_meaning(name, role)
        return meaning

    def context(self, owner: int) -> Context:
        if (context := self._contexts.get(owner)) is None:
            context = self._contexts[owner] = self._find_context(owner)
        return context

    def _find_context(self, owner: int) -> Context:
        if owner < 0:
            return Context((), ("",))
        placed = self.declarations.program.symbol(self.first + owner)
        symbol = placed.symbol
        if symbol.kind in ("macro", "shape_function", "binding"):
            return self.context(-1 if symbol.inside is None else symbol.inside)
        classes = [placed] if symbol.kind in CLASS_KINDS else []
        while (outer := self.declarations.home(placed)) and outer not in classes:
            classes.append(placed := outer)
        scope = qualified(symbol.scope, symbol.name) if symbol.kind == "namespace" else placed.symbol.scope
        return Context(tuple(classes), _namespaces_around(scope))


@lru_cache(10_000)
def _namespaces_around(scope: str) -> tuple[str, ...]:
    parts = scope.split("::") if scope else []
    return (*("::".join(parts[:length]) for length in range(len(parts), 0, -1)), "")


@lru_cache(10_000)
def _namespace(name: str, whole: str) -> Meaning:
    return Meaning(type=Type(name, namespace=whole))


@lru_cache(50_000)
def _unindexed_meaning(name: str, role: int) -> Meaning:
    """Guesses the type of a name that is not in the index.

    The name counts as a type if it is used as one, or is a known template.
    """
    if role in (TYPE, BASE) or name in types.TEMPLATES:
        return Meaning(type=Type(name))
    if name.startswith("DT_"):
        return Meaning(type=Type("DataType"))
    return Meaning(type=types.RESULTS.get(name, FOREIGN if name[:1].isupper() else None))
