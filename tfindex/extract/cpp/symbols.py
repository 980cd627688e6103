"""Reads namespaces, classes, functions, enums and aliases from a file's outline with tree-sitter."""

import re

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser, Range

from tfindex.extract.cpp.facts import Symbol
from tfindex.extract.cpp.text import Span, Text, split_template
from tfindex.extract.facts import Records, decoded, one_line

CPP = Language(tree_sitter_cpp.language())

CLASS_KINDS = {"class_specifier": "class", "struct_specifier": "struct", "union_specifier": "struct"}
TRANSPARENT = frozenset({"linkage_specification", "declaration_list", "ERROR", "compound_statement"})
INDIRECTIONS = frozenset({"pointer_declarator", "reference_declarator", "attributed_declarator"})
GAP = re.compile(b" " * 100 + b" *")
PARAMETER_NAME = re.compile(r"(\w*)\s*$")


class SymbolReader:
    def __init__(self, text: Text) -> None:
        self.text = text
        self.symbols: list[Symbol] = Records()
        self.bodies: list[tuple[Span, int]] = []  # Each function's extent, and its place in `symbols`.

    def read(self, outline: bytes) -> None:
        # Most of an outline is blank, and tree-sitter takes as long over a space as over a letter.
        edges = [0, *(edge for gap in GAP.finditer(outline) for edge in (gap.start() + 1, gap.end())), len(outline)]
        ranges = [Range((0, 0), (0, 0), start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)]
        self._block(Parser(CPP, included_ranges=ranges).parse(outline).root_node, "", None)

    def _block(self, block: Node, scope: str, inside: int | None) -> None:
        for node in block.named_children:
            self._declaration(node, node, scope, inside, ())

    def _declaration(
        self, node: Node, outer: Node, scope: str, inside: int | None, parameters: tuple[str, ...]
    ) -> None:
        """`outer` is the node with its `template <...>` header, above which the comment stands."""
        kind = node.type
        if kind in ("function_definition", "field_declaration", "declaration", "type_definition"):
            declared_type = node.child_by_field_name("type")
            if declared_type and declared_type.type.endswith("_specifier"):
                self._declaration(declared_type, outer, scope, inside, parameters)
            if kind == "type_definition":
                self._alias(node, outer, scope, node.child_by_field_name("declarator"), parameters)
            else:
                self._function(node, outer, scope, inside, parameters)
        elif kind == "template_declaration":
            listed = node.child_by_field_name("parameters")
            names = tuple(map(_parameter_name, listed.named_children)) if listed else ()
            self._declaration(node.named_children[-1], outer, scope, inside, parameters + names)
        elif kind in CLASS_KINDS or kind == "enum_specifier":
            self._class(node, outer, scope, parameters)
        elif kind == "alias_declaration":
            self._alias(node, outer, scope, node.child_by_field_name("name"), parameters)
        elif kind == "namespace_definition" and (body := node.child_by_field_name("body")):
            if name := _spelling(node.child_by_field_name("name")):
                self.symbols.append(Symbol("namespace", name, scope, None, *self._lines(node, node)))
            self._block(body, _joined(scope, name), None)
        elif kind in TRANSPARENT:
            self._block(node, scope, inside)

    def _lines(self, first: Node, last: Node) -> tuple[int, int]:
        return self.text.line(first.start_byte), self.text.line(last.end_byte - 1)

    def _doc(self, outer: Node) -> str | None:
        return self.text.comment_above(self.text.line(outer.start_byte))

    def _class(self, node: Node, outer: Node, scope: str, parameters: tuple[str, ...]) -> None:
        body, named = node.child_by_field_name("body"), node.child_by_field_name("name")
        if body is None or named is None:
            return
        path, specialization = split_template(_spelling(named))
        qualifier, _, name = path.rpartition("::")
        clauses = (child for child in node.named_children if child.type == "base_class_clause")
        bases = [base for clause in clauses for base in clause.named_children if base.type != "access_specifier"]
        fields = (child.child_by_field_name("type") for child in body.named_children if _is_field(child))
        self.symbols.append(
            Symbol(
                CLASS_KINDS.get(node.type, "enum"),
                name,
                _joined(scope, qualifier),
                self.text.snippet(outer.start_byte, body.start_byte),
                *self._lines(node, node),
                doc=self._doc(outer),
                bases=tuple(map(_spelling, bases)),
                parameters=parameters,
                specialization=specialization,
                members=tuple(spelling for spelling in map(_spelling, fields) if "Device" in spelling),
            )
        )
        if node.type in CLASS_KINDS:
            self._block(body, _joined(scope, path), len(self.symbols) - 1)

    def _alias(self, node: Node, outer: Node, scope: str, named: Node | None, parameters: tuple[str, ...]) -> None:
        if named is None or named.type != "type_identifier":
            return
        target = node.child_by_field_name("type")
        self.symbols.append(
            Symbol(
                "alias",
                _spelling(named),
                scope,
                self.text.snippet(outer.start_byte, node.end_byte),
                *self._lines(node, node),
                doc=self._doc(outer),
                bases=(_spelling(target).removeprefix("typename "),),
                parameters=parameters,
            )
        )

    def _function(self, node: Node, outer: Node, scope: str, inside: int | None, parameters: tuple[str, ...]) -> None:
        declarator, body = node.child_by_field_name("declarator"), node.child_by_field_name("body")
        # With a `;` after it, the emptied body of `void F(A* a) {};` is read as an initial value.
        value = node.child_by_field_name("default_value")
        if declarator and declarator.type == "init_declarator":
            value, declarator = declarator.child_by_field_name("value"), declarator.child_by_field_name("declarator")
        if value and value.type == "initializer_list":
            body = value
        while declarator and declarator.type in INDIRECTIONS:
            declarator = declarator.child_by_field_name("declarator") or declarator.named_child(0)
        if declarator is None or declarator.type != "function_declarator":
            return
        named = declarator.child_by_field_name("declarator")
        if named is None or named.type == "parenthesized_declarator":
            return
        spelling = _spelling(named)
        head, operator, sign = spelling.partition("operator")
        if operator and (not head or head.endswith(("::", ":: "))) and not sign[:1].isidentifier():
            owner, name = head.rstrip(": "), operator + sign.strip()
        else:
            owner, name = _split_owner(spelling)
        qualifier, specialization = split_template(owner)
        if body is None and node.type == "function_definition":  # `= default` and `= delete`.
            return
        if body:
            self.bodies.append((Span(declarator.end_byte, body.end_byte), len(self.symbols)))
        is_method = inside is not None or qualifier.rpartition("::")[2].lstrip("_")[:1].isupper()
        self.symbols.append(
            Symbol(
                "method" if is_method else "function",
                name,
                _joined(scope, qualifier),
                self.text.snippet(node.start_byte, declarator.end_byte),
                *self._lines(named, body or node),
                doc=self._doc(outer),
                has_body=body is not None,
                inside=inside,
                parameters=parameters,
                specialization=specialization,
            )
        )


def _spelling(node: Node | None) -> str:
    spelling = decoded(node.text) if node else ""
    return spelling if spelling.isidentifier() else one_line(spelling)


def _joined(scope: str, name: str) -> str:
    name = name.replace(" ", "").removeprefix("::")
    return f"{scope}::{name}" if scope and name else scope or name


def _is_field(node: Node) -> bool:
    declarator = node.child_by_field_name("declarator") if node.type == "field_declaration" else None
    return declarator is not None and declarator.type == "field_identifier"


def _parameter_name(parameter: Node) -> str:
    found = PARAMETER_NAME.search(_spelling(parameter).partition("=")[0])
    return found[1] if found else ""


def _split_owner(spelling: str) -> tuple[str, str]:
    """`A<x::B>::Run<T>` gives `A<x::B>` and `Run`."""
    depth = cut = 0
    for mark in re.finditer(r"[<>]|::", spelling):
        depth += {"<": 1, ">": -1}.get(mark[0], 0)
        if mark[0] == "::" and not depth:
            cut = mark.end()
    return spelling[:cut].rstrip(":"), spelling[cut:].partition("<")[0].strip()
