"""Reads one Python file: its definitions and every statement that gives something a name."""

import re

import tree_sitter_python
from tree_sitter import Language, Node, Parser

from tfindex.extract.facts import Piece, normalised, one_line
from tfindex.extract.python import syntax
from tfindex.extract.python.bodies import Body
from tfindex.extract.python.facts import (
    MODULE,
    Applied,
    Binding,
    Call,
    Defined,
    Definition,
    Expression,
    Gradient,
    Imported,
    PythonFacts,
    Reference,
    Text,
    Use,
)
from tfindex.extract.python.messages import has_text, message_pieces
from tfindex.extract.python.syntax import called_name, expression, line_of, operands, text

PYTHON = Language(tree_sitter_python.language())

EXPORT_DECORATORS = frozenset({"tf_export", "keras_export", "estimator_export"})
PROPERTY_DECORATORS = frozenset({"property", "cached_property", "abstractproperty"})
NO_GRADIENT_CALLS = frozenset({"NotDifferentiable", "NoGradient", "no_gradient"})
RENAME_TABLES = frozenset({"renames", "manual_symbol_renames", "addons_symbol_mappings"})
NAME_LISTS = frozenset({"__all__", "_allowed_symbols"})
GENERATED_MARK = b"MACHINE GENERATED"
WRAPPED_OP = re.compile(rb'_apply_op_helper\(\s*"(\w+)"')
WRAPPER_BODY = re.compile(rb'(  """\n(?=  _ctx = )|ctx\)[^\n]*:\n)  [^\n]*+(?:\n++  [^\n]*+)*+')
# Tests whose outcome is the same in every installation that tfindex describes.
ALWAYS = re.compile(r"""(\w+\.)*backend\(\) == ["']tensorflow["']$|six\.PY3$""")
NEVER = re.compile(r"""(\w+\.)*(TYPE_CHECKING|PY2)$|(\w+\.)*backend\(\) == |__name__ == ["']__main__""")


def extract_python(data: bytes) -> PythonFacts:
    source = normalised(data)
    reader = _ModuleReader(generated=GENERATED_MARK in source[:400])
    root = Parser(PYTHON).parse(WRAPPER_BODY.sub(_shortened, source) if reader.generated else source).root_node
    facts = reader.facts
    last_line = source.rstrip().count(b"\n") + 1
    facts.definitions.append(Definition("module", "", "", -1, 1, last_line, doc=syntax.docstring(root)))
    if root.has_error:
        facts.problem = "has syntax errors; the rest of it is indexed"
    try:
        reader.block(root, MODULE, fallback=False)
    except RecursionError:
        facts.problem = "is nested too deeply; only its beginning is indexed"
    if not any(binding.name == "*" for binding in facts.bindings):  # Drops the calls of builtins.
        known = {"self", "cls", "super", "?", *(binding.name for binding in facts.bindings)}
        facts.calls[:] = [c for c in facts.calls if c.use >= Use.OPERATOR or c.target.partition(".")[0] in known]
    return facts


def _shortened(body: re.Match[bytes]) -> bytes:
    """A generated body with as many lines, and nothing on them but the op. It is a quarter of the wheel."""
    op = WRAPPED_OP.search(body[0])
    return body[1] + b"\n" * (body[0].count(b"\n") - 1) + (b'  _apply_op_helper("%s")' % op[1] if op else b"  pass")


