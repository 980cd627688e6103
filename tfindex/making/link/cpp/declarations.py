"""What is the same for every C++ file: the types of declarations, and the bases and members of classes."""

from abc import ABC, abstractmethod
from functools import lru_cache

from tfindex.making.link.cpp import types
from tfindex.making.link.cpp.catalogue import IndexedSymbol
from tfindex.making.link.cpp.meanings import NOTHING, Meaning
from tfindex.making.link.cpp.program import CppProgram
from tfindex.making.link.cpp.scopes import CLASS_KINDS, Members, Scopes, qualified
from tfindex.making.link.cpp.templates import best_fit
from tfindex.making.link.cpp.types import Type

MAX_DEPTH = 30  # Of aliases or bases that wait for one another. Python's stack has room for no more.


class Declarations(ABC):
    def __init__(self, program: CppProgram) -> None:
        self.program = program
        self.scopes = Scopes(program)
        self._declared: dict[int, Meaning] = {}
        self._bases: dict[int, list[IndexedSymbol]] = {}
        self._members: dict[int, Members] = {}
        self._parameters: dict[int, tuple[Type | None, ...]] = {}
        self._depth = 0
        self.open_classes = 0  # Whose bases are being looked for. Until they are found, no look-up is kept.
        self.are_settled = False  # From then on, what is found in one file's bodies may serve another's.
        self.chosen: dict[tuple[tuple[IndexedSymbol, ...], int, int], Meaning] = {}  # By namesakes, role and arguments.

    @abstractmethod
    def meaning(self, path: str, position: int) -> Meaning:
        """Of a step of a file's declarations."""

    def place_nested_classes(self) -> None:
        """`class A::B {...};` is written outside `A`, and is a member of it."""
        for placed in self.program.written():
            if placed.symbol.home and placed.symbol.kind in CLASS_KINDS and (outer := self.home(placed)):
                self.scopes.members[outer.id].setdefault(placed.symbol.name, []).append(placed)
                self._members.clear()

    def declared(self, placed: IndexedSymbol) -> Meaning:
        """The meaning of the type that a symbol is declared with."""
        if (known := self._declared.get(placed.id)) is None:
            self._declared[placed.id] = known = NOTHING  # Ends a cycle.
            if self._depth < MAX_DEPTH:
                self._depth += 1
                known = self._declared[placed.id] = self.meaning(placed.path, placed.symbol.type)
                self._depth -= 1
        return known

    def parameters(self, function: IndexedSymbol) -> tuple[Type | None, ...]:
        if (known := self._parameters.get(function.id)) is None:
            steps = function.symbol.parameter_steps
            self._parameters[function.id] = (None,) * len(steps)  # Ends a cycle.
            known = self._parameters[function.id] = tuple([self.meaning(function.path, step).type for step in steps])
        return known

    def signature(self, function: IndexedSymbol) -> object:
        """Equal for a function's declaration and its definition, however each spells the types."""
        written = zip(self.parameters(function), function.symbol.parameter_types.split(" "), strict=False)
        parameters = tuple([_spelt_any_way(one) if one else word for one, word in written])
        return parameters, function.symbol.is_const, function.symbol.is_variadic

    def ancestors(self, cls: IndexedSymbol) -> list[IndexedSymbol]:
        """The class, and all its bases."""
        found = [cls]
        for one in found:
            found += [base for base in self.bases(one) if base not in found and len(found) < MAX_DEPTH]
        return found

    def as_base(self, of: Type, base: IndexedSymbol | None) -> Type | None:
        """`A<int>` for an object of `class B : A<int>`."""
        lineage = [of]
        for one in lineage:
            if one.cls is None or len(lineage) > MAX_DEPTH:
                continue
            if one.cls == base:
                return one
            written = (self.meaning(one.cls.path, step).type for step in one.cls.symbol.base_steps)
            filled = (types.filled(named, one.cls.symbol.parameters, one.arguments) for named in written)
            lineage += filter(None, filled) if self.bases(one.cls) else ()
        return None

    def bases(self, cls: IndexedSymbol) -> list[IndexedSymbol]:
        if cls.id not in self._bases:
            self._bases[cls.id] = []
            self.open_classes += 1
            steps = cls.symbol.base_steps if self.open_classes < MAX_DEPTH else ()
            named = [self.meaning(cls.path, step).type for step in steps]
            self.open_classes -= 1
            self._bases[cls.id] = [base.cls for base in named if base and base.cls and base.cls.id != cls.id]
            self._members.pop(cls.id, None)
        return self._bases[cls.id]

    def members(self, cls: IndexedSymbol) -> Members:
        """With those that it inherits."""
        if (known := self._members.get(cls.id)) is None:
            bases = self.bases(cls)
            known = self._members[cls.id] = self.scopes.members.get(cls.id, {})
            if bases and self._depth < MAX_DEPTH:
                inherited: Members = {}
                self._depth += 1
                for base in reversed(bases):
                    inherited |= self.members(base)
                self._depth -= 1
                known = self._members[cls.id] = inherited | known
        return known

    def home(self, placed: IndexedSymbol) -> IndexedSymbol | None:
        """The class that a symbol belongs to, wherever it is written."""
        symbol = placed.symbol
        if symbol.inside is not None:
            return self.program.symbol(self.program.first_ids[placed.path] + symbol.inside)
        named = self.meaning(placed.path, symbol.home).type
        if named is None or named.cls is None:
            return None
        if symbol.specialization and len(siblings := self.siblings(named.cls, placed.path)) > 1:
            fit = best_fit(siblings, symbol.specialization, self.program.includes, placed.path)
            return fit.cls if fit else named.cls
        return named.cls

    def siblings(self, cls: IndexedSymbol, path: str) -> list[IndexedSymbol]:
        """A template and the specialisations of it that a file sees."""
        if not cls.symbol.parameters and not cls.symbol.specialization:
            return [cls]
        named = self.scopes.declared.visible_from(qualified(cls.symbol.scope, cls.symbol.name), path)
        classes = [other for other in named if other.symbol.kind in CLASS_KINDS]
        return [other for other in classes if other.symbol.is_dead == cls.symbol.is_dead] or [cls]


@lru_cache(20_000)
def _spelt_any_way(parameter: Type) -> object:
    return types.outline(parameter), parameter.shape
