"""Walks C++ statements and declarations, and binds their local names."""

from collections.abc import Callable

from tree_sitter import Node

from tfindex.making.extract.cpp import facts as kinds
from tfindex.making.extract.cpp.expressions import IDENTIFIERS, NAMES, ExpressionReader
from tfindex.making.extract.cpp.facts import CppStep
from tfindex.making.extract.cpp.grammar import CPP, kinds_named
from tfindex.making.extract.cpp.steps import (
    BOOL,
    CALL,
    IMPORT,
    LAMBDA,
    LOCAL_CLASS,
    SIZE,
    TEXT,
    TYPELESS,
    UNKNOWN,
)
from tfindex.making.extract.cpp.text import ByteSpan
from tfindex.making.extract.cpp.type_modifiers import type_modifiers_of
from tfindex.making.extract.enclosing_ifs import EnclosingIf
from tfindex.making.extract.facts import Role

WITH_NO_VALUE = kinds_named("parameter_declaration")


class UseReader(ExpressionReader):
    def _block(self, node: Node) -> int:
        depth = len(self._hidden)
        self._children(node)
        self._leave(depth)
        return UNKNOWN

    def _repeated(self, node: Node) -> int:
        """A loop, a `switch` or a lambda: what stands in it is not directly under the `if` around it."""
        outer = self.guard
        self.guard = outer and EnclosingIf(None, None, outer)
        self._block(node)
        self.guard = outer
        return UNKNOWN

    def _lambda(self, node: Node) -> int:
        """What it captures by name and by value is const, unless it is `mutable`."""
        depth, captures = len(self._hidden), node.child_by_field_name("captures")
        declarator = node.child_by_field_name("declarator")
        if captures and not (declarator and "mutable" in self.spelling(declarator)):
            for name in self.spelling(captures)[1:-1].split(","):
                if local := self.locals.get(name.strip()):
                    self.bind(name.strip(), self.shaped(local, "const"))
        self._repeated(node)
        self._leave(depth)
        return LAMBDA

    def _if(self, node: Node | None) -> int:
        outer, passed, depth = self.guard, None, len(self._hidden)
        while node and node.type == "if_statement":  # A loop, since a chain can be longer than Python's stack.
            clause = node.child_by_field_name("condition")
            self.guard = outer
            self.visit(clause)
            test = (clause and clause.child_by_field_name("value")) or clause or node
            self.guard = passed = EnclosingIf(
                ByteSpan(test.start_byte + self.base, test.end_byte + self.base), passed, outer
            )
            self.visit(node.child_by_field_name("consequence"))
            alternative = node.child_by_field_name("alternative")
            node = alternative.named_child(0) if alternative and alternative.named_child_count else None
        self.guard = EnclosingIf(None, passed, outer)
        self.visit(node)
        self.guard = outer
        self._leave(depth)
        return UNKNOWN

    def declaration(self, node: Node) -> int:
        """Of variables, parameters, or the fields of a local class. Gives the type of the last."""
        written = node.child_by_field_name("type")
        declared = self.type(written)
        is_auto = written is not None and written.type == "placeholder_type_specifier"
        for field in () if node.kind_id in WITH_NO_VALUE else ("default_value", "value"):
            if value := node.child_by_field_name(field):
                initial = self.visit(value)
                if is_auto:
                    declared = initial
        step = None
        for declarator in node.children_by_field_name("declarator"):
            step = self._declarator(declarator, declared, type_modifiers_of(node, declarator), is_auto=is_auto)
        return declared if step is None else step

    def _variable(self, declared: int, shape: str, *, is_auto: bool) -> int:
        if not is_auto or declared == UNKNOWN:
            return self.shaped(declared, shape)
        if "*" in shape:
            return self.shaped(self.add(kinds.TARGET, declared), shape)
        return self.shaped(declared, shape.replace("&&", "&")) if shape else self.add(kinds.COPIED, declared)

    def _declarator(self, node: Node | None, declared: int, shape: str = "", *, is_auto: bool = False) -> int:
        while node is not None:
            node_type = node.type
            if node_type in IDENTIFIERS:
                if self._source.startswith("::", node.end_byte + self.base):  # The class of a pointer to a member.
                    break
                step = self._variable(declared, shape, is_auto=is_auto)
                is_named_temporary = shape.endswith("&&")  # With a name, it is a temporary no longer.
                self.bind(self.spelling(node), self.shaped(step, "&") if is_named_temporary else step)
                return step
            if node_type == "init_declarator":
                value = node.child_by_field_name("value")
                initial = self.visit(value)
                if is_auto:
                    declared = initial
                elif value and value.type == "argument_list" and declared not in TYPELESS:
                    self.add(kinds.CONSTRUCTED, declared, count=value.named_child_count, node=node)
            elif node_type == "function_declarator":  # Inside a body, `A a(b, c);` is far likelier than a function.
                listed, inner = node.child_by_field_name("parameters"), node.child_by_field_name("declarator")
                if listed and inner and inner.type == "parenthesized_declarator":
                    self._block(listed)  # The parameters of a pointer to a function hide no names.
                    declared = UNKNOWN
                else:
                    for parameter in listed.named_children if listed else ():
                        self._parameter_or_call(parameter)
                if listed and declared not in TYPELESS:
                    self.add(kinds.CONSTRUCTED, declared, count=listed.named_child_count, node=node)
            elif node_type == "array_declarator":
                self.visit(node.child_by_field_name("size"))
            elif node_type == "structured_binding_declarator":
                for child in node.named_children:
                    self.bind(self.spelling(child), UNKNOWN)
                break
            elif node_type in NAMES:
                self.name(node)
                break
            elif node_type == "parenthesized_declarator":
                declared = UNKNOWN  # A pointer to a function or to an array.
            node = node.child_by_field_name("declarator") or (node.named_child(0) if node.named_child_count else None)
        return self.shaped(declared, shape)

    def _parameter_or_call(self, node: Node) -> None:
        """`F(b)` in `A a(F(b));` reads as a parameter `b` of the type `F`, but a local `b` makes it a call."""
        inner = node.child_by_field_name("declarator")
        is_bracketed = inner is not None and inner.type in ("parenthesized_declarator", "abstract_function_declarator")
        argument = self.locals.get(self.spelling(inner).strip("( )")) if inner and is_bracketed else None
        if argument is None:
            self.visit(node)
            return
        first = len(self.steps)
        step = self.name(node.child_by_field_name("type"), role=CALL, count=1)
        if step >= first and self.steps[step].role == CALL:
            self.steps[step] = self.steps[step]._replace(arguments=(argument,))

    def _range_for(self, node: Node) -> int:
        outer, depth = self.guard, len(self._hidden)
        self.guard = outer and EnclosingIf(None, None, outer)
        self.visit(node.child_by_field_name("initializer"))
        written = node.child_by_field_name("type")
        declared, over = self.type(written), self.visit(node.child_by_field_name("right"))
        is_auto = written is not None and written.type == "placeholder_type_specifier"
        if is_auto:
            declared = self.add(kinds.ELEMENT, over) if over not in TYPELESS else UNKNOWN
        declarator = node.child_by_field_name("declarator")
        self._declarator(declarator, declared, type_modifiers_of(node, declarator), is_auto=is_auto)
        self.visit(node.child_by_field_name("body"))
        self.guard = outer
        self._leave(depth)
        return UNKNOWN

    def _capture(self, node: Node) -> int:
        if left := node.child_by_field_name("left"):
            value = self.visit(node.child_by_field_name("right"))
            self.bind(self.spelling(left), self._variable(value, "", is_auto=True))
        return UNKNOWN

    def _local_alias(self, node: Node) -> int:
        step = self.type(node.child_by_field_name("type"))
        declarator = node.child_by_field_name("declarator")
        self._declarator(node.child_by_field_name("name") or declarator, step, type_modifiers_of(node, declarator))
        return UNKNOWN

    def _local_class(self, node: Node) -> int:
        named, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if body is None:
            return self.type(named)
        if named:
            self.bind(self.spelling(named), LOCAL_CLASS)
        for child in node.named_children:
            if child == named:
                continue
            if node.type == "enum_specifier":
                self.visit(child)
            else:
                self._block(child)
        return LOCAL_CLASS

    def _local_enumerator(self, node: Node) -> int:
        self.visit(node.child_by_field_name("value"))
        self._declarator(node.child_by_field_name("name"), LOCAL_CLASS)
        return UNKNOWN

    def _local_function(self, node: Node) -> int:
        """A method of a local class, or a macro call with a block after it."""
        depth = len(self._hidden)
        self.declaration(node)
        self.visit(node.child_by_field_name("body"))
        self._leave(depth)
        return UNKNOWN

    def using(self, node: Node) -> int:
        if not node.named_child_count:
            return UNKNOWN
        step = self.name(node.named_children[-1], role=IMPORT)
        if any(child.type == "namespace" for child in node.children):
            self.used_namespaces.append(step)
            return UNKNOWN
        return step

    def _local_using(self, node: Node) -> int:
        if (step := self.using(node)) and self.steps[step].kind == kinds.QUALIFIED:
            self.bind(self.steps[step].name, step)
        return UNKNOWN

    def _initializer(self, node: Node) -> int:
        """`field_(value)` of a constructor, where a parameter may have the field's name."""
        first, *rest = node.named_children
        if first.type == "field_identifier" and not self.spelling(first)[:1].isupper():
            self._identifier(first, kinds.ARROW, self.add(kinds.THIS), int(Role.WRITE))
        else:
            self.name(first, role=CALL, count=rest[-1].named_child_count if rest else 0)
        for child in rest:
            self.visit(child)
        return UNKNOWN

    def template_parameter(self, node: Node) -> int:
        declared = node.child_by_field_name("declarator")
        if declared or (node.type.endswith("parameter_declaration") and "type_parameter" not in node.type):
            return self.declaration(node)
        self.type(node.child_by_field_name("default_type"))
        if named := next((child for child in node.named_children if child.type == "type_identifier"), None):
            self.steps.append(CppStep(kinds.PARAMETER, self.spelling(named), owner=self.owner))
            self.bind(self.spelling(named), len(self.steps) - 1)
        return UNKNOWN


