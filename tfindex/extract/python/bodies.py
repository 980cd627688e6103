"""Reads the body of one function: what it calls, how central each call is, and what it raises.

A call's cost is low when the call is the function's main work. The linker adds costs up along a
call path to tell the op that does the work from the ops that only prepare it.
"""

import re
from collections import ChainMap
from collections.abc import Callable
from typing import NamedTuple

from tree_sitter import Node

from tfindex.extract.facts import Check, Hole, Piece, one_line, opposite, template_of
from tfindex.extract.python.facts import Binding, Call, PythonFacts, Use
from tfindex.extract.python.messages import has_text, message_pieces
from tfindex.extract.python.syntax import dotted_name, expression, line_of, operands, string_value, text, unbracketed

IF_COST, ELSE_COST, EXCEPT_COST = 0.75, 0.25, 2.0
RETURNED, FEEDS_RESULT, SIDE_EFFECT = 0.0, 0.5, 1.5

OPERATOR_OPS = {
    "+": "AddV2",
    "-": "Sub",
    "*": "Mul",
    "/": "RealDiv",
    "//": "FloorDiv",
    "%": "FloorMod",
    "**": "Pow",
    "@": "MatMul",
    "<": "Less",
    "<=": "LessEqual",
    ">": "Greater",
    ">=": "GreaterEqual",
    "&": "LogicalAnd",
    "|": "LogicalOr",
}
UNARY_OPS = {"-": "Neg", "~": "LogicalNot"}
OP_CREATORS = ("create_op", "_create_op_internal")  # How tf.constant makes its op, with no wrapper.
SUBSCRIPT_OP = "StridedSlice"
# An operator with such an operand works on Python values, not on tensors.
PLAIN_OPERAND = re.compile(r"""[\["']|(len|list|tuple|int|str)\(|[\w.]*(\.shape|\.rank|\.ndims?|name)$""")
METADATA_COPIERS = (b"wraps(", b"update_wrapper(", b"make_decorator(", b"rewrap(")
CONSTRUCTOR = re.compile(r"[\w.]*\b_*[A-Z]\w*\(")
IDENTIFIER = re.compile(r"[A-Za-z_]\w*")
PARAMETER = re.compile(r"[(,\n]\s*\**(\w+)(?=\s*[,:=)])")
LEAVES = frozenset({"string", "concatenated_string", "integer", "float", "true", "false", "none", "comment"})
DECLARATIONS = frozenset(
    {"function_definition", "class_definition", "decorated_definition"} | {"import_statement", "import_from_statement"}
)
COMPOUND = frozenset(
    {"block", "for_statement", "while_statement", "with_statement", "try_statement", "else_clause"}
    | {"finally_clause", "match_statement", "case_clause"}
)


class _Branch(NamedTuple):
    cost: float = 0.0
    test: Node | None = None  # Of the nearest `if`.
    taken: bool = True  # False in that `if`'s `else`.


class _Mention(NamedTuple):
    target: str
    line: int
    use: Use
    cost: float
    outermost: bool
    assigned: tuple[str, ...]


RESULT = ("return",)  # Stands for the returned value among variable names.


