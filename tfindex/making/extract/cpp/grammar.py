"""tree-sitter's C++ grammar. The commonest kinds of node are told by number, which is faster than by name."""

import tree_sitter_cpp
from tree_sitter import Language

CPP = Language(tree_sitter_cpp.language())


def kinds_named(*names: str) -> frozenset[int]:
    return frozenset(kind for kind in range(CPP.node_kind_count) if CPP.node_kind_for_id(kind) in names)


TYPE_QUALIFIER = CPP.id_for_node_kind("type_qualifier", True)
IDENTIFIER = CPP.id_for_node_kind("identifier", True)