Handler = Callable[[UseReader, Node], int]


def _fixed_type_handler(step: int) -> Handler:
    """For a node whose type is the same, whatever it holds."""

    def visit(reader: UseReader, node: Node) -> int:
        for child in node.named_children:
            reader.visit(child)
        return step

    return visit


BY_TYPE: dict[str, Handler] = {
    "identifier": UseReader._identifier,
    "type_identifier namespace_identifier": UseReader._type_name,
    "field_identifier": UseReader._stray_field,
    "qualified_identifier template_type template_function template_method": UseReader._named,
    "field_expression": UseReader._field,
    "call_expression": UseReader._call,
    "pointer_expression": UseReader._pointer,
    "subscript_expression": UseReader._subscript,
    "this": lambda reader, _: reader.add(kinds.THIS),
    "parenthesized_expression dependent_type decltype parameter_pack_expansion": UseReader._last_child,
    "assignment_expression update_expression": UseReader._first_child,
    "cast_expression new_expression compound_literal_expression type_descriptor": UseReader._typed,
    "conditional_expression": UseReader._conditional,
    "declaration field_declaration parameter_declaration optional_parameter_declaration": UseReader.declaration,
    "variadic_parameter_declaration": UseReader.declaration,
    "type_parameter_declaration optional_type_parameter_declaration": UseReader.template_parameter,
    "compound_statement catch_clause": UseReader._block,
    "for_statement while_statement do_statement switch_statement": UseReader._repeated,
    "lambda_expression": UseReader._lambda,
    "for_range_loop": UseReader._range_for,
    "if_statement": UseReader._if,
    "lambda_capture_initializer": UseReader._capture,
    "alias_declaration type_definition": UseReader._local_alias,
    "class_specifier struct_specifier union_specifier enum_specifier": UseReader._local_class,
    "enumerator": UseReader._local_enumerator,
    "function_definition": UseReader._local_function,
    "using_declaration": UseReader._local_using,
    "field_initializer": UseReader._initializer,
    "primitive_type sized_type_specifier": UseReader._primitive,
    "number_literal": UseReader._number,
    "char_literal": UseReader._character,
    "true false": _fixed_type_handler(BOOL),
    "null": UseReader._null,
    "string_literal raw_string_literal": lambda *_: TEXT,
    "concatenated_string": _fixed_type_handler(TEXT),
    "sizeof_expression": _fixed_type_handler(SIZE),
    "initializer_list": UseReader._braces,
    "placeholder_type_specifier type_qualifier attribute_declaration": lambda *_: UNKNOWN,
}
_BY_NAME = {name: handler for names, handler in BY_TYPE.items() for name in names.split()}
UseReader.handlers = {
    i: _BY_NAME[name] for i in range(CPP.node_kind_count) if (name := CPP.node_kind_for_id(i) or "") in _BY_NAME
}
