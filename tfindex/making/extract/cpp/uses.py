"""Walks C++ statements, expressions and types, each node once, and writes down every name as a step."""

import sys
from collections.abc import Callable
from typing import NamedTuple

import tree_sitter_cpp
from tree_sitter import Language, Node

from tfindex.making.extract.cpp import facts as kinds
from tfindex.making.extract.cpp.facts import Step
from tfindex.making.extract.cpp.shapes import COMPARISONS, builtin_named, shape_of, type_of_number
from tfindex.making.extract.cpp.text import Span, Text
from tfindex.making.extract.facts import Role, decoded, new_record

CPP = Language(tree_sitter_cpp.language())

USE, CALL, TYPE, IMPORT = int(Role.USE), int(Role.CALL), int(Role.TYPE), int(Role.IMPORT)
BUILTINS = ("", "char", "bool", "size_t", "nullptr_t", "lambda", "{}", "{,}")
UNKNOWN, LOCAL_CLASS, CHAR, BOOL, SIZE, NULL, LAMBDA, BRACES, LIST, TEXT = range(10)  # The first steps of every file.
FIRST_STEPS = (
    Step(kinds.UNKNOWN),
    *(Step(kinds.BUILTIN, name) for name in BUILTINS),
    Step(kinds.SHAPED, "const*", CHAR),
)
TYPELESS = frozenset(range(len(FIRST_STEPS)))  # They lead to no class of the index.
IDENTIFIERS = frozenset({"identifier", "type_identifier", "namespace_identifier", "field_identifier"})
TEMPLATES = frozenset({"template_type", "template_function", "template_method"})
NAMES = IDENTIFIERS | TEMPLATES | {"qualified_identifier", "dependent_name"}
RETURN_THEIR_ARGUMENT = frozenset({"move", "forward", "CHECK_NOTNULL", "ABSL_DIE_IF_NULL", "as_const", "cref", "ref"})
MAX_TEMPLATES = 16
MAX_ARGUMENT_STEPS = 40  # The linker recurses into an argument, so a longer one counts as unknown.


class Guard(NamedTuple):
    """The `if` that a statement stands under, as a linked list to the outermost."""

    test: Span | None  # None in an `else`, a loop or a `switch`.
    passed: "Guard | None"  # The earlier branch of the same `else if` chain.
    outer: "Guard | None"


class WatchedCall(NamedTuple):
    """A call of a name that the walker was told to watch for."""

    name: Span
    owner: int
    guard: Guard | None
    is_member: bool