class Body:
    def __init__(
        self, facts: PythonFacts, owner: int, constants: dict[str, list[Piece]], declare: Callable[[Node, int], None]
    ) -> None:
        self.facts = facts
        self.owner = owner
        self.declare = declare
        self.messages: ChainMap[str, list[Piece]] = ChainMap({}, constants)
        self.message_branches: dict[str, _Branch] = {}
        self.mentions: list[_Mention] = []
        self.inputs: dict[str, set[str]] = {}  # For each variable, the names that flow into it.
        self.returned_names: set[str] = set()
        self.variables: set[str] = set()
        self.instances: set[str] = set()
        self.raises = False
        self.is_constructor = facts.definitions[owner].name == "__init__"

    def read(self, function: Node, block: Node) -> None:
        source = block.text or b""
        self.raises = b"raise " in source
        if b"def " in source:
            self.facts.definitions[self.owner].copies_metadata = any(call in source for call in METADATA_COPIERS)
        self.variables.update(PARAMETER.findall(text(function.child_by_field_name("parameters"))))
        self._statement(block, _Branch())
        self._record_calls(self.variables - self.instances - {"self", "cls"})

    def _statement(self, node: Node, branch: _Branch) -> None:
        kind = node.type
        if kind == "expression_statement":
            for child in node.named_children:
                self._statement(child, branch)
        elif kind in ("assignment", "augmented_assignment"):
            self._assignment(node, branch)
        elif kind == "return_statement":
            for value in operands(node):
                self._flow(RESULT, value, branch)
                self.returned_names.add(text(value))
                if value.type == "identifier" or text(value).startswith("property("):
                    self.facts.definitions[self.owner].returns = expression(value)
        elif kind == "if_statement":
            self._conditional(node, branch)
        elif kind == "raise_statement":
            self._raise(node, branch)
        elif kind in COMPOUND or kind == "except_clause":
            inner = _Branch(branch.cost + EXCEPT_COST) if kind == "except_clause" else branch
            for child in node.named_children:
                self._statement(child, inner)
        elif kind in DECLARATIONS:
            self.declare(node, self.owner)
        elif kind == "call" and (receiver := self._mutated(node)):
            self._flow((receiver,), node, branch)
        elif kind == "call" and self.is_constructor:  # It may hand a function to its base class.
            self._expression(node, branch.cost, ("self",), False)
        else:
            self._expression(node, branch.cost, (), False)

    @staticmethod
    def _mutated(call: Node) -> str | None:
        receiver, _, method = text(call.child_by_field_name("function")).rpartition(".")
        return receiver if method in ("append", "extend") and receiver.isidentifier() else None

    def _conditional(self, node: Node, branch: _Branch) -> None:
        test = None
        for clause in (node, *node.children_by_field_name("alternative")):
            if clause.type == "else_clause":
                self._statement(clause, _Branch(branch.cost + ELSE_COST, test, False))
            elif (test := clause.child_by_field_name("condition")) is not None:
                self._expression(test, branch.cost + SIDE_EFFECT, (), False)
                if block := clause.child_by_field_name("consequence"):
                    self._statement(block, _Branch(branch.cost + IF_COST, test))

    def _assignment(self, node: Node, branch: _Branch) -> None:
        target, value = text(node.child_by_field_name("left")), node.child_by_field_name("right")
        if value is None:
            return
        names = RESULT if target.startswith("self.") else tuple(IDENTIFIER.findall(target))
        self._flow(names, value, branch)
        source = text(value)
        if node.type == "augmented_assignment":
            self._operator(node, OPERATOR_OPS, branch.cost, names, False)
        elif CONSTRUCTOR.match(source) and target.removeprefix("self.").isidentifier():
            scope = self.facts.definitions[self.owner].parent if "." in target else self.owner
            self.facts.bindings.append(Binding(scope, target, expression(value), line_of(node)))
            self.instances.add(target)
        if self.raises and target.isidentifier():
            self._remember_text(target, value, node.type == "augmented_assignment", branch)

    def _remember_text(self, name: str, value: Node, appended: bool, branch: _Branch) -> None:
        pieces = message_pieces(value, self.messages)
        if appended and name in self.messages:  # What another branch appends may or may not be there.
            is_certain = self.message_branches.get(name) == branch
            self.messages[name] = self.messages[name] + (pieces if is_certain else [Hole("...")])
        elif has_text(pieces):
            self.messages[name], self.message_branches[name] = pieces, branch
        else:
            self.messages.pop(name, None)

    def _flow(self, names: tuple[str, ...], value: Node, branch: _Branch) -> None:
        used = IDENTIFIER.findall(text(value))
        self.variables.update(names)
        for name in names:
            self.inputs.setdefault(name, set()).update(used)
        self._expression(value, branch.cost, names, True)

    def _expression(self, node: Node, cost: float, assigned: tuple[str, ...], outermost: bool) -> None:
        kind = node.type
        if kind in LEAVES:
            return
        if kind == "identifier" and not assigned:
            return
        if kind in ("identifier", "attribute") and (name := dotted_name(node)):
            if assigned and name not in self.variables:
                self.mentions.append(_Mention(name, line_of(node), Use.VALUE, cost, outermost, assigned))
            return
        children = node.named_children
        if kind == "call":
            children = self._call(children, cost, assigned, outermost)
        elif kind in ("keyword_argument", "lambda"):
            children = children[-1:]
        elif kind == "attribute":
            children = children[:1]
        elif assigned and kind in ("binary_operator", "comparison_operator", "unary_operator", "subscript"):
            self._operator(node, UNARY_OPS if kind == "unary_operator" else OPERATOR_OPS, cost, assigned, outermost)
        outermost = outermost and kind in ("parenthesized_expression", "conditional_expression")
        for child in children:
            self._expression(child, cost, assigned, outermost)

    def _call(self, parts: list[Node], cost: float, assigned: tuple[str, ...], outermost: bool) -> list[Node]:
        """Notes the call and returns the nodes inside it that are still to be read."""
        function, inside = parts[0], parts[-1].named_children
        name = dotted_name(function)
        if name is None:
            inside.append(function)
            receiver = text(function.child_by_field_name("object"))
            if method := text(function.child_by_field_name("attribute")):
                name = ("super." if receiver.startswith("super(") else "?.") + method
            elif function.type == "call" and (made := dotted_name(function.named_child(0))):
                name = made + ".__call__"
        if name:
            self.mentions.append(_Mention(name, line_of(function), Use.CALL, cost, outermost, assigned))
            if name.endswith(OP_CREATORS) and (op := string_value(next(iter(operands(parts[-1])), None))):
                self.mentions.append(_Mention(op, line_of(function), Use.OP, cost, outermost, assigned))
        return inside

    def _operator(
        self, node: Node, ops: dict[str, str], cost: float, assigned: tuple[str, ...], outermost: bool
    ) -> None:
        sides = operands(node)
        if node.type == "subscript":
            op, sides = SUBSCRIPT_OP, sides[:1]
        else:
            sign = next((child.type for child in node.children if not child.is_named), "")
            op = ops.get(sign.removesuffix("=") if node.type == "augmented_assignment" else sign, "")
        if all(side.type in LEAVES for side in sides) or any(PLAIN_OPERAND.match(text(s)) for s in sides):
            return
        if op:
            self.mentions.append(_Mention(op, line_of(node), Use.OPERATOR, cost, outermost, assigned))

    def _raise(self, node: Node, branch: _Branch) -> None:
        raised = next(iter(operands(node)), None)
        if raised is None or (call := unbracketed(raised)).type != "call":
            return
        self._expression(call, branch.cost + EXCEPT_COST, (), False)
        arguments = [
            message_pieces(argument.child_by_field_name("value") or argument, self.messages)
            if argument.type == "keyword_argument"
            else message_pieces(argument, self.messages)
            for argument in operands(call.child_by_field_name("arguments"))
        ]
        pieces = next((piece for piece in arguments if has_text(piece)), arguments[-1] if arguments else [])
        error = text(call.child_by_field_name("function")).rpartition(".")[2]
        condition = _requirement(branch.test, branch.taken) if branch.test else None
        lines = line_of(node), node.end_point[0] + 1
        self.facts.checks.append(Check(self.owner, *lines, error, condition, template_of(pieces)))

    def _record_calls(self, variables: set[str]) -> None:
        feeding, pending = set(RESULT), list(RESULT)
        while pending:
            new = self.inputs.get(pending.pop(), set()) - feeding
            feeding |= new
            pending += new
        returns_nothing = len(feeding) == 1
        for target, line, use, cost, outermost, assigned in self.mentions:
            head, dot, _ = target.partition(".")
            if use < Use.OPERATOR and head in variables:
                if use == Use.VALUE or not dot:
                    continue
                target = "?." + target.rpartition(".")[2]
            if outermost and (assigned is RESULT or not self.returned_names.isdisjoint(assigned)):
                role = RETURNED
            elif returns_nothing or (outermost and use == Use.VALUE) or not feeding.isdisjoint(assigned):
                role = FEEDS_RESULT
            else:
                role = SIDE_EFFECT
            if use == Use.CALL or role != SIDE_EFFECT:
                self.facts.calls.append(Call(self.owner, target, line, cost + role, int(use)))


def _requirement(test: Node, raised_when_true: bool) -> str:
    """What must hold to get past a `raise` that stands under `test`."""
    test = unbracketed(test)
    if not raised_when_true:
        return one_line(text(test))
    if test.type == "not_operator" and (negated := test.child_by_field_name("argument")):
        return one_line(text(unbracketed(negated)))
    return opposite(spelled := one_line(text(test))) or f"not ({spelled})"
