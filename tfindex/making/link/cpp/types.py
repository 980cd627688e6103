"""The type of a C++ expression, and what is known of the standard templates that hold other types."""

from typing import NamedTuple

from tfindex.making.link.cpp.catalogue import IndexedSymbol


class Type(NamedTuple):
    name: str
    cls: IndexedSymbol | None = None  # None if it is not in the index.
    arguments: tuple["Type | None", ...] = ()
    namespace: str | None = None  # For a namespace, its whole name.
    is_parameter: bool = False
    pointers: int = 0  # How many `*` it has. An array counts as one.
    const: bool = False  # Of what the last pointer leads to.
    reference: str = ""  # `&` or `&&`.

    @property
    def shape(self) -> tuple[bool, str]:
        return self.const and bool(self.pointers or self.reference), self.reference

    @property
    def is_written_to(self) -> bool:
        return self.reference == "&" and not self.const and not self.pointers


FOREIGN = Type("")  # Known only not to be a class of the index: what a proto's method gives, for one.
STRING, SIZE, BOOL = Type("string"), Type("size_t"), Type("bool")

NUMBERS = ("bool", "char", "int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "int64_t", "uint64_t")
NUMBERS_BY_WIDTH = (*NUMBERS, "long long", "unsigned long long", "float", "double", "long double")
SAME_AS = {"int": "int32_t", "size_t": "uint64_t", "uintptr_t": "uint64_t", "basic_string": "string"}
SAME_AS |= dict.fromkeys(("ssize_t", "ptrdiff_t", "intptr_t", "DenseIndex"), "int64_t")
SAME_AS |= {name.removesuffix("_t"): name for name in NUMBERS}
MAX_NESTING = 4  # Of templates' arguments, to which two types are compared.
TESTS = frozenset({"==", "!=", "<", ">", "<=", ">=", "&&", "||", "!", "and", "or", "not"})
FOREIGN_ENUMS = frozenset({"DataType", "StatusCode", "Code"})  # Of generated or third-party headers.
# What functions and methods from outside the index give.
RESULTS = dict.fromkeys(("StrCat", "StrFormat", "StrJoin", "Substitute", "to_string", "string"), STRING)
RESULTS |= {"string_view": Type("string_view")}
MEMBER_RESULTS = {"size": SIZE, "length": SIZE, "empty": BOOL, "c_str": Type("char", pointers=1, const=True)}

POINTERS = frozenset(
    {"unique_ptr", "shared_ptr", "weak_ptr", "optional", "Optional", "StatusOr", "RefCountPtr", "IntrusivePtr"}
    | {"iterator", "reference_wrapper", "NoDestructor", "Nonnull", "Nullable", "atomic"}
)
SEQUENCES = frozenset(
    {"vector", "InlinedVector", "Span", "deque", "list", "array", "FixedArray", "queue", "stack", "priority_queue"}
    | {"set", "unordered_set", "flat_hash_set", "node_hash_set", "btree_set", "FlatSet", "initializer_list"}
    | {"SmallVector", "ArrayRef", "RepeatedPtrField"}
)
MAPS = frozenset(
    {"map", "unordered_map", "flat_hash_map", "node_hash_map", "btree_map", "FlatMap", "multimap", "DenseMap"}
)
GIVE_THE_TARGET = frozenset({"value", "ValueOrDie", "value_or", "lock", "load", "emplace"})
GIVE_AN_ITEM = frozenset({"at", "front", "back", "top", "emplace_back"})
GIVE_AN_ITERATOR = frozenset({"begin", "end", "rbegin", "cbegin", "find", "lower_bound", "upper_bound"})
CASTS = frozenset(
    {"static_cast", "dynamic_cast", "reinterpret_cast", "const_cast", "down_cast", "implicit_cast", "get"}
)
GIVE_A_POINTER = frozenset({"get", "release", "data"})
# Where one of these is const, so are its items.
HOLD_THEIR_ITEMS = (SEQUENCES | MAPS | {"optional", "StatusOr", "pair"}) - {
    "Span",
    "ArrayRef",
}
MAKERS = frozenset({"make_unique", "make_shared", "MakeUnique"})
TEMPLATES = POINTERS | SEQUENCES | MAPS | CASTS | MAKERS | {"pair"}


def argument(of: Type, position: int) -> Type | None:
    given = of.arguments[position] if position < len(of.arguments) else None
    return shaped(given, "const") if given and of.const and of.name in HOLD_THEIR_ITEMS else given


def shaped(of: Type, shape: str) -> Type:
    """`shape` is as `const*&`. A `const` before a pointer's alias is the pointer's own, and so is dropped."""
    const = of.const or (shape.startswith("const") and not of.pointers)
    pointers, reference = of.pointers + shape.count("*"), "&" * shape.count("&")
    return Type(of.name, of.cls, of.arguments, of.namespace, of.is_parameter, pointers, const, reference)


def copied(of: Type) -> Type:
    return of._replace(const=of.const and of.pointers > 0, reference="")


def pointed_to(pointer: Type) -> Type:
    return pointer._replace(pointers=pointer.pointers - 1, reference="&")


def identity(of: Type) -> int | str:
    return of.cls.id if of.cls else SAME_AS.get(of.name, of.name)


def outline(of: Type | None, depth: int = MAX_NESTING) -> object:
    """Equal for two spellings of one type. It leaves `const` and `&` out, and the names of template parameters."""
    if of is None or not depth:
        return None
    return "" if of.is_parameter else identity(of), of.pointers, tuple(outline(one, depth - 1) for one in of.arguments)


def is_number(of: Type) -> bool:
    return not of.pointers and identity(of) in NUMBERS_BY_WIDTH


def may_alias_any_type(of: Type) -> bool:
    """It may be another name of any type, as `value_type` and `Index` are."""
    if of.cls or identity(of) in NUMBERS_BY_WIDTH:
        return False
    return (
        of.is_parameter or of.name in ("", "iterator", "type", "Type", "Index", "Scalar") or of.name.endswith("_type")
    )


def combined(sign: str, operands: list[Type | None]) -> Type | None:
    """What an operator gives. A class may give its operators any type."""
    known = [one for one in operands if one and not may_alias_any_type(one)]
    if sign == "?" and not (known and all(map(is_number, known))):
        return _either(operands)
    if not known or len(known) < len(operands):
        return None
    if sign in TESTS:
        return BOOL if all(is_number(one) or one.pointers or one.name == "string" for one in known) else None
    left, right = known[0], known[-1]
    if all(map(is_number, known)):
        names = {identity(left)} if sign in ("<<", ">>") else {identity(left), identity(right)}
        if sign == "?" and len(names) == 1:
            return left
        return Type(next(name for name in reversed(NUMBERS_BY_WIDTH) if name in names or name == "int32_t"))
    if left.pointers and is_number(right):
        return left
    return STRING if sign == "+" and "string" in (left.name, right.name) else None


def _either(arms: list[Type | None]) -> Type | None:
    """Of `c ? a : b`, where one arm is converted to the other's class."""
    objects = [one for one in arms if one and not may_alias_any_type(one) and one.name not in ("char", "nullptr_t")]
    if not objects:
        return arms[0] if len(set(arms)) == 1 else None
    return shaped(objects[0], "const") if any(one.const for one in objects) else objects[0]


def item_of(holder: Type) -> Type | None:
    """What `holder[i]` gives. For all but containers, `holder` is an array or a pointer."""
    if holder.pointers:
        return pointed_to(holder)
    if holder.name in MAPS:
        return argument(holder, 1)
    if holder.name in SEQUENCES or holder.name in POINTERS:
        return argument(holder, 0)
    return holder if holder.cls else FOREIGN


def element_of(holder: Type) -> Type | None:
    """What a loop over it gives."""
    if holder.name in MAPS and not holder.pointers:
        return Type("pair", arguments=holder.arguments[:2], const=holder.const)
    return item_of(holder)


def foreign_member(holder: Type, name: str) -> Type | None:
    if name in MEMBER_RESULTS and (holder.name in HOLD_THEIR_ITEMS or holder.name in ("string", "string_view", "Span")):
        return MEMBER_RESULTS[name]
    if name in GIVE_A_POINTER and (holder.name in POINTERS or holder.name in SEQUENCES):
        return (item := argument(holder, 0)) and shaped(item, "" if holder.name == "reference_wrapper" else "*")
    if holder.name in POINTERS:
        return _in_place(argument(holder, 0)) if name in GIVE_THE_TARGET else FOREIGN
    if holder.name in SEQUENCES or holder.name in MAPS:
        if name in GIVE_AN_ITERATOR or name in ("iterator", "const_iterator"):
            is_const = name.startswith(("cbegin", "const_"))
            return Type("iterator", arguments=(element_of(shaped(holder, "const") if is_const else holder),))
        if name in ("insert", "emplace", "try_emplace"):
            return Type("pair", arguments=(Type("iterator", arguments=(element_of(holder),)), FOREIGN))
        return _in_place(item_of(holder)) if name in GIVE_AN_ITEM else FOREIGN
    if holder.name == "pair" and name in ("first", "second"):
        return argument(holder, name == "second")
    return None if any(given and given.cls for given in holder.arguments) else FOREIGN


def _in_place(item: Type | None) -> Type | None:
    return item and shaped(item, "&")


def filled(written: Type | None, parameters: tuple[str, ...], given: tuple[Type | None, ...]) -> Type | None:
    """With a template's arguments in the place of its parameters."""
    if written is None:
        return None
    if written.is_parameter:
        value = dict(zip(parameters, given, strict=False)).get(written.name, written)
        if value is None or value is written:
            return value
        return shaped(value, ("const" if written.const else "") + "*" * written.pointers + written.reference)
    if written.arguments:
        return written._replace(arguments=tuple(filled(one, parameters, given) for one in written.arguments))
    return written