class UseReader:
    """Each `visit` returns the position of the step that gives the node's type."""

    def __init__(self, text: Text, is_watched: Callable[[str], bool]) -> None:
        self.text = text
        self.is_watched = is_watched
        self.steps: list[Step] = list(FIRST_STEPS)
        self.watched_calls: list[WatchedCall] = []
        self.used_namespaces: list[int] = []
        self.templates: dict[int, list[str]] = {}  # By owner.
        self.owner = -1
        self.base = 0  # The offset in the file of the text that was parsed.
        self.guard: Guard | None = None
        self.locals: dict[str, int] = {}
        self._hidden: list[tuple[str, int | None]] = []  # What each open declaration hides.
        self._builtins = {name: position for position, name in enumerate(BUILTINS, LOCAL_CLASS)}
        self._shaped: dict[tuple[int, str], int] = {}
        self._source = text.code.decode("latin-1")  # One character for each byte.

    def add(
        self, kind: int, via: int = 0, count: int = 0, given: tuple[int, ...] = (), node: Node | None = None
    ) -> int:
        """A step with no name. `count` is a call's number of arguments, and `given` are those of a template."""
        place = self.text.place(node.start_byte + self.base) if node else 0
        self.steps.append(new_record(Step, (kind, "", via, place, self.owner, USE, count, given, ())))
        return len(self.steps) - 1

    def shaped(self, step: int, shape: str) -> int:
        if not shape or step == UNKNOWN:
            return step
        if (known := self._shaped.get((step, shape))) is None:
            known = self._shaped[step, shape] = len(self.steps)
            self.steps.append(new_record(Step, (kinds.SHAPED, sys.intern(shape), step, 0, -1, USE, 0, (), ())))
        return known

    def _builtin(self, name: str) -> int:
        if name not in self._builtins:
            self._builtins[name] = len(self.steps)
            self.steps.append(Step(kinds.BUILTIN, name))
        return self._builtins[name]

    def _primitive(self, node: Node) -> int:
        return self._builtin(builtin_named(self.spelling(node)))

    def _number(self, node: Node) -> int:
        return self._builtin(type_of_number(self.spelling(node)))

    def spelling(self, node: Node) -> str:
        name = self._source[node.start_byte + self.base : node.end_byte + self.base]
        return name if name.isascii() else decoded(name.encode("latin-1"))

    def bind(self, name: str, step: int) -> None:
        self._hidden.append((name, self.locals.get(name)))
        self.locals[name] = step

    def start(self, owner: int, names: dict[str, int], base: int = 0) -> None:
        self.owner, self.locals, self.base, self.guard = owner, dict(names), base, None
        self._hidden.clear()

    def visit(self, node: Node | None) -> int:
        return HANDLERS.get(node.kind_id, UseReader._children)(self, node) if node else UNKNOWN

    def _children(self, node: Node) -> int:
        for child in node.named_children:
            HANDLERS.get(child.kind_id, UseReader._children)(self, child)
        return UNKNOWN

    def _last_child(self, node: Node) -> int:
        step = UNKNOWN
        for child in node.named_children:
            step = self.visit(child) or step
        return step

    def _first_child(self, node: Node) -> int:
        return next(iter([self.visit(child) for child in node.named_children]), UNKNOWN)

    def _block(self, node: Node) -> int:
        depth = len(self._hidden)
        self._children(node)
        self._leave(depth)
        return UNKNOWN

    def _leave(self, depth: int) -> None:
        while len(self._hidden) > depth:
            name, before = self._hidden.pop()
            if before is None:
                self.locals.pop(name, None)
            else:
                self.locals[name] = before

    def _repeated(self, node: Node) -> int:
        """A loop, a `switch` or a lambda: what stands in it is not directly under the `if` around it."""
        outer = self.guard
        self.guard = outer and Guard(None, None, outer)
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
            self.guard = passed = Guard(Span(test.start_byte + self.base, test.end_byte + self.base), passed, outer)
            self.visit(node.child_by_field_name("consequence"))
            alternative = node.child_by_field_name("alternative")
            node = alternative.named_child(0) if alternative and alternative.named_child_count else None
        self.guard = Guard(None, passed, outer)
        self.visit(node)
        self.guard = outer
        self._leave(depth)
        return UNKNOWN

    def _identifier(self, node: Node, kind: int = kinds.NAME, via: int = 0, role: int = USE, count: int = 0) -> int:
        start = node.start_byte + self.base
        name = self._source[start : node.end_byte + self.base]
        if not name.isascii():
            name = self.spelling(node)
        if kind == kinds.NAME and (local := self.locals.get(name)) is not None:
            if role == CALL and local not in TYPELESS:
                return self.add(kinds.APPLIED, local, count=count, node=node)
            return local
        if role == CALL and self.is_watched(name):
            is_member = kind in kinds.MEMBERS
            self.watched_calls.append(
                WatchedCall(Span(start, node.end_byte + self.base), self.owner, self.guard, is_member)
            )
        place = self.text.place(start)
        self.steps.append(new_record(Step, (kind, sys.intern(name), via, place, self.owner, role, count, (), ())))
        return len(self.steps) - 1

    def name(self, node: Node | None, kind: int = kinds.NAME, via: int = 0, role: int = USE, count: int = 0) -> int:
        """Any spelling of a name: `x`, `a::b::x`, `x<T>`."""
        if node is None:
            return UNKNOWN
        node_type = node.type
        if node_type in IDENTIFIERS:
            return self._identifier(node, kind, via, role, count)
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
        elif (function_type := function.type) == "field_expression":
            step = self._field(function, CALL, count)
        elif function_type in NAMES:
            step = self.name(function, role=CALL, count=count)
        elif (step := self.visit(function)) not in TYPELESS:
            step = self.add(kinds.APPLIED, step, count=count, node=listed)
        callee = self.steps[step]
        if count == 1 and listed and callee.name in RETURN_THEIR_ARGUMENT and callee.kind in kinds.SCOPED:
            return self.shaped(self._last_child(listed), "&&" if callee.name == "move" else "")
        arguments = tuple([self._argument(child) for child in listed.named_children]) if listed else ()
        if callee.kind == kinds.TEMPLATE and step >= first and (named := self.steps[callee.via]).role == CALL:
            self.steps[callee.via] = named._replace(template_arguments=callee.template_arguments, arguments=arguments)
        elif arguments and callee.role == CALL and step >= first:
            self.steps[step] = new_record(Step, (*callee[:-1], arguments))
        return step

    def _argument(self, node: Node) -> int:
        before = len(self.steps)
        step = self._operation(node) if node.type == "binary_expression" else self.visit(node)
        if node.type == "parameter_pack_expansion" or (step >= before and step - before > MAX_ARGUMENT_STEPS):
            return UNKNOWN
        return step

    def _operation(self, node: Node) -> int:
        operands = tuple([self._argument(child) for child in node.named_children])
        sign = node.child_by_field_name("operator")
        if sign and sign.type in COMPARISONS:
            return BOOL
        self.steps.append(Step(kinds.COMBINED, sign.type if sign else "", arguments=operands))
        return len(self.steps) - 1

    def _braces(self, node: Node) -> int:
        self._children(node)
        return LIST if node.named_child_count > 1 else BRACES

    def _unary(self, node: Node) -> int:
        step = self._last_child(node)
        return BOOL if self._source[node.start_byte + self.base] == "!" else step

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
            return self.shaped(step, shape_of(node, node.child_by_field_name("declarator")))
        if node.type == "cast_expression":
            return step
        return self.shaped(step, "*" if node.type == "new_expression" else "&&")

    def type(self, node: Node | None) -> int:
        return self.name(node, role=TYPE)

    def _conditional(self, node: Node) -> int:
        steps = [self.visit(child) for child in node.named_children]
        alike = steps[-1] if len(set(steps[1:])) == 1 else UNKNOWN
        return next((step for step in steps[1:] if step not in TYPELESS), alike)

    def declaration(self, node: Node) -> int:
        """Of variables, parameters, or the fields of a local class. Gives the type of the last."""
        written = node.child_by_field_name("type")
        declared = self.type(written)
        is_auto = written is not None and written.type == "placeholder_type_specifier"
        for field in ("default_value", "value"):
            if value := node.child_by_field_name(field):
                initial = self.visit(value)
                if is_auto:
                    declared = initial
        step = None
        for declarator in node.children_by_field_name("declarator"):
            step = self._declarator(declarator, declared, shape_of(node, declarator), is_auto=is_auto)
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
        self.guard = outer and Guard(None, None, outer)
        self.visit(node.child_by_field_name("initializer"))
        written = node.child_by_field_name("type")
        declared, over = self.type(written), self.visit(node.child_by_field_name("right"))
        is_auto = written is not None and written.type == "placeholder_type_specifier"
        if is_auto:
            declared = self.add(kinds.ELEMENT, over) if over not in TYPELESS else UNKNOWN
        declarator = node.child_by_field_name("declarator")
        self._declarator(declarator, declared, shape_of(node, declarator), is_auto=is_auto)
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
        self._declarator(node.child_by_field_name("name") or declarator, step, shape_of(node, declarator))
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
            self.steps.append(Step(kinds.PARAMETER, self.spelling(named), owner=self.owner))
            self.bind(self.spelling(named), len(self.steps) - 1)
        return UNKNOWN


Handler = Callable[[UseReader, Node], int]


def _giving(step: int) -> Handler:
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
    "unary_expression": UseReader._unary,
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
    "char_literal": _giving(CHAR),
    "true false": _giving(BOOL),
    "null": _giving(NULL),
    "string_literal raw_string_literal": lambda *_: TEXT,
    "concatenated_string": _giving(TEXT),
    "sizeof_expression": _giving(SIZE),
    "initializer_list": UseReader._braces,
    "placeholder_type_specifier type_qualifier attribute_declaration": lambda *_: UNKNOWN,
}
_BY_NAME = {name: handler for names, handler in BY_TYPE.items() for name in names.split()}
HANDLERS = {
    i: _BY_NAME[name] for i in range(CPP.node_kind_count) if (name := CPP.node_kind_for_id(i) or "") in _BY_NAME
}
