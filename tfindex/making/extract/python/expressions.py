"""Walks Python expressions, each node once, and writes them down as steps."""

import re
import sys
from collections.abc import Callable
from typing import TypeVar

import tree_sitter_python
from tree_sitter import Language, Node

from tfindex.making.extract.facts import Records, decoded, new_record
from tfindex.making.extract.places import OffsetToLine
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import NO_POSITION, NO_STEP, PythonStep

PYTHON = Language(tree_sitter_python.language())

Handler = TypeVar("Handler")

MAX_STRING = 200
ENDING = re.compile(r"""([\w.-]+)["']+$""")
MAX_ITEMS = 24  # Of a collection, that are kept as its operands.
LINKED_LOCALS = frozenset({kinds.DEFINED, kinds.IMPORT})  # A local name for one of these still leads to a definition.
USERS_LOCALS = frozenset(range(kinds.WHEN)) - {kinds.PARAMETER}
# The methods whose calls `Expressions.on_log_or_env_call` is told of.
NOTICED = frozenset({"warn", "warning", "info", "error", "warning_once", "log_first_n", "log_every_n", "get", "getenv"})
GROWING = frozenset({"append", "extend", "add", "insert", "update"})


class PythonSource(OffsetToLine):
    """With `is_users`, the steps hold what an edit needs too.

    Each constant and each use of a local variable then has a step and a place. A long string keeps its end, which
    tells a file's format. There are more branches, and the operators `[]=`, `slice`, `decorate`, `nonlocal` and `loop`.
    The last has the values that a loop's variables had before it, and its first step as `position`.
    """

    def __init__(self, data: bytes, is_users: bool = False) -> None:
        super().__init__(data)
        self.is_users = is_users
        self.postpones_annotations = False
        self._characters = data.decode("latin-1")  # One for each byte.

    def text(self, node: Node) -> str:
        written = self._characters[node.start_byte : node.end_byte]
        return written if written.isascii() else decoded(written.encode("latin-1"))


