"""Finds what each step of a C++ file means: by scope, includes, inheritance and the receiver's type."""

from functools import cached_property, lru_cache

from tfindex.making.extract.cpp import facts as kinds
from tfindex.making.extract.cpp.facts import CppStep, CppSymbol
from tfindex.making.extract.facts import COLUMN_BITS
from tfindex.making.link.cpp import types
from tfindex.making.link.cpp.catalogue import IndexedSymbol
from tfindex.making.link.cpp.declarations import Declarations
from tfindex.making.link.cpp.lookup import NameLookup
from tfindex.making.link.cpp.meanings import CALL, IMPORT, NOTHING, TYPE, USE, Meaning
from tfindex.making.link.cpp.members import MemberLookup
from tfindex.making.link.cpp.overloads import CallArgumentType, CallTypes, Overloads
from tfindex.making.link.cpp.program import CppProgram
from tfindex.making.link.cpp.scopes import CLASS_KINDS, FUNCTION_KINDS
from tfindex.making.link.cpp.types import Type

GLOBAL_NAMESPACE = Type("", namespace="")
SHARED_TYPES = 100_000


class CppNameResolver(Declarations):
    """Of all files. A declaration in one is read in the scope of that file, whichever other asks for it."""

    def __init__(self, program: CppProgram) -> None:
        super().__init__(program)
        overloads = Overloads(self)
        self.files = {path: FileNames(self, overloads, path) for path in program.facts}
        self.place_nested_classes()

    def meaning(self, path: str, position: int) -> Meaning:
        return self.files[path].meaning(position)


