"""What a declaration or a literal says of a type besides its name: `const`, `*`, `&`, and which builtin it is."""

import re
from functools import cache, lru_cache

from tree_sitter import Node

from tfindex.making.extract.cpp.grammar import TYPE_QUALIFIER

INDIRECTIONS = {"pointer_declarator": "*", "abstract_pointer_declarator": "*", "array_declarator": "*"}
INDIRECTIONS |= {"abstract_array_declarator": "*"}
REFERENCES = frozenset({"reference_declarator", "abstract_reference_declarator"})
WRAPPERS = frozenset({"init_declarator", "attributed_declarator"})
WIDTHS = {"char": 8, "short": 16, "long": 64}
INTEGER = re.compile(r"[+-]?(0x[0-9a-f]{1,16}|[0-9]{1,20})([ul]*)")
UNCHANGING = frozenset({"const", "constexpr"})


def is_const(node: Node) -> bool:
    """Of a declaration, or of a method by its declarator."""
    for child in node.named_children:
        if child.kind_id == TYPE_QUALIFIER and (keyword := child.child(0)) and keyword.type in UNCHANGING:
            return True
    return False


def type_modifiers_of(declaration: Node, declarator: Node | None) -> str:
    """`const*&` for `const A*& a`. Of a function, that of its result."""
    shape = "const" if is_const(declaration) else ""
    while declarator is not None:
        node_type = declarator.type
        if node_type in REFERENCES:
            return shape + declarator.children[0].type
        if node_type not in INDIRECTIONS and node_type not in WRAPPERS:
            break
        shape += INDIRECTIONS.get(node_type, "")
        declarator = declarator.child_by_field_name("declarator")
    return shape


@cache
def builtin_named(spelling: str) -> str:
    """One name for each of `unsigned`, `unsigned int` and their like, as on 64-bit Linux."""
    words = spelling.split()
    if len(words) == 1 and spelling not in ("unsigned", "signed", "long", "short"):
        return spelling
    if "double" in words:
        return "long double"
    if words.count("long") > 1:  # As wide as `long`, yet another type.
        return "unsigned long long" if "unsigned" in words else "long long"
    bits = next((bits for word, bits in WIDTHS.items() if word in words), 32)
    return f"uint{bits}_t" if "unsigned" in words else f"int{bits}_t"


@lru_cache(10_000)
def type_of_number(spelling: str) -> str:
    """Empty if it is no plain one."""
    found = INTEGER.fullmatch(spelling.lower().replace("'", ""))
    if found is None:
        if spelling[-1:].isalpha():
            return "float" if spelling[-1] in "fF" else ""
        return "" if spelling.startswith("0b") else "double"
    is_hexadecimal, suffix = found[1].startswith("0x"), found[2]
    value = int(found[1], 16 if is_hexadecimal else 10)
    is_unsigned = "u" in suffix or (is_hexadecimal and not suffix and 2**31 <= value < 2**32)
    longs = suffix.count("l") or int(value >= (2**32 if is_unsigned else 2**31))
    return builtin_named(" ".join(["unsigned" if is_unsigned else "signed", *["long"] * longs]))
