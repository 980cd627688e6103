"""Reads the declarations in a file's outline with tree-sitter, and the names that they use."""

import re
from sys import intern
from typing import NamedTuple

from tree_sitter import Node, Parser, Range

from tfindex.making.extract.cpp import facts as kinds
from tfindex.making.extract.cpp.bodies import Extent
from tfindex.making.extract.cpp.expressions import IDENTIFIERS, TEMPLATES
from tfindex.making.extract.cpp.facts import ANY_NUMBER, CppSymbol
from tfindex.making.extract.cpp.grammar import CPP
from tfindex.making.extract.cpp.steps import TYPE, UNKNOWN
from tfindex.making.extract.cpp.text import ByteSpan, Text, split_template
from tfindex.making.extract.cpp.type_modifiers import is_const, type_modifiers_of
from tfindex.making.extract.cpp.uses import UseReader
from tfindex.making.extract.facts import Records, Role, decoded, line_and_column, one_line

CLASS_KINDS = {"class_specifier": "class", "struct_specifier": "struct", "union_specifier": "struct"}
TRANSPARENT = frozenset({"linkage_specification", "declaration_list", "ERROR", "compound_statement"})
INDIRECTIONS = frozenset({"pointer_declarator", "reference_declarator", "attributed_declarator", "array_declarator"})
DECLARATIONS = frozenset({"function_definition", "field_declaration", "declaration", "type_definition"})
EMPTY_DEFAULT = re.compile(rb"\s*=")
GAP = re.compile(b" " * 100 + b" *")
PARAMETER_NAME = re.compile(r"(\w*)\s*$")
VIRTUAL = re.compile(r"^virtual\b|\) [\w &]*\b(?:override|final)\b")
CONVERSION = re.compile(rb"operator(?<!\w.{8})(?<!explicit .{8})\s+(?!new|delete)[\w:]")
UNCHANGING = re.compile(r"[^=(<]*\bconst(?:expr)?\b")
MAX_VARIABLE_SIGNATURE = 160


class _Around(NamedTuple):
    """Where a declaration stands."""

    scope: str = ""
    owner: int = -1  # The enclosing class or namespace.
    inside: int | None = None  # The enclosing class.
    names: dict[str, int] = {}  # noqa: RUF012  The template parameters that are known here. Never changed.
    outer: Node | None = None  # The `template <...>` that it follows, above which its comment stands.
    parameters: tuple[str, ...] = ()  # Of that.


class _DeclaredType(NamedTuple):
    """The type of a variable, or of a function's result."""

    node: Node | None
    shape: str


