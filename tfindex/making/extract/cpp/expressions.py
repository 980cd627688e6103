"""Walks C++ expressions and types, each node once, and writes down every name as a step."""

from sys import intern

from tree_sitter import Node

from tfindex.making.extract.cpp import facts as kinds
from tfindex.making.extract.cpp.facts import CppStep
from tfindex.making.extract.cpp.grammar import IDENTIFIER, kinds_named
from tfindex.making.extract.cpp.steps import (
    BRACES,
    CALL,
    CHAR,
    LIST,
    NULL,
    TYPE,
    TYPELESS,
    UNKNOWN,
    USE,
    StepWriter,
    WatchedCall,
)
from tfindex.making.extract.cpp.text import ByteSpan
from tfindex.making.extract.cpp.type_modifiers import builtin_named, type_modifiers_of, type_of_number
from tfindex.making.extract.facts import new_record

IDENTIFIERS = frozenset({"identifier", "type_identifier", "namespace_identifier", "field_identifier"})
TEMPLATES = frozenset({"template_type", "template_function", "template_method"})
NAMES = IDENTIFIERS | TEMPLATES | {"qualified_identifier", "dependent_name"}
IDENTIFIER_KINDS, NAME_KINDS = kinds_named(*IDENTIFIERS), kinds_named(*NAMES)
OPERATIONS, PACKS = kinds_named("binary_expression", "unary_expression"), kinds_named("parameter_pack_expansion")
FIELDS = kinds_named("field_expression")
# With the shape that each gives it.
RETURN_THEIR_ARGUMENT = dict.fromkeys(("forward", "CHECK_NOTNULL", "ABSL_DIE_IF_NULL", "ref"), "")
RETURN_THEIR_ARGUMENT |= {"move": "&&", "as_const": "const&", "cref": "const&"}
MAX_TEMPLATES = 16
MAX_ARGUMENT_STEPS = 40  # The linker recurses into an argument, so a longer one counts as unknown.


