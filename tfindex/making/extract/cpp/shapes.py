"""What a declaration or a literal says of a type besides its name: `const`, `*`, `&`, and which builtin it is."""

from tree_sitter import Node

INDIRECTIONS = {"pointer_declarator": "*", "abstract_pointer_declarator": "*", "array_declarator": "*"}
INDIRECTIONS |= {"abstract_array_declarator": "*"}
REFERENCES = frozenset({"reference_declarator", "abstract_reference_declarator"})
WRAPPERS = frozenset({"init_declarator", "attributed_declarator"})
UNCHANGING = frozenset({"const", "constexpr"})
COMPARISONS = frozenset({"==", "!=", "<", ">", "<=", ">=", "&&", "||", "!"})


def is_const(node: Node) -> bool:
    """Of a declaration, or of a method by its declarator."""
    qualifiers = (child for child in node.named_children if child.type == "type_qualifier")
    return any(keyword.type in UNCHANGING for qualifier in qualifiers for keyword in qualifier.children)


def shape_of(declaration: Node, declarator: Node | None) -> str:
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


def builtin_named(spelling: str) -> str:
    """One name for each of `unsigned`, `unsigned int` and their like, as on 64-bit Linux."""
    words = spelling.split()
    if "double" in words or (len(words) == 1 and spelling not in ("unsigned", "signed", "long", "short")):
        return words[-1]
    bits = 8 if "char" in words else 16 if "short" in words else 64 if "long" in words else 32
    return f"uint{bits}_t" if "unsigned" in words else f"int{bits}_t"


def type_of_number(spelling: str) -> str:
    digits = spelling.lower().lstrip("+-")
    if not digits.startswith("0x") and ("." in digits or "e" in digits):
        return "float" if digits.endswith("f") else "double"
    bits = 64 if "l" in digits else 32
    return f"uint{bits}_t" if "u" in digits else f"int{bits}_t"