class Expressions:
    """The steps of one scope. Each `visit` returns the position of the step that gives the node's value."""

    def __init__(self, source: PythonSource, position: int, is_function: bool, outer: "Expressions | None") -> None:
        self.source = source
        self.position = position  # Of its definition.
        self.is_function = is_function
        self.outer: Expressions | None = outer if outer is None or outer.is_function else outer.outer
        self.steps: list[PythonStep] = Records([NO_STEP])
        self.variables: dict[str, int] = {}
        self.overwritten: dict[str, int | None] = {}  # What they held before the branch that is open.
        self.passing: set[str] = set()  # The variables of the comprehensions and lambdas that are open.
        self.branch = 0
        self.named_locals = USERS_LOCALS if source.is_users else LINKED_LOCALS
        self._constants: dict[tuple[int, str], int] = {}

    def on_log_or_env_call(self, call: Node, receiver: Node, method: str) -> None:
        """A hook for calls that may write a log line or read an environment variable. It does nothing here."""

    def record_bound_name(self, name: str) -> None:
        """For the names that the user's code gives to something."""

    def add(self, kind: int, text: str = "", operands: tuple[int, ...] = (), node: Node | None = None) -> int:
        place = self.source.place(node.start_byte) if node else 0
        self.steps.append(
            new_record(PythonStep, (kind, text, operands, place, self.branch, "", NO_POSITION, NO_POSITION))
        )
        return len(self.steps) - 1

    def append(self, step: PythonStep) -> int:
        """For the rarer kinds, which have more to say than `add` takes."""
        self.steps.append(step)
        return len(self.steps) - 1

    def _element(self, unpacked: int, position: int) -> int:
        if not unpacked:
            return 0
        return self.append(PythonStep(kinds.ELEMENT, operands=(unpacked,), branch=self.branch, position=position))

    def visit(self, node: Node | None) -> int:
        return HANDLERS.get(node.kind_id, Expressions._children)(self, node) if node else 0

    def bind(self, target: Node | None, value: int) -> None:
        """Whatever can stand before `=`, or after `for` or `as`."""
        if target is None:
            return
        kind = target.type
        if kind == "identifier":
            self.assign(self.source.text(target), value)
        elif kind == "attribute" and (name := target.child_by_field_name("attribute")):
            self.store(name, self.visit(target.child_by_field_name("object")), value)
        elif kind == "subscript":
            holder, *index = target.named_children
            held, keys = self.visit(holder), tuple(map(self.visit, index))
            self._grow(holder, held, (value, *keys))
            if self.source.is_users:
                self.add(kinds.OPERATOR, "[]=", (held, *keys, value), target)
        elif kind in ("as_pattern_target", "parenthesized_expression"):
            for child in target.named_children:
                self.bind(child, value)
        else:
            for position, child in enumerate(part for part in target.named_children if not part.is_extra):
                self.bind(child, self._element(value, position))

    def assign(self, name: str, value: int) -> None:
        self.set_variable(name, value)

    def set_variable(self, name: str, value: int) -> None:
        self.overwritten.setdefault(name, self.variables.get(name))
        self.variables[name] = value

    def open_variables(self) -> dict[str, int | None]:
        """Changes from here on can be taken back. Copying all variables for each `if` would be quadratic."""
        outer, self.overwritten = self.overwritten, {}
        return outer

    def close_variables(self, outer: dict[str, int | None]) -> dict[str, int]:
        """Takes the changes back, and returns them."""
        changed = {name: self.variables[name] for name in self.overwritten}
        for name, before in self.overwritten.items():
            if before is None:
                del self.variables[name]
            else:
                self.variables[name] = before
        self.overwritten = outer
        return changed

    def store(self, name: Node, holder: int, value: int) -> int:
        return self.add(kinds.STORE, sys.intern(self.source.text(name)), (holder, value), name)

    def _grow(self, holder: Node, before: int, added: tuple[int, ...]) -> None:
        if self.is_function and holder.type == "identifier" and (name := self.source.text(holder)) in self.variables:
            self.set_variable(name, self.add(kinds.ITEMS, "grown", (before, *added)))

    def _children(self, node: Node) -> int:
        for child in node.named_children:
            HANDLERS.get(child.kind_id, Expressions._children)(self, child)
        return 0

    def _inner(self, node: Node) -> int:
        step = 0
        for child in node.named_children:
            step = self.visit(child) or step
        return step

    def _identifier(self, node: Node) -> int:
        name = self.source.text(node)
        if (value := self.variables.get(name)) is not None:
            if (self.is_function and self.steps[value].kind not in self.named_locals) or name in self.passing:
                return value
            return self.add(kinds.NAME, sys.intern(name), (value,), node)
        scope = self.outer
        while scope:
            if (value := scope.variables.get(name)) is not None:
                outer = self.append(
                    PythonStep(kinds.OUTER, branch=self.branch, definition=scope.position, position=value)
                )
                is_linked = scope.steps[value].kind in self.named_locals
                return self.add(kinds.NAME, name, (outer,), node) if is_linked else outer
            scope = scope.outer
        return self.add(kinds.NAME, sys.intern(name), (), node)

    def _attribute(self, node: Node) -> int:
        children = node.named_children
        name = children[-1]
        return self.add(kinds.ATTRIBUTE, sys.intern(self.source.text(name)), (self.visit(children[0]),), name)

    def _call(self, node: Node) -> int:
        children = node.named_children
        function, listed = children[0], children[-1]
        callee = self.visit(function)
        given = [listed] if listed.type == "generator_expression" else listed.named_children
        arguments = [HANDLERS.get(a.kind_id, Expressions._children)(self, a) for a in given if a.kind_id != COMMENT]
        called = self.steps[callee]
        if called.kind == kinds.ATTRIBUTE:
            if called.text in NOTICED and function.type == "attribute":
                self.on_log_or_env_call(node, function.named_children[0], called.text)
            elif called.text in GROWING and function.type == "attribute":
                self._grow(function.named_children[0], called.operands[0], tuple(arguments))
        is_named = called.kind in (kinds.NAME, kinds.ATTRIBUTE) and function.type in ("identifier", "attribute")
        place = called.place if is_named else self.source.place(function.start_byte)
        operands = (callee, *arguments)
        self.steps.append(
            new_record(PythonStep, (kinds.CALL, "", operands, place, self.branch, "", NO_POSITION, NO_POSITION))
        )
        return len(self.steps) - 1

    def _keyword(self, node: Node) -> int:
        children = node.named_children
        return self.add(kinds.KEYWORD, sys.intern(self.source.text(children[0])), (self.visit(children[-1]),), node)

    def _splat(self, node: Node) -> int:
        return self.add(kinds.KEYWORD, "*" if node.type == "list_splat" else "**", (self._inner(node),))

    def constant(self, kind: int, text: str = "", node: Node | None = None) -> int:
        """Equal constants of one scope share a step, but not in the user's code."""
        if self.source.is_users:
            return self.add(kind, text, (), node)
        if (step := self._constants.get((kind, text))) is None:
            step = self._constants[kind, text] = self.add(kind, sys.intern(text))
        return step

    def _word(self, node: Node) -> int:
        return self.constant(kinds.LITERAL, self.source.text(node)[:MAX_STRING], node)

    def _string(self, node: Node) -> int:
        written = self.source.text(node)
        if written[0] in "'\"" and len(written) <= MAX_STRING and "\\" not in written:
            return self.constant(kinds.STRING, written.strip(written[0]), node)
        for child in node.named_children:
            if child.type == "interpolation":
                self.visit(child.child_by_field_name("expression"))
        return self.constant(kinds.SOME_STRING, self._ending(written), node)

    def _ending(self, string: str) -> str:
        found = self.source.is_users and ENDING.search(string[-MAX_STRING:])
        return found[1] if found else ""

    def _strings(self, node: Node) -> int:
        self._children(node)
        return self.constant(kinds.SOME_STRING, "", node)

    def _operator(self, node: Node) -> int:
        signs, operands = [], []
        for child in node.children:
            if not child.is_named:
                signs.append(child.type)
            elif not child.is_extra:
                operands.append(self.visit(child))
        sign = " ".join(signs) if len(operands) < 3 else "chain"
        if len(operands) == 1 and sign == "-" and self.steps[operands[0]].kind == kinds.LITERAL:
            return self.constant(kinds.LITERAL, "-" + self.steps[operands[0]].text, node)
        if sign == "in" and self.steps[operands[-1]].name == "environ":
            self.on_log_or_env_call(node, node.named_children[-1], "in")
        return self.add(kinds.OPERATOR, sys.intern(sign), tuple(operands), node)

    def _boolean(self, node: Node) -> int:
        """In the user's code, the right side stands under the left as under an `if`."""
        left, sign, right = (node.child_by_field_name(field) for field in ("left", "operator", "right"))
        if not (self.source.is_users and sign):
            return self._operator(node)
        outer, first = self.branch, self.visit(left)
        self.branch = self.add(kinds.WHEN if sign.type == "and" else kinds.UNLESS, "", (outer, first))
        second, self.branch = self.visit(right), outer
        return self.add(kinds.OPERATOR, sign.type, (first, second), node)

    def _slice(self, node: Node) -> int:
        if not self.source.is_users:
            return self._children(node)
        bounds: list[int | None] = [None]
        for child in (child for child in node.children if not child.is_extra):
            if child.is_named:
                bounds[-1] = self.visit(child)
            else:
                bounds.append(None)
        steps = [self.constant(kinds.LITERAL, "None") if bound is None else bound for bound in bounds]
        return self.add(kinds.OPERATOR, "slice", tuple(steps))

    def annotation(self, node: Node | None, is_of_a_local: bool = False) -> int:
        outer = self.branch
        if node and self.source.is_users and (is_of_a_local or self.source.postpones_annotations):
            self.branch = self.add(kinds.NEVER, "", (outer,))
        step, self.branch = self.visit(node), outer
        return step

    def _subscript(self, node: Node) -> int:
        holder, *index = (child for child in node.named_children if not child.is_extra)
        operands = (self.visit(holder), *map(self.visit, index))
        is_slice = len(index) > 1 or any(part.type in ("slice", "ellipsis") for part in index)
        if self.steps[operands[0]].name == "environ":
            self.on_log_or_env_call(node, holder, "[]")
        return self.add(kinds.OPERATOR, "[:]" if is_slice else "[]", operands, node)

    def _conditional(self, node: Node) -> int:
        parts = [child for child in node.named_children if not child.is_extra]
        if len(parts) != 3:
            return self._children(node)
        outer, test = self.branch, self.visit(parts[1])
        self.branch = self.add(kinds.WHEN, "", (outer, test))
        chosen = self.visit(parts[0])
        self.branch = self.add(kinds.UNLESS, "else", (outer, test))
        other = self.visit(parts[2])
        self.branch = outer
        return self.add(kinds.CHOICE, "", (test, chosen, other))

    def _items(self, node: Node) -> int:
        items = [self.visit(child) for child in node.named_children if child.kind_id != COMMENT]
        is_whole = node.type != "dictionary" and len(items) <= MAX_ITEMS
        is_whole = is_whole and all(self.steps[item].kind != kinds.KEYWORD for item in items)
        return self.add(kinds.ITEMS, "all" if is_whole else "some", tuple(items[:MAX_ITEMS]))

    def _comprehension(self, node: Node) -> int:
        outer, passing = self.open_variables(), self.passing
        body = node.child_by_field_name("body")
        for clause in node.named_children:
            if clause.type == "for_in_clause":
                over = [self.visit(part) for part in clause.children_by_field_name("right")]
                self._bind_passing(
                    clause.child_by_field_name("left"), self.add(kinds.ELEMENT, "", tuple(over[:1] or [0]))
                )
            elif clause != body:
                self._children(clause)
        step = self.add(kinds.ITEMS, "some", (self.visit(body),))
        self.close_variables(outer)
        self.passing = passing
        return step

    def _bind_passing(self, target: Node | None, value: int) -> None:
        if target and target.type == "identifier":
            self.passing = self.passing | {self.source.text(target)}
            if self.source.is_users:
                self.record_bound_name(self.source.text(target))
            self.set_variable(self.source.text(target), value)
        elif target:
            for position, child in enumerate(target.named_children):
                self._bind_passing(child, self._element(value, position))

    def _lambda(self, node: Node) -> int:
        outer, passing = self.open_variables(), self.passing
        listed = node.child_by_field_name("parameters")
        for parameter in listed.named_children if listed else ():
            self.visit(parameter.child_by_field_name("value"))
            self._bind_passing(parameter.child_by_field_name("name") or parameter, 0)
        start = self.branch
        later = self.branch = self.add(kinds.LATER, "", (start,)) if self.source.is_users else start
        result, self.branch = self.visit(node.child_by_field_name("body")), start
        step = self.append(PythonStep(kinds.ITEMS, "lambda", (result,), branch=start, position=later))
        self.close_variables(outer)
        self.passing = passing
        return step

    def _named(self, node: Node) -> int:
        value = self.visit(node.child_by_field_name("value"))
        self.bind(node.child_by_field_name("name"), value)
        return value

    def _yield(self, node: Node) -> int:
        self.add(kinds.RETURN, "yield", (self._inner(node),))
        return 0

    def _generic(self, node: Node) -> int:
        """`Optional[A]` in an annotation."""
        return self.add(kinds.OPERATOR, "[]", tuple(map(self._inner_or_self, node.named_children)), node)

    def _inner_or_self(self, node: Node) -> int:
        return self._inner(node) if node.type == "type_parameter" else self.visit(node)