class _ModuleReader:
    def __init__(self, generated: bool) -> None:
        self.facts = PythonFacts()
        self.generated = generated
        self.texts: dict[str, list[Piece]] = {}

    def block(self, node: Node, scope: int, fallback: bool) -> None:
        for child in node.named_children:
            self.statement(child, scope, fallback)

    def statement(self, node: Node, scope: int, fallback: bool = False) -> None:
        match node.type:
            case "import_statement" | "import_from_statement":
                self._import(node, scope, fallback)
            case "function_definition" | "class_definition":
                self._definition(node, [], scope, fallback)
            case "decorated_definition" if definition := node.child_by_field_name("definition"):
                decorators = [operands(child)[0] for child in node.children if child.type == "decorator"]
                self._definition(definition, decorators, scope, fallback)
            case "assignment" | "augmented_assignment":
                self._assignment(node, scope, fallback)
            case "call":
                self._bare_call(node, scope)
            case "if_statement":
                self._conditional(node, scope, fallback)
            case "except_clause":
                self.block(node, scope, fallback=True)
            case "expression_statement" | "block" | "try_statement" | "with_statement" | "else_clause" | "ERROR":
                self.block(node, scope, fallback)

    def _conditional(self, node: Node, scope: int, fallback: bool) -> None:
        for clause in (node, *node.children_by_field_name("alternative")):
            test = text(clause.child_by_field_name("condition"))
            certain = ALWAYS.match(test)
            if certain or not NEVER.match(test):
                self.block(clause.child_by_field_name("consequence") or clause, scope, fallback)
                fallback = True
            if certain:
                return

    def _import(self, node: Node, scope: int, fallback: bool) -> None:
        source = text(node.child_by_field_name("module_name"))
        bound: list[tuple[str, Expression]] = []
        for item in node.children_by_field_name("name"):
            name, alias = (text(item.child_by_field_name("name") or item), text(item.child_by_field_name("alias")))
            if source:
                bound.append((alias or name, Imported(source, name)))
            else:
                package = name.partition(".")[0]
                bound.append((alias, Imported(name)) if alias else (package, Imported(package)))
        if source and not bound:
            bound.append(("*", Imported(source)))
        self.facts.bindings += [Binding(scope, *pair, line_of(node), fallback=fallback) for pair in bound]

    def _add(self, kind: str, name: str, node: Node, scope: int) -> tuple[int, Definition]:
        parent = self.facts.definitions[scope]
        separator = {"module": "", "class": "."}.get(parent.kind, ".<locals>.")
        qualified_name = parent.qualified_name + separator + name
        definition = Definition(kind, name, qualified_name, scope, line_of(node), node.end_point[0] + 1)
        self.facts.definitions.append(definition)
        return len(self.facts.definitions) - 1, definition

    def _definition(self, node: Node, decorators: list[Node], scope: int, fallback: bool) -> None:
        name, body = text(node.child_by_field_name("name")), node.child_by_field_name("body")
        if not name or body is None:
            return
        in_class = self.facts.definitions[scope].kind == "class"
        kind = "class" if node.type == "class_definition" else "method" if in_class else "function"
        position, definition = self._add(kind, name, node, scope)
        definition.doc = syntax.docstring(body)
        for decorator in decorators:
            self._decorator(decorator, position)
        # `@x.setter` leaves the name with the getter.
        if not any(text(decorator).endswith((f"{name}.setter", f"{name}.deleter")) for decorator in decorators):
            self.facts.bindings.append(Binding(scope, name, Defined(position), definition.line, None, fallback))
        if kind == "class":
            bases = operands(node.child_by_field_name("superclasses"))
            definition.bases = tuple(expression(base) for base in bases if base.type != "keyword_argument")
            self.block(body, position, fallback=False)
            return
        definition.signature = syntax.signature(node, annotated=not self.generated)
        if not self.generated:
            Body(self.facts, position, self.texts, self.statement).read(node, body)
        elif op := WRAPPED_OP.search(body.text or b""):
            definition.op = op[1].decode()

    def _decorator(self, node: Node, position: int) -> None:
        definition = self.facts.definitions[position]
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
                self.facts.gradients.append(Gradient(op, Defined(position), definition.line))

    def _instructions(self, arguments: Node | None) -> str:
        """The advice in `deprecated(date, instructions)`; empty if it is not a literal."""
        given = syntax.keywords_of(arguments).get("instructions") or next(iter(operands(arguments)[1:]), None)
        pieces = message_pieces(given, self.texts) if given else []
        return " ".join("".join(piece for piece in pieces if isinstance(piece, str)).split())

    def _assignment(self, node: Node, scope: int, fallback: bool) -> None:
        name, right = syntax.dotted_name(node.child_by_field_name("left")), node.child_by_field_name("right")
        if name is None or right is None:
            return
        if right.type == "assignment":
            self._assignment(right, scope, fallback)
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
            constant, definition = self._add("constant", name, node, scope)
            definition.signature = f"{name} = {one_line(text(right)[:120])}"
            if right.type == "lambda":
                definition.kind = "function"
            elif re.match(r"property\(\s*lambda", text(right)):
                definition.kind = "property"
            elif right.type in ("dictionary", "tuple", "list"):  # Perhaps a table of implementations.
                items = (item.child_by_field_name("value") or item for item in operands(right)[:20])
                listed_values = map(syntax.dotted_name, items)
                self.facts.calls += [Call(constant, v, definition.line, 0, Use.VALUE) for v in listed_values if v]
        value = expression(right)
        if isinstance(value, Applied) and called_name(value).lstrip("_") == "LazyLoader":
            value = self._with_texts(value, right)
        if isinstance(value, Applied) and called_name(value.function) == "deprecated":
            self._deprecate(value.arguments[:1], name, right)
        self.facts.bindings.append(Binding(scope, name, value, line_of(node), constant, fallback))

    def _with_texts(self, value: Applied, call: Node) -> Applied:
        """A lazy loader may be given its module's name in pieces: `_keras_package + "losses"`."""
        given = (message_pieces(node, self.texts) for node in operands(call.child_by_field_name("arguments")))
        texts = ("".join(piece for piece in pieces if isinstance(piece, str)) for pieces in given)
        return value._replace(arguments=tuple(Text(words) for words in texts if words))

    def _deprecate(self, wrapped: tuple[Expression, ...], name: str, call: Node) -> None:
        """`f = deprecated(...)(f)` means what the decorator means."""
        decorator = call.child_by_field_name("function")
        for definition in self.facts.definitions:
            if decorator and wrapped == (Reference(name),) and definition.qualified_name == name:
                definition.deprecation = self._instructions(decorator.child_by_field_name("arguments"))

    def _renames(self, table: Node) -> None:
        for pair in operands(table):
            old, new = (syntax.string_value(pair.child_by_field_name(side)) for side in ("key", "value"))
            if old and new and old.startswith("tf."):
                self.facts.renames[old] = new

    def _bare_call(self, node: Node, scope: int) -> None:
        call, line = expression(node), line_of(node)
        if not isinstance(call, Applied):
            return
        name = called_name(call)
        match call.function, call.arguments:
            case _, (Text(op),) if name in NO_GRADIENT_CALLS:
                self.facts.gradients.append(Gradient(op, None, line))
            case Applied(_, (Text(op),)), (function,) if called_name(call.function) == "RegisterGradient":
                self.facts.gradients.append(Gradient(op, function, line))
            case _, (Reference(owner), Text(attribute), value) if name == "setattr":
                self.facts.bindings.append(Binding(scope, f"{owner}.{attribute}", value, line))
            case Reference(method), (Text(attribute), value) if name == "_override_operator":
                self.facts.bindings.append(Binding(scope, method.removesuffix(name) + attribute, value, line))
            case _:
                self.facts.bindings.append(Binding(scope, "", call, line))
