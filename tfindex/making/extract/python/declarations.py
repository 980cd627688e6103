"""Notes a Python file's definitions, and every statement that gives something a name when the file is imported."""

import re

from tree_sitter import Node

from tfindex.making.extract.facts import Piece, has_text, line_and_column, one_line
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python import syntax
from tfindex.making.extract.python.expressions import PythonSource
from tfindex.making.extract.python.facts import Definition, NameBinding, PythonFacts, PythonGradient, PythonStep, Store
from tfindex.making.extract.python.messages import message_pieces
from tfindex.making.extract.python.spelling import SpelledCall, call_at, called_name, dotted_at, string_at
from tfindex.making.extract.python.syntax import line_of, operands, text

EXPORT_DECORATORS = frozenset({"tf_export", "keras_export", "estimator_export"})
PROPERTY_DECORATORS = frozenset({"property", "cached_property", "abstractproperty"})
NO_GRADIENT_CALLS = frozenset({"NotDifferentiable", "NoGradient", "no_gradient"})
RENAME_TABLES = frozenset({"renames", "manual_symbol_renames", "addons_symbol_mappings"})
NAME_LISTS = frozenset({"__all__", "_allowed_symbols"})
ARGUMENT_TABLE = "function_keyword_renames"
METADATA_COPIERS = (b"wraps(", b"update_wrapper(", b"make_decorator(", b"rewrap(")


