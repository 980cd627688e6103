"""How well an argument of one type fits a parameter of another, by C++'s ranks. Doubt widens the answer."""

from enum import IntEnum
from typing import NamedTuple

from tfindex.making.link.cpp import types
from tfindex.making.link.cpp.catalogue import IndexedSymbol
from tfindex.making.link.cpp.declarations import Declarations
from tfindex.making.link.cpp.types import Type


class Rank(IntEnum):
    EXACT = 0
    PROMOTED = 1
    CONVERTED = 2
    TESTED = 3  # A pointer, as a `bool`.
    BY_A_CLASS = 4  # A constructor or a conversion operator.
    NEVER = 5


class ConversionRankRange(NamedTuple):
    """The rank lies between these."""

    best: Rank
    worst: Rank


EXACT, PROMOTED, CONVERTED, TESTED, BY_A_CLASS, NEVER = (ConversionRankRange(rank, rank) for rank in Rank)
ANY_FIT = ConversionRankRange(Rank.EXACT, Rank.NEVER)
PERHAPS_PROMOTED, PERHAPS_A_BASE = (
    ConversionRankRange(Rank.PROMOTED, Rank.NEVER),
    ConversionRankRange(Rank.CONVERTED, Rank.NEVER),
)
PERHAPS_BY_A_CLASS = ConversionRankRange(Rank.BY_A_CLASS, Rank.NEVER)

PROMOTIONS = dict.fromkeys(("bool", "char", "int8_t", "uint8_t", "int16_t", "uint16_t"), "int32_t")
PROMOTIONS |= {"float": "double"}
# Classes of the standard library and of Abseil, with what each is made from without a word.
MADE_FROM = {
    "string": ("char*", "tstring"),
    "string_view": ("char*", "tstring", "string"),
    "function": ("lambda", "nullptr_t"),
    "unique_ptr": ("nullptr_t",),
    "shared_ptr": ("nullptr_t", "unique_ptr"),
    **dict.fromkeys(("Status", "vector", "InlinedVector", "set", "map", "unordered_map", "flat_hash_map", "pair"), ()),
}
PROTOS = ("Proto", "Def", "AttrValue", "AttrList", "Library")  # The ends of generated classes' names. Those are final.
VIEWS = frozenset({"Span", "ArrayRef"})
WITH_NO_CLASS = frozenset({"lambda", "nullptr_t"})


def same(one: Type | None, other: Type | None, depth: int = types.MAX_NESTING) -> bool | None:
    """Whether two types are equal, ignoring `const` and `&`.

    Returns None if that is unknown. A template parameter in `other` matches any type.
    """
    if one is None or other is None or not depth:
        return None
    if other.is_parameter and one.pointers >= other.pointers:
        return True
    if other.is_parameter and not one.is_parameter:
        return False
    if types.may_alias_any_type(one) or types.may_alias_any_type(other):
        return None
    if one.pointers != other.pointers or types.identity(one) != types.identity(other):
        return False
    if not one.arguments and other.arguments:
        return True if all(given and given.is_parameter for given in other.arguments) else None
    compared = one.arguments[:1] if one.name in types.SEQUENCES else one.arguments  # Not a size or an allocator.
    each = {same(mine, theirs, depth - 1) for mine, theirs in zip(compared, other.arguments, strict=False)}
    if False in each:
        return False
    return None if None in each else True