def by_kind_id(by_names: dict[str, Handler]) -> dict[int, Handler]:
    named = {name: handler for names, handler in by_names.items() for name in names.split()}
    every = (i for i in range(PYTHON.node_kind_count) if PYTHON.node_kind_is_named(i))
    return {i: named[name] for i in every if (name := PYTHON.node_kind_for_id(i) or "") in named}


COMMENT = PYTHON.id_for_node_kind("comment", True)
HANDLERS: dict[int, Callable[[Expressions, Node], int]] = by_kind_id(
    {
        "identifier": Expressions._identifier,
        "attribute member_type": Expressions._attribute,
        "call": Expressions._call,
        "keyword_argument": Expressions._keyword,
        "list_splat dictionary_splat": Expressions._splat,
        "none true false integer float": Expressions._word,
        "string": Expressions._string,
        "concatenated_string": Expressions._strings,
        "binary_operator unary_operator comparison_operator not_operator": Expressions._operator,
        "boolean_operator": Expressions._boolean,
        "slice": Expressions._slice,
        "subscript": Expressions._subscript,
        "generic_type": Expressions._generic,
        "conditional_expression": Expressions._conditional,
        "list tuple set expression_list dictionary": Expressions._items,
        "list_comprehension set_comprehension dictionary_comprehension": Expressions._comprehension,
        "generator_expression": Expressions._comprehension,
        "parenthesized_expression await type pair": Expressions._inner,
        "lambda": Expressions._lambda,
        "named_expression": Expressions._named,
        "yield": Expressions._yield,
        "comment": lambda *_: 0,
    }
)