class FileNames:
    def __init__(self, declarations: Declarations, overloads: Overloads, path: str) -> None:
        self.facts = declarations.program.facts[path]
        self.first = declarations.program.first_ids[path]
        self.steps = self.facts.steps
        self.meanings: list[Meaning | None] = [None] * len(self.steps)
        self.members = MemberLookup(declarations, path)
        self.overloads = overloads
        self.lookup = NameLookup(self.members, self._used_namespaces)
        self._used: list[str] | None = None

    def settle_declarations(self) -> None:
        for position, known in enumerate(self.meanings):
            if known is None:
                self.meaning(position)

    def with_bodies(self, body_steps: list[CppStep]) -> list[tuple[CppStep, Meaning]]:
        """Every step with its meaning. Those of the bodies are then let go, since no other file needs them."""
        declared, used = len(self.steps), self._used
        self.steps, meanings = [*self.steps, *body_steps], self.meanings
        meanings += [None] * len(body_steps)
        for position, step in enumerate(body_steps, declared):
            if meanings[position] is None and step.kind != kinds.COMBINED:  # A call asks for the arguments it needs.
                meanings[position] = self._evaluate(step)
        found = [(step, meaning) for step, meaning in zip(self.steps, meanings, strict=True) if step.place and meaning]
        self.steps, self._used = self.facts.steps, used
        self.lookup.forget()
        del meanings[declared:]
        return found

    def forget_steps(self) -> None:
        """Other files need only the meanings of its declarations. This frees a fifth of the memory."""
        self.steps.clear()

    def meaning(self, position: int) -> Meaning:
        if (known := self.meanings[position]) is None:
            known = self.meanings[position] = self._evaluate(self.steps[position])
        return known

    def namespace_at(self, line: int) -> int:
        """The position of the innermost one among the file's symbols, or -1."""
        around = (position for position, space in self._namespaces if space.line <= line <= space.end_line)
        return max(around, default=-1)

    @cached_property
    def _namespaces(self) -> list[tuple[int, CppSymbol]]:
        return [(position, one) for position, one in enumerate(self.facts.symbols) if one.kind == "namespace"]

    def spelt(self, name: str, owner: int, role: int, line: int = 0) -> IndexedSymbol | None:
        """What a qualified name that a macro's expansion gives would mean inside that symbol."""
        first, *rest = name.removeprefix("::").split("::")
        meaning = self.lookup.name(first, owner, TYPE if rest else role, 1, line << COLUMN_BITS)
        for position, part in enumerate(rest, 1):
            meaning = self.lookup.qualified(meaning.type, part, role if position == len(rest) else TYPE, 1)
        return meaning.target

    def look_up(self, spelling: str, line: int) -> IndexedSymbol | None:
        """A function that a registration names."""
        found = self.spelt(spelling.partition("<")[0], self.namespace_at(line), CALL, line)
        return found if found and found.symbol.kind in FUNCTION_KINDS else None

    def _evaluate(self, step: CppStep) -> Meaning:
        kind, role = step.kind, step.role
        if kind == kinds.NAME:
            meaning = self.lookup.name(step.name, step.owner, role, step.argument_count, step.place)
            if meaning.target and meaning.target.symbol.kind in ("field", "method") and (own := self._this(step.owner)):
                meaning = self.members.member_as_accessed_on(meaning, own)
            elif meaning.unresolved and step.arguments:
                given = [self._argument(position).type for position in step.arguments]
                meaning = self.lookup.argument_dependent_lookup(step.name, given) or meaning
        elif kind in kinds.MEMBERS:
            before = self.meanings[step.via] or self.meaning(step.via)
            meaning = self.members.member(before.type, step.name, kind == kinds.ARROW, role, step.argument_count)
            if not before.certain:
                meaning = meaning._replace(certain=False)
        elif kind == kinds.QUALIFIED:
            before = self.meanings[step.via] or self.meaning(step.via)
            meaning = self.lookup.qualified(before.type, step.name, role, step.argument_count)
            if not before.certain:
                meaning = meaning._replace(certain=False)
        elif kind == kinds.GLOBAL:
            meaning = self.lookup.qualified(GLOBAL_NAMESPACE, step.name, role, step.argument_count)
        elif kind == kinds.TAGGED:
            meaning = self.lookup.tagged(step.name, step.owner)
        else:
            return self._unnamed(step)
        if meaning.inactive_branch_target and step.place >> COLUMN_BITS in self.facts.dead_lines:
            return self.members.chosen([meaning.inactive_branch_target], role, step.argument_count)._replace(
                certain=False
            )
        if meaning.rivals and role == CALL and len(step.arguments) == step.argument_count:
            meaning = self._called(meaning, step)
        elif role == USE and meaning.target and meaning.target.symbol.kind in FUNCTION_KINDS:
            meaning = meaning._replace(type=None)  # It is handed on, not called.
        if role == IMPORT and meaning.type and meaning.type.namespace:
            self._use_namespace(meaning.type.namespace)
        return meaning

    def _called(self, named: Meaning, step: CppStep) -> Meaning:
        """The overload that a call means. If that stays in doubt, so do the rivals."""
        written = tuple([self.meaning(given).type for given in step.template_arguments])
        call = CallTypes(tuple(map(self._argument, step.arguments)), named.receiver, written or None)
        function, certain = self.overloads.choose(named.rivals, call)
        result = self.members.type_in(function, self.members.declarations.declared(function).type, named.receiver)
        return named._replace(target=function, type=result, rivals=() if certain else named.rivals)

    def _argument(self, position: int) -> CallArgumentType:
        meaning, step = self.meaning(position), self.steps[position]
        given = meaning.type if meaning.certain else None
        named = self.steps[step.via] if step.kind == kinds.TEMPLATE else step
        is_computed = step.kind == kinds.COMBINED and step.name != "?"
        is_result = named.role == CALL or step.kind == kinds.APPLIED or is_computed
        if given is None or given == types.FOREIGN:
            return CallArgumentType(None, is_temporary=False)
        if step.kind == kinds.SHAPED and given.reference == "&&":
            return CallArgumentType(given, is_temporary=True)
        return CallArgumentType(given, is_temporary=is_result and given.reference != "&")

    def _this(self, owner: int) -> Type | None:
        classes = self.lookup.context(owner).classes
        return _object_of(classes[0], self.facts.symbols[owner].is_const) if classes else None

    def _unnamed(self, step: CppStep) -> Meaning:
        kind = step.kind
        if kind == kinds.SHAPED:
            before = self.meanings[step.via] or self.meaning(step.via)
            return _shaped(before.type, step.name, before.certain) if before.type else NOTHING
        if kind == kinds.THIS:
            return _shaped(own, "*", certain=True) if (own := self._this(step.owner)) else NOTHING
        if kind == kinds.COMBINED:
            operands = [self._argument(position).type for position in step.arguments]
            return Meaning(type=types.combined(step.name, operands))
        if kind == kinds.PARAMETER:
            return _plain(step.name, is_parameter=True)
        if kind == kinds.BUILTIN:
            return _plain(step.name, is_parameter=False)
        if kind == kinds.UNKNOWN:
            return NOTHING
        before = self.meaning(step.via)
        if kind == kinds.TEMPLATE:
            return _instantiated(before, tuple([self.meaning(given).type for given in step.template_arguments]))
        if (of := before.type) is None:
            return NOTHING
        if kind == kinds.COPIED:
            return Meaning(type=types.copied(of), certain=before.certain)
        if kind == kinds.CONSTRUCTED:
            return Meaning(implicit_callees=self.members.constructor(of, step.argument_count) if before.certain else ())
        if kind == kinds.APPLIED:
            return self.members.call_operator_of(of, step.argument_count)._replace(certain=before.certain)
        if (part := self.members.part(of, kind)) and of.reference == "&&" and not of.pointers:
            part = part._replace(reference="&&")  # `*std::move(optional)`
        return Meaning(type=part, certain=before.certain)

    def _use_namespace(self, namespace: str) -> None:
        if namespace not in (self._used or ()):
            self._used = [*self._used_namespaces(), namespace]
            self.lookup.forget()

    def _used_namespaces(self) -> list[str]:
        if self._used is None:
            self._used = []
            for step in self.facts.used_namespaces:
                self.meaning(step)  # Which adds to the list.
        return self._used


# Most types recur in many files. To share them spares time and memory.
@lru_cache(SHARED_TYPES)
def _shaped(of: Type, shape: str, certain: bool) -> Meaning:
    return Meaning(type=types.shaped(of, shape), certain=certain)


@lru_cache(SHARED_TYPES)
def _plain(name: str, is_parameter: bool) -> Meaning:
    return Meaning(type=Type(name, is_parameter=is_parameter))


@lru_cache(SHARED_TYPES)
def _object_of(cls: IndexedSymbol, const: bool) -> Type:
    return Type(cls.symbol.name, cls, const=const)


@lru_cache(SHARED_TYPES)
def _instantiated(template: Meaning, given: tuple[Type | None, ...]) -> Meaning:
    target, written = template.target, template.type
    if (written and written.name in types.CASTS and not written.cls) or (target and target.symbol.name in types.CASTS):
        wanted = next(iter(given), None)
        is_a_position = wanted and types.is_number(wanted) and (written and written.name) == "get"  # `std::get<1>`
        return NOTHING if is_a_position else Meaning(type=wanted)
    if written is None:
        return NOTHING
    if target and target.symbol.kind not in CLASS_KINDS:
        return Meaning(type=types.filled(written, target.symbol.parameters, given), certain=template.certain)
    name = "unique_ptr" if written.name in types.MAKERS else written.name
    return Meaning(type=Type(name, written.cls, given), certain=template.certain)