class SymbolReader:
    def __init__(self, text: Text, uses: UseReader) -> None:
        self.text = text
        self.uses = uses
        self.symbols: list[CppSymbol] = Records()
        self.extents: list[Extent] = []
        self.announced: list[str] = []

    def read(self, outline: bytes) -> None:
        # Most of an outline is blank, and tree-sitter takes as long over a space as over a letter.
        edges = [0, *(edge for gap in GAP.finditer(outline) for edge in (gap.start() + 1, gap.end())), len(outline)]
        ranges = [Range((0, 0), (0, 0), start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)]
        self._block(Parser(CPP, included_ranges=ranges).parse(outline).root_node, _Around())

    def _block(self, block: Node, around: _Around) -> None:
        for node in block.named_children:
            self._declaration(node, around)

    def _declaration(self, node: Node, around: _Around) -> None:
        kind, uses = node.type, self.uses
        if kind in DECLARATIONS:
            self._declarators(node, around)
        elif kind == "template_declaration":
            uses.start(around.owner, around.names)
            listed = node.child_by_field_name("parameters")
            parameters = listed.named_children if listed else []
            for parameter in parameters:
                uses.template_parameter(parameter)
            names = around.parameters + tuple(map(_parameter_name, parameters))
            inner = around._replace(names=uses.locals, outer=around.outer or node, parameters=names)
            self._declaration(node.named_children[-1], inner)
        elif kind in CLASS_KINDS or kind == "enum_specifier":
            self._class(node, around)
        elif kind in ("alias_declaration", "namespace_alias_definition"):
            target = node.child_by_field_name("type") or node.named_children[-1]
            self._alias(node, around, node.child_by_field_name("name"), target)
        elif kind == "using_declaration":
            self._using(node, around)
        elif kind == "namespace_definition" and (body := node.child_by_field_name("body")):
            self._namespace(node, body, around)
        elif kind in TRANSPARENT:
            self._block(node, around)
        elif kind != "access_specifier":
            uses.start(around.owner, around.names)
            if kind == "friend_declaration":
                self._friend(node, around)
            else:
                uses.visit(node)

    def _friend(self, node: Node, around: _Around) -> None:
        for child in node.named_children:
            if child.type == "function_definition":  # It is no member, but its body knows its parameters.
                self.uses.declaration(child)
                self.extents.append(Extent(ByteSpan(child.start_byte, child.end_byte), around.owner, self.uses.locals))
            else:
                self.uses.type(child.child_by_field_name("type") if child.type in DECLARATIONS else child)

    def _begin(self, around: _Around) -> int:
        """Makes the next symbol the owner of the steps that follow."""
        self.uses.start(len(self.symbols), around.names)
        return len(self.symbols)

    def _symbol(
        self, kind: str, name: str, node: Node, named: Node, around: _Around, signature: str | None
    ) -> CppSymbol:
        line, column = line_and_column(self.text.place(named.start_byte))
        return CppSymbol(
            kind=kind,
            name=name,
            scope=around.scope,
            signature=signature,
            line=line or self.text.line(named.start_byte),
            end_line=self.text.line(node.end_byte - 1),
            doc=self.text.comment_above(self.text.line((around.outer or node).start_byte)),
            parameters=around.parameters,
            inside=around.inside,
            column=column or 1,
        )

    def _add(self, symbol: CppSymbol, node: Node) -> None:
        self.extents.append(Extent(ByteSpan(node.start_byte, node.end_byte), len(self.symbols), self.uses.locals))
        self.symbols.append(symbol)

    def _namespace(self, node: Node, body: Node, around: _Around) -> None:
        if named := node.child_by_field_name("name"):
            position, name = self._begin(around), _spelling(named)
            self._add(self._symbol("namespace", name, node, named, around, None)._replace(doc=None), node)
            around = _Around(scope=_joined(around.scope, name), owner=position)
        self._block(body, around)

    def _class(self, node: Node, around: _Around, alias: Node | None = None) -> None:
        """`alias` names a class that has no name of its own: `typedef struct {...} Alias`."""
        body, named = node.child_by_field_name("body"), node.child_by_field_name("name") or alias
        if body and node.type == "enum_specifier" and named is None:
            self._enumerators(body, around)
        elif body and named is None:  # An anonymous union's fields are those of the class around it.
            self._block(body, around._replace(outer=None))
        elif named and body is None:
            self.announced.append(_joined(around.scope, _spelling(named)))
        if body is None or named is None:
            return
        path, specialization = split_template(_spelling(named))
        qualifier, _, name = path.rpartition("::")
        self.uses.start(around.owner, around.names)
        home, last = self._home(named)
        position = self._begin(around)
        clauses = (child for child in node.named_children if child.type == "base_class_clause")
        bases = [base for clause in clauses for base in clause.named_children if base.type != "access_specifier"]
        fields = (child.child_by_field_name("type") for child in body.named_children if _is_field(child))
        signature = self.text.snippet((around.outer or node).start_byte, body.start_byte)
        symbol = self._symbol(CLASS_KINDS.get(node.type, "enum"), name, node, last, around, signature)._replace(
            scope=_joined(around.scope, qualifier),
            line=self.text.line(node.start_byte),
            bases=tuple(map(_spelling, bases)),
            base_steps=tuple(self.uses.name(base, role=int(Role.BASE)) for base in bases),
            specialization=specialization,
            templates=tuple(spelling for spelling in map(_spelling, fields) if "Device" in spelling),
            home=home,
            converts=CONVERSION.search(body.text or b"") is not None,
        )
        self._add(symbol, node)
        inner = _Around(scope=_joined(around.scope, path), owner=position, inside=position, names=around.names)
        if node.type in CLASS_KINDS:
            self._block(body, inner)
        else:
            self._enumerators(body, inner)

    def _enumerators(self, body: Node, around: _Around) -> None:
        for node in body.named_children:
            if node.type == "enumerator" and (named := node.child_by_field_name("name")):
                self._begin(around)
                self.uses.visit(node.child_by_field_name("value"))
                signature = self.text.snippet(node.start_byte, node.end_byte)
                self.symbols.append(
                    self._symbol("enumerator", _spelling(named), node, named, around._replace(outer=None), signature)
                )

    def _home(self, named: Node) -> tuple[int, Node]:
        """The step of the qualifier in `a::B<T>::Run`, and the node of `Run`."""
        uses, home = self.uses, 0
        while named.type == "qualified_identifier" and (rest := named.child_by_field_name("name")):
            if scope := named.child_by_field_name("scope"):
                home = uses.name(scope, kinds.QUALIFIED if home else kinds.NAME, home, TYPE)
            named = rest
        if named.type in TEMPLATES:
            uses.visit(named.child_by_field_name("arguments"))
        return home, named

    def _alias(self, node: Node, around: _Around, named: Node | None, target: Node | None) -> None:
        is_plain = named is not None and named.type in IDENTIFIERS
        while named is not None and named.type not in IDENTIFIERS:
            named = named.child_by_field_name("declarator") or (
                named.named_child(0) if named.named_child_count else None
            )
        if named is None or target is None:
            return
        self._begin(around)
        is_tagged = target.type in CLASS_KINDS or target.type == "enum_specifier"
        written = target.child_by_field_name("name") if is_tagged else target
        if is_tagged and written and written.type in IDENTIFIERS:
            step = self.uses.name(written, kinds.TAGGED, role=TYPE)
        else:
            step = self.uses.type(written)
        if node.type == "type_definition":
            shape = type_modifiers_of(node, node.child_by_field_name("declarator"))
            step = UNKNOWN if _parameters_of(node) else self.uses.shaped(step, shape)
        if not is_plain:
            self.uses.visit(node.child_by_field_name("declarator") and _parameters_of(node))
        signature = self.text.snippet((around.outer or node).start_byte, node.end_byte)
        symbol = self._symbol("alias", _spelling(named), node, named, around, signature)
        bases = (_spelling(written).removeprefix("typename "),) if is_plain else ()
        self._add(symbol._replace(line=self.text.line(node.start_byte), bases=bases, type=step), node)

    def _using(self, node: Node, around: _Around) -> None:
        self.uses.start(around.owner, around.names)
        step = self.uses.using(node)
        used = self.uses.steps[step]
        scope = self.uses.steps[used.via]
        if scope.kind == kinds.TEMPLATE:
            scope = self.uses.steps[scope.via]
        if used.name and used.name != scope.name:  # `using Base::Base` takes constructors over, and declares no name.
            signature = self.text.snippet(node.start_byte, node.end_byte)
            self.symbols.append(
                self._symbol("using", used.name, node, node, around, signature)._replace(type=step, doc=None)
            )

    def _declarators(self, node: Node, around: _Around) -> None:
        written, declarators = node.child_by_field_name("type"), node.children_by_field_name("declarator")
        if written and written.type.endswith("_specifier") and written.child_by_field_name("body"):
            named = written.child_by_field_name("name")
            alias = declarators[0] if node.type == "type_definition" and declarators else None
            self._class(written, around._replace(outer=around.outer or node), alias)
            if alias and (named is None or _spelling(named) == _spelling(alias)):
                return
            written = named
        for declarator in declarators:
            if node.type == "type_definition":
                self._alias(node, around, declarator, written)
            else:
                self._declarator(node, declarator, written, around)

    def _declarator(self, node: Node, declarator: Node | None, written: Node | None, around: _Around) -> None:
        value, shape = node.child_by_field_name("default_value"), type_modifiers_of(node, declarator)
        if declarator and declarator.type == "init_declarator":
            value, declarator = declarator.child_by_field_name("value"), declarator.child_by_field_name("declarator")
        while declarator and declarator.type in INDIRECTIONS:
            declarator = declarator.child_by_field_name("declarator") or declarator.named_child(0)
        if declarator is None:
            return
        named = declarator.child_by_field_name("declarator") if declarator.type == "function_declarator" else None
        if named and named.type != "parenthesized_declarator":
            # With a `;` after it, the emptied body of `void F(A* a) {};` is read as an initial value.
            body = value if value and value.type == "initializer_list" else node.child_by_field_name("body")
            self._function(node, declarator, named, _DeclaredType(written, shape), body, around)
            return
        while named and named.type not in IDENTIFIERS and named.named_child_count:  # A pointer to a function.
            named = named.named_children[-1]
        if (named or declarator).type in (*IDENTIFIERS, "qualified_identifier", *TEMPLATES):
            self._variable(node, named or declarator, _DeclaredType(written, shape), value, around)

    def _is_required(self, parameter: Node) -> bool:
        """Whether the parameter has no default.

        A default of `{}` is blanked in the outline, so it is looked for in the source text.
        """
        return parameter.type == "parameter_declaration" and not EMPTY_DEFAULT.match(self.text.code, parameter.end_byte)

    def _type(self, written: _DeclaredType) -> int:
        return self.uses.shaped(self.uses.type(written.node), written.shape)

    def _variable(self, node: Node, named: Node, written: _DeclaredType, value: Node | None, around: _Around) -> None:
        self.uses.start(around.owner, around.names)
        home, last = self._home(named)
        self._begin(around)
        declared, initial = self._type(written), self.uses.visit(value)
        self.uses.visit(_parameters_of(node))
        qualifier, name = _split_owner(_spelling(named))
        signature = self.text.snippet(node.start_byte, min(node.end_byte, node.start_byte + MAX_VARIABLE_SIGNATURE))
        if UNCHANGING.match(signature) and (around.inside is None or signature.startswith("static")):
            kind = "constant"
        else:
            kind = "variable" if around.inside is None else "field"
        symbol = self._symbol(kind, name, node, last, around, signature)
        scope = _joined(around.scope, split_template(qualifier)[0])
        has_body = not signature.startswith("extern")
        self._add(symbol._replace(scope=scope, type=declared or initial, home=home, has_body=has_body), node)

    def _function(
        self, node: Node, declarator: Node, named: Node, written: _DeclaredType, body: Node | None, around: _Around
    ) -> None:
        uses, spelling = self.uses, _spelling(named)
        head, operator, sign = spelling.partition("operator")
        if operator and (not head or head.endswith(("::", ":: "))) and not sign[:1].isidentifier():
            owner, name = head.rstrip(": "), operator + sign.strip()
        else:
            owner, name = _split_owner(spelling)
        qualifier, specialization = split_template(owner)
        uses.start(around.owner, around.names)
        home, last = self._home(named)
        is_defaulted = body is None and node.type == "function_definition"  # `= default` and `= delete`.
        if not is_defaulted:
            self._begin(around)
        result = self._type(written)
        listed = declarator.child_by_field_name("parameters")
        parameters = [p for p in listed.named_children if _spelling(p) != "void"] if listed else []
        parameter_steps = tuple(map(uses.visit, parameters))
        for child in [*declarator.named_children[2:], *(node.named_children[1:] if body else ())]:
            if child.type == "trailing_return_type" and child.named_child_count:
                result = uses.visit(child.named_child(0))
            elif child.type == "field_initializer_list":
                uses.visit(child)
        if is_defaulted:
            return
        is_method = around.inside is not None or qualifier.rpartition("::")[2].lstrip("_")[:1].isupper()
        signature = self.text.snippet(node.start_byte, declarator.end_byte)
        is_variadic = listed is not None and b"..." in (listed.text or b"")
        fewest = sum(map(self._is_required, parameters))
        outer = around.outer or node
        symbol = CppSymbol(
            kind="method" if is_method else "function",
            name=name,
            scope=_joined(around.scope, qualifier),
            signature=signature,
            line=self.text.line(named.start_byte),
            end_line=self.text.line((body or node).end_byte - 1),
            doc=self.text.comment_above(self.text.line(outer.start_byte)),
            has_body=body is not None,
            parameters=around.parameters,
            specialization=specialization,
            inside=around.inside,
            column=line_and_column(self.text.place(last.start_byte))[1] or 1,
            type=result,
            home=home,
            arity=(fewest, ANY_NUMBER if is_variadic else len(parameters)),
            parameter_types=intern(" ".join(map(_type_word, parameters))),
            parameter_steps=parameter_steps,
            virtual=around.inside is not None and VIRTUAL.search(signature) is not None,
            is_const=is_const(declarator),
            is_template=around.outer is not None,
        )
        self._add(symbol, node)