class ExpressionReader(StepWriter):
    def _last_child(self, node: Node) -> int:
        step = UNKNOWN
        for child in node.named_children:
            step = self.visit(child) or step
        return step

    def _first_child(self, node: Node) -> int:
        return next(iter([self.visit(child) for child in node.named_children]), UNKNOWN)

    def _primitive(self, node: Node) -> int:
        return self._builtin(builtin_named(self.spelling(node)))

    def _number(self, node: Node) -> int:
        return self._builtin(type_of_number(self.spelling(node)))

    def _character(self, node: Node) -> int:
        return CHAR if self.spelling(node).startswith("'") else UNKNOWN

    def _null(self, node: Node) -> int:
        return NULL if self.spelling(node) == "nullptr" else UNKNOWN

    def _braces(self, node: Node) -> int:
        self._children(node)
        return LIST if node.named_child_count > 1 else BRACES

    def _identifier(self, node: Node, kind: int = kinds.NAME, via: int = 0, role: int = USE, count: int = 0) -> int:
        start, end = node.start_byte + self.base, node.end_byte + self.base
        name = self._source[start:end] if self._is_ascii else self.spelling(node)
        if kind == kinds.NAME and (local := self.locals.get(name)) is not None:
            if role == CALL and local not in TYPELESS:
                return self.add(kinds.APPLIED, local, count=count, node=node)
            return local
        if role == CALL and self.is_watched(name):
            self.watched_calls.append(WatchedCall(ByteSpan(start, end), self.owner, self.guard, kind in kinds.MEMBERS))
        steps = self.steps
        steps.append(
            new_record(CppStep, (kind, intern(name), via, self.text.place(start), self.owner, role, count, (), ()))
        )
        return len(steps) - 1

    def name(self, node: Node | None, kind: int = kinds.NAME, via: int = 0, role: int = USE, count: int = 0) -> int:
        """Any spelling of a name: `x`, `a::b::x`, `x<T>`."""
        if node is None:
            return UNKNOWN
        if node.kind_id in IDENTIFIER_KINDS:
            return self._identifier(node, kind, via, role, count)
        node_type = node.type
        if node_type == "qualified_identifier":
            scope = node.child_by_field_name("scope")
            via = self.name(scope, kind if kind == kinds.QUALIFIED or kind == kinds.GLOBAL else kinds.NAME, via, TYPE)
            return self.name(
                node.child_by_field_name("name"), kinds.QUALIFIED if scope else kinds.GLOBAL, via, role, count
            )
        if node_type in TEMPLATES:
            return self._template(node, kind, via, role, count)
        if node_type == "nested_namespace_specifier":
            for part in node.named_children:
                via, kind = self.name(part, kind, via, role), kinds.QUALIFIED
            return via
        if node_type == "dependent_name" and node.named_child_count:
            return self.name(node.named_child(0), kind, via, role, count)
        return UNKNOWN if node_type in ("destructor_name", "operator_name") else self.visit(node)

    def _template(self, node: Node, kind: int, via: int, role: int, count: int) -> int:
        named, listed = node.child_by_field_name("name"), node.child_by_field_name("arguments")
        step = self.name(named, kind, via, role, count)
        arguments = tuple([self.visit(child) for child in listed.named_children]) if listed else ()
        if kind not in kinds.MEMBERS and self.steps[step].name[:1].isupper():
            written = self.templates.setdefault(self.owner, [])
            scope = self.steps[via].name if kind == kinds.QUALIFIED else ""
            if len(written) < MAX_TEMPLATES and scope not in ("absl", "Eigen"):
                spelling = " ".join(self.spelling(node)[:300].split())
                written.append(f"{scope}::{spelling}" if scope else spelling)
        return self.add(kinds.TEMPLATE, step, given=arguments)

    def _named(self, node: Node) -> int:
        return self.name(node)

    def _type_name(self, node: Node) -> int:
        return self._identifier(node, role=TYPE)

    def _stray_field(self, node: Node) -> int:
        return self._identifier(node, kinds.DOT)

    def _field(self, node: Node, role: int = USE, count: int = 0) -> int:
        receiver = node.child_by_field_name("argument")
        via = self.visit(receiver)
        sign = node.child_by_field_name("operator")
        kind = kinds.ARROW if sign and sign.type == "->" else kinds.DOT
        return self.name(node.child_by_field_name("field"), kind, via, role, count)

    def _call(self, node: Node) -> int:
        function, listed = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        count, first = listed.named_child_count if listed else 0, len(self.steps)
        if function is None:
            step = UNKNOWN
        elif function.kind_id in FIELDS:
            step = self._field(function, CALL, count)
        elif function.kind_id in NAME_KINDS:
            step = self.name(function, role=CALL, count=count)
        elif (step := self.visit(function)) not in TYPELESS:
            step = self.add(kinds.APPLIED, step, count=count, node=listed)
        callee = self.steps[step]
        if count == 1 and listed and callee.name in RETURN_THEIR_ARGUMENT and callee.kind in kinds.SCOPED:
            return self.shaped(self._last_child(listed), RETURN_THEIR_ARGUMENT[callee.name])
        arguments = tuple([self._argument(child) for child in listed.named_children]) if count and listed else ()
        if callee.kind == kinds.TEMPLATE and step >= first and (named := self.steps[callee.via]).role == CALL:
            self.steps[callee.via] = named._replace(template_arguments=callee.template_arguments, arguments=arguments)
        elif arguments and callee.role == CALL and step >= first:
            self.steps[step] = new_record(CppStep, (*callee[:-1], arguments))
        return step

    def _argument(self, node: Node) -> int:
        """Visits a call's argument and returns the step of its type.

        Operators are typed only here, where overload resolution needs it.
        """
        if (kind := node.kind_id) == IDENTIFIER:
            return self._identifier(node)
        before = len(self.steps)
        step = self._operation(node) if kind in OPERATIONS else self.visit(node)
        if kind in PACKS or step - before > MAX_ARGUMENT_STEPS:
            return UNKNOWN
        return step

    def _operation(self, node: Node) -> int:
        operands = tuple([self._argument(child) for child in node.named_children])
        sign = node.child_by_field_name("operator")
        self.steps.append(
            new_record(CppStep, (kinds.COMBINED, intern(sign.type) if sign else "", 0, 0, -1, USE, 0, (), operands))
        )
        return len(self.steps) - 1

    def _conditional(self, node: Node) -> int:
        _, *arms = [self.visit(child) for child in node.named_children]
        self.steps.append(CppStep(kinds.COMBINED, "?", arguments=tuple(arms)))
        return len(self.steps) - 1

    def _pointer(self, node: Node) -> int:
        step = self._last_child(node)
        if self._source[node.start_byte + self.base] == "&":
            return self.shaped(step, "*")
        return self.add(kinds.TARGET, step) if step not in TYPELESS else UNKNOWN

    def _subscript(self, node: Node) -> int:
        step = self._first_child(node)
        return self.add(kinds.ITEM, step) if step not in TYPELESS else UNKNOWN

    def _typed(self, node: Node) -> int:
        """A cast, `new T(...)`, `T{...}` or a type's description."""
        written, step = node.child_by_field_name("type"), UNKNOWN
        for child in node.named_children:
            if child != written:
                self.visit(child)
            elif node.type == "new_expression":
                arguments = node.child_by_field_name("arguments")
                step = self.name(child, role=CALL, count=arguments.named_child_count if arguments else 0)
            else:
                step = self.type(child)
        if node.type == "type_descriptor":
            return self.shaped(step, type_modifiers_of(node, node.child_by_field_name("declarator")))
        if node.type == "cast_expression":
            return step
        return self.shaped(step, "*" if node.type == "new_expression" else "&&")

    def type(self, node: Node | None) -> int:
        return self.name(node, role=TYPE)