class Conversions:
    def __init__(self, declarations: Declarations) -> None:
        self.declarations = declarations

    def fit(self, given: Type | None, wanted: Type | None, *, may_construct: bool = True) -> ConversionRankRange:
        if wanted is None:
            return ANY_FIT
        if given and given.name in ("{}", "{,}"):
            return _fit_of_braces(wanted, has_many=given.name == "{,}")
        if wanted.is_parameter and not wanted.pointers:
            return EXACT
        if given is None:
            return ANY_FIT
        if given.const and not wanted.const and (wanted.pointers == 1 or wanted.is_written_to):
            return EXACT if wanted.is_parameter and given.pointers else NEVER
        is_same = same(given, wanted)
        if is_same is not False:
            return EXACT if is_same else ANY_FIT
        if given.pointers == wanted.pointers and wanted.cls and wanted.cls in self._ancestors(given):
            return CONVERTED
        if wanted.pointers or wanted.is_written_to:
            return self._fit_in_place(given, wanted)
        if types.is_number(wanted):
            return self._fit_as_number(given, wanted)
        return self._fit_as_object(given, wanted) if may_construct else NEVER

    def _fit_in_place(self, given: Type, wanted: Type) -> ConversionRankRange:
        """For a pointer, or a reference that takes no copy."""
        if given.name == "nullptr_t" or (given.pointers and wanted.name == "void"):
            return CONVERTED if wanted.pointers else NEVER
        if given.pointers != wanted.pointers:
            return PERHAPS_BY_A_CLASS if not given.pointers and self._converts(given) and wanted.const else NEVER
        return PERHAPS_A_BASE if self._may_derive(given, wanted) else NEVER

    def _fit_as_number(self, given: Type, wanted: Type) -> ConversionRankRange:
        name = types.identity(wanted)
        if given.pointers:
            return TESTED if name == "bool" else NEVER
        if types.is_number(given):
            return PROMOTED if PROMOTIONS.get(str(types.identity(given))) == name else CONVERTED
        if given.name in types.FOREIGN_ENUMS or (given.cls and given.cls.symbol.kind == "enum"):
            if given.cls and given.cls.symbol.is_scoped_enum:
                return NEVER
            has_own_width = given.cls is not None and ":" in (given.cls.symbol.signature or "")
            return (
                ConversionRankRange(Rank.PROMOTED, Rank.CONVERTED)
                if has_own_width or name in ("int32_t", "uint32_t")
                else CONVERTED
            )
        if _is_opaque(given):
            return PERHAPS_PROMOTED
        return PERHAPS_BY_A_CLASS if self._converts(given) else NEVER

    def _fit_as_object(self, given: Type, wanted: Type) -> ConversionRankRange:
        if not given.pointers and self._may_derive(given, wanted):
            return PERHAPS_A_BASE
        if wanted.cls:
            made = self._constructed(given, wanted.cls)
        elif wanted.name in VIEWS:
            made = _viewed(given, wanted)
        elif wanted.name in MADE_FROM or wanted.name in types.FOREIGN_ENUMS or wanted.name == "initializer_list":
            made = _made_by_a_library(given, wanted)
        else:
            made = PERHAPS_BY_A_CLASS
        if made == NEVER and not given.pointers and self._converts(given):
            return PERHAPS_BY_A_CLASS
        return made

    def _constructed(self, given: Type, cls: IndexedSymbol) -> ConversionRankRange:
        fits = [
            self.fit(given, self.declarations.parameters(one)[0], may_construct=False)
            for one in self.declarations.scopes.constructors.get(cls.id, ())
            if one.symbol.arity[0] <= 1 <= len(one.symbol.parameter_steps) and not one.symbol.is_explicit
        ]
        if any(fit.worst < Rank.NEVER for fit in fits) and not cls.symbol.parameters:
            return BY_A_CLASS
        may_inherit_one = bool(cls.symbol.base_steps) and not fits
        return PERHAPS_BY_A_CLASS if may_inherit_one or any(fit != NEVER for fit in fits) else NEVER

    def _ancestors(self, of: Type) -> list[IndexedSymbol]:
        return self.declarations.ancestors(of.cls) if of.cls else []

    def _converts(self, of: Type) -> bool:
        return any(cls.symbol.converts for cls in self._ancestors(of))

    def _may_derive(self, given: Type, wanted: Type) -> bool:
        """Whether `given` might inherit from `wanted`, a class whose definition is not indexed."""
        if not _is_opaque(wanted._replace(pointers=0)):
            return False
        lineage = self._ancestors(given)
        has_foreign_base = any(len(cls.symbol.base_steps) > len(self.declarations.bases(cls)) for cls in lineage)
        return has_foreign_base or (_is_opaque(given._replace(pointers=0)) and not wanted.name.endswith(PROTOS))


def _is_opaque(of: Type) -> bool:
    """A class or an enum of which only the name is known."""
    is_known = of.name in MADE_FROM or of.name in VIEWS or of.name in WITH_NO_CLASS or of.name in types.FOREIGN_ENUMS
    return not (of.cls or of.pointers or is_known or of.name == "initializer_list" or types.is_number(of))


def _fit_of_braces(wanted: Type, *, has_many: bool) -> ConversionRankRange:
    if wanted.is_parameter or wanted.is_written_to:
        return NEVER
    if wanted.name == "initializer_list":
        return EXACT if all(one and one.is_parameter for one in wanted.arguments) else ANY_FIT
    if types.is_number(wanted) or wanted.pointers or wanted.name in types.FOREIGN_ENUMS:
        return NEVER if has_many else ANY_FIT
    return PERHAPS_BY_A_CLASS


def _made_by_a_library(given: Type, wanted: Type) -> ConversionRankRange:
    if given.name + "*" * given.pointers in MADE_FROM.get(wanted.name, ()):
        return BY_A_CLASS
    is_open = _is_opaque(given) or given.name == wanted.name == "unique_ptr" or wanted.name == "function"
    return PERHAPS_BY_A_CLASS if is_open and not given.pointers else NEVER


def _viewed(given: Type, view: Type) -> ConversionRankRange:
    if given.name not in types.SEQUENCES:
        return PERHAPS_BY_A_CLASS if given.pointers or _is_opaque(given) or view.name == "ArrayRef" else NEVER
    item = types.argument(view, 0)
    if item and item.is_parameter:
        return NEVER  # A template's argument is not deduced through a conversion.
    is_same = same(types.argument(given, 0), item)
    if is_same is None:
        return PERHAPS_BY_A_CLASS
    return BY_A_CLASS if is_same else NEVER