class DeclarationCollector:
    def __init__(self, original: PythonSource, parsed: PythonSource, generated: bool) -> None:
        self.facts = PythonFacts()
        self.original = original
        self.parsed = parsed  # It has the same lines, but a generated file's bodies are left out of it.
        self.generated = generated
        self.texts: dict[str, list[Piece]] = {}
        self._attributes: dict[tuple[int, str], int] = {}

    def statement(self, node: Node, scope: int, value: int, fallback: bool) -> None:
        """An expression or an assignment in a module or a class, with the step of its value."""
        if node.type in ("assignment", "augmented_assignment"):
            self._assignment(node, scope, value, fallback)
        elif node.type == "call":
            self._bare_call(scope, value, line_of(node))

    def returned(self, node: Node, function: int, value: int) -> None:
        if node.type == "identifier" or self.parsed.data.startswith(b"property(", node.start_byte):
            self.facts.definitions[function].returns = value

    def attribute(self, named: Node, method: int, step: int) -> None:
        owner, name = self.facts.definitions[method].parent, text(named)
        statement = named.parent and named.parent.parent
        if self.facts.definitions[owner].kind != "class" or statement is None:
            return
        if (owner, name) not in self._attributes:
            position, definition = self._add("attribute", name, statement, named, owner)
            self._attributes[owner, name] = position
            definition.signature = one_line(text(statement)[:120])
        self.facts.stores.append(Store(self._attributes[owner, name], method, step))
        if name == ARGUMENT_TABLE and (table := statement.child_by_field_name("right")):
            self._argument_renames(table)

    def _argument_renames(self, table: Node) -> None:
        for pair in operands(table):
            function = syntax.string_value(pair.child_by_field_name("key"))
            for inner in operands(pair.child_by_field_name("value")):
                if function and (old := syntax.string_value(inner.child_by_field_name("key"))):
                    new = syntax.string_value(inner.child_by_field_name("value"))
                    self.facts.argument_renames.setdefault(function, {})[old] = new

    def _add(self, kind: str, name: str, node: Node, named: Node, scope: int) -> tuple[int, Definition]:
        parent = self.facts.definitions[scope]
        separator = {"module": "", "class": "."}.get(parent.kind, ".<locals>.")
        qualified_name = parent.qualified_name + separator + name
        definition = Definition(kind, name, qualified_name, scope, line_of(node), node.end_point[0] + 1)
        definition.column = line_and_column(self.parsed.place(named.start_byte))[1] or 1
        self.facts.definitions.append(definition)
        return len(self.facts.definitions) - 1, definition

    def definition(self, node: Node, decorators: list[Node], scope: int, step: int) -> Definition:
        """`step` is the one that makes it."""
        named, body = node.child_by_field_name("name") or node, node.child_by_field_name("body") or node
        name = text(named)
        if node.type == "class_definition":
            kind = "class"
        elif self.facts.definitions[scope].kind == "class":
            kind = "method"
        else:
            kind = "function"
        _, definition = self._add(kind, name, node, named, scope)
        definition.doc = syntax.docstring(body)
        for decorator in decorators:
            self._decorator(decorator, definition, step)
        if kind == "class":
            return definition
        definition.signature = syntax.signature(node, annotated=not self.generated)
        if self.parsed.data.find(b"def ", body.start_byte, body.end_byte) >= 0:
            definition.copies_metadata = any(call in (body.text or b"") for call in METADATA_COPIERS)
        return definition

    def _decorator(self, node: Node, definition: Definition, step: int) -> None:
        name = text(node.child_by_field_name("function") or node).rpartition(".")[2]
        arguments = node.child_by_field_name("arguments")
        if name in PROPERTY_DECORATORS:
            definition.kind = "property"
        elif name in EXPORT_DECORATORS:
            lists = [arguments, *(item for item in operands(arguments) if item.type == "list")]
            definition.exports += tuple(export for names in lists for export in syntax.strings_in(names))
            definition.v1_exports += tuple(syntax.strings_in(syntax.keywords_of(arguments).get("v1")))
        elif name == "deprecated_endpoints":
            definition.deprecated_exports += tuple(syntax.strings_in(arguments))
        elif name == "deprecated":
            definition.deprecation = self._instructions(arguments)
        elif name == "RegisterGradient":
            for op in syntax.strings_in(arguments):
                self.facts.gradients.append(PythonGradient(op, definition.parent, step, definition.line))

    def _instructions(self, arguments: Node | None) -> str:
        """The advice in `deprecated(date, instructions)`; empty if it is not a literal."""
        given = syntax.keywords_of(arguments).get("instructions") or next(iter(operands(arguments)[1:]), None)
        pieces = message_pieces(given, self.texts) if given else []
        return " ".join("".join(piece for piece in pieces if isinstance(piece, str)).split())

    def _assignment(self, node: Node, scope: int, value: int, fallback: bool) -> None:
        name, right = syntax.dotted_name(node.child_by_field_name("left")), node.child_by_field_name("right")
        if name is None or right is None:
            return
        if right.type == "assignment":
            self._assignment(right, scope, value, fallback)
            right = right.child_by_field_name("left") or right
        if name in NAME_LISTS:
            listed = self.facts.listed_names
            if right.type in ("list", "tuple") and (node.type == "assignment" or name in listed):
                listed.setdefault(name, []).extend(syntax.strings_in(right))
            return
        if node.type == "augmented_assignment" or (self.generated and name.startswith("TV_")):
            return
        if name in RENAME_TABLES and right.type == "dictionary":
            self._renames(right)
        if has_text(pieces := message_pieces(right, self.texts)):
            self.texts[name] = pieces
        constant = None
        if "." not in name and not self.generated:
            constant, definition = self._add("constant", name, node, node, scope)
            definition.signature = f"{name} = {one_line(text(right)[:120])}"
            if right.type == "lambda":
                definition.kind = "function"
            elif re.match(r"property\(\s*lambda", text(right)):
                definition.kind = "property"
        steps = self.facts.definitions[scope].steps
        if (call := call_at(steps, value)) and right.type == "call":
            if call.name.lstrip("_") == "LazyLoader":
                value = self._lazy_import(right, scope)
            elif called_name(steps, call.callee) == "deprecated" and _first_is(steps, call, name):
                self._deprecate(name, right)
        self.facts.bindings.append(NameBinding(scope, name, value, line_of(node), constant, fallback))

    def _lazy_import(self, call: Node, scope: int) -> int:
        """A lazy loader may be given its module's name in pieces: `_keras_package + "losses"`."""
        given = (message_pieces(node, self.texts) for node in operands(call.child_by_field_name("arguments")))
        texts = ("".join(piece for piece in pieces if isinstance(piece, str)) for pieces in given)
        _, *modules = list(filter(None, texts)) or [""]  # The first is the name that it is to get.
        return self.facts.definitions[scope].add_step(PythonStep(kinds.IMPORT, modules[0])) if modules else 0

    def _deprecate(self, name: str, call: Node) -> None:
        """`f = deprecated(...)(f)` means what the decorator means."""
        decorator = call.child_by_field_name("function")
        for definition in self.facts.definitions:
            if decorator and definition.qualified_name == name:
                definition.deprecation = self._instructions(decorator.child_by_field_name("arguments"))

    def _renames(self, table: Node) -> None:
        for pair in operands(table):
            old, new = (syntax.string_value(pair.child_by_field_name(side)) for side in ("key", "value"))
            if old and new and old.startswith("tf."):
                self.facts.renames[old] = new

    def _bare_call(self, scope: int, value: int, line: int) -> None:
        steps = self.facts.definitions[scope].steps
        if (call := call_at(steps, value)) is None:
            return
        maker = call_at(steps, call.callee)
        match call.arguments:
            case (op,) if call.name in NO_GRADIENT_CALLS and string_at(steps, op):
                self.facts.gradients.append(PythonGradient(steps[op].text, scope, None, line))
            case (function,) if maker and maker.name == "RegisterGradient":
                ops = filter(None, (string_at(steps, op) for op in maker.arguments))
                self.facts.gradients += [PythonGradient(op, scope, function, line) for op in ops]
            case (owner, name, given) if call.name == "setattr" and dotted_at(steps, owner) and string_at(steps, name):
                self.facts.bindings.append(
                    NameBinding(scope, f"{dotted_at(steps, owner)}.{steps[name].text}", given, line)
                )
            case (name, given) if call.name == "_override_operator" and string_at(steps, name):
                cls = (dotted_at(steps, call.callee) or "").removesuffix(call.name)
                self.facts.bindings.append(NameBinding(scope, cls + steps[name].text, given, line))
            case _:
                self.facts.bindings.append(NameBinding(scope, "", value, line))


def _first_is(steps: list[PythonStep], call: SpelledCall, name: str) -> bool:
    return bool(call.arguments) and dotted_at(steps, call.arguments[0]) == name