def _spelling(node: Node | None) -> str:
    spelling = decoded(node.text) if node else ""
    return intern(spelling) if spelling.isidentifier() else one_line(spelling)


def _parameters_of(node: Node) -> Node | None:
    """Those of a declared pointer to a function."""
    declarator = node.child_by_field_name("declarator")
    return declarator and declarator.child_by_field_name("parameters")


def _type_word(parameter: Node) -> str:
    written = parameter.child_by_field_name("type")
    return decoded(written and written.text).rpartition("::")[2].replace(" ", "")


def _joined(scope: str, name: str) -> str:
    name = name.replace(" ", "").removeprefix("::")
    return intern(f"{scope}::{name}") if scope and name else scope or name


def _is_field(node: Node) -> bool:
    declarator = node.child_by_field_name("declarator") if node.type == "field_declaration" else None
    return declarator is not None and declarator.type == "field_identifier"


def _parameter_name(parameter: Node) -> str:
    found = PARAMETER_NAME.search(_spelling(parameter).partition("=")[0])
    return found[1] if found else ""


def _split_owner(spelling: str) -> tuple[str, str]:
    """`A<x::B>::Run<T>` gives `A<x::B>` and `Run`."""
    if spelling.isidentifier():
        return "", spelling
    depth = cut = 0
    for mark in re.finditer(r"[<>]|::", spelling):
        depth += {"<": 1, ">": -1}.get(mark[0], 0)
        if mark[0] == "::" and not depth:
            cut = mark.end()
    return spelling[:cut].rstrip(":"), spelling[cut:].partition("<")[0].strip()
