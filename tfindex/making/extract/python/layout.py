"""Where the calls and the imports of a Python text begin and end, for those who edit it. Offsets are in characters."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node, Parser, Query, QueryCursor

from tfindex.making.extract.facts import line_and_column
from tfindex.making.extract.places import OffsetToLine
from tfindex.making.extract.python.expressions import PYTHON
from tfindex.making.extract.python.syntax import operands, text

IMPORTS = ("import_statement", "import_from_statement")
MODULE_BLOCK = 0
HOLDS_STATEMENTS = ("_statement", "_definition", "_clause", "block", "module")


class CharSpan(NamedTuple):
    start: int
    end: int


class ArgumentLayout(NamedTuple):
    keyword: str | None
    span: CharSpan
    value: CharSpan


class CallLayout(NamedTuple):
    span: CharSpan
    arguments: list[ArgumentLayout]


class ImportItem(NamedTuple):
    name: str  # Whole, from its package on. `a.*` for all of `a`.
    alias: str | None


class ImportLayout(NamedTuple):
    span: CharSpan
    line: int
    last_line: int
    module: CharSpan | None  # After `from`.
    items: list[ImportItem]
    comments: list[str]  # Within its brackets.
    block: int  # Tells apart the blocks that imports stand in.


class StringLayout(NamedTuple):
    span: CharSpan  # With its prefix and its quotes.
    content: CharSpan


class Layout:
    def __init__(self, code: str) -> None:
        self.code = code
        self._places = OffsetToLine(code.encode(errors="replace"))
        self._root = Parser(PYTHON).parse(self._places.data).root_node
        self._line_starts = [0]
        for line in code.split("\n"):
            self._line_starts.append(self._line_starts[-1] + len(line) + 1)

    def offset(self, place: int) -> int:
        line, column = line_and_column(place)
        return self._line_starts[line - 1] + column - 1

    def _span(self, node: Node) -> CharSpan:
        return CharSpan(self._characters(node.start_byte), self._characters(node.end_byte))

    def _characters(self, byte: int) -> int:
        line = self._places.line(byte) - 1
        return self._line_starts[line] + len(self._places.data[self._places.line_starts[line] : byte].decode())

    def _node_at(self, offset: int) -> Node | None:
        line = bisect_right(self._line_starts, offset) - 1
        before = self.code[self._line_starts[line] : offset]
        byte = self._places.line_starts[line] + len(before.encode(errors="replace"))
        return self._root.descendant_for_byte_range(byte, byte + 1)

    def _around(self, offset: int) -> Iterator[Node]:
        """From the innermost node outwards, without the module."""
        node = self._node_at(offset)
        while node and (parent := node.parent):
            yield node
            node = parent

    def _name_at(self, place: int) -> Node | None:
        """The whole dotted name whose last part stands there."""
        node = self._node_at(self.offset(place))
        is_attribute = node and node.parent and node.parent.child_by_field_name("attribute") == node
        return node.parent if node and is_attribute else node

    def name_at(self, place: int) -> CharSpan | None:
        node = self._name_at(place)
        return node and self._span(node)

    def call_at(self, place: int) -> CallLayout | None:
        name = self._name_at(place)
        call = name and name.parent
        listed = call.child_by_field_name("arguments") if call and call.type == "call" else None
        if call is None or listed is None or listed.type != "argument_list":
            return None
        return CallLayout(self._span(call), [self._argument(node) for node in operands(listed)])

    def _argument(self, node: Node) -> ArgumentLayout:
        if node.type != "keyword_argument":
            return ArgumentLayout(None, self._span(node), self._span(node))
        keyword, *_, value = node.named_children
        return ArgumentLayout(text(keyword), self._span(node), self._span(value))

    def string_at(self, place: int) -> StringLayout | None:
        string = next((node for node in self._around(self.offset(place)) if node.type == "string"), None)
        if string is None:
            return None
        content = CharSpan(self._span(string.children[0]).end, self._span(string.children[-1]).start)
        return StringLayout(self._span(string), content)

    def quotes_around(self, offset: int) -> set[str]:
        """Of the f-strings that hold this place. Before Python 3.12, their code may not use them again."""
        fields = (node for node in self._around(offset) if node.type == "interpolation")
        return {text(field.parent)[-1] for field in fields if field.parent}

    def comments(self) -> dict[int, str]:
        """By line."""
        found = QueryCursor(Query(PYTHON, "(comment) @comment")).captures(self._root)
        return {node.start_point[0] + 1: text(node) for node in found.get("comment", ())}

    def outermost_at(self, offset: int) -> int:
        """Where the module's own statement that holds this place begins."""
        return min((self._span(node).start for node in self._around(offset)), default=offset)

    @cached_property
    def imports(self) -> list[ImportLayout]:
        return list(self._imports(self._root))

    def _imports(self, holder: Node) -> Iterator[ImportLayout]:
        for node in holder.named_children:
            if node.type in IMPORTS:
                yield self._import(node, block=MODULE_BLOCK if holder == self._root else holder.start_byte)
            elif node.type.endswith(HOLDS_STATEMENTS) and node.type != "expression_statement":
                yield from self._imports(node)

    def _import(self, node: Node, block: int) -> ImportLayout:
        module = node.child_by_field_name("module_name")
        prefix = "".join(text(module).split()) + "." if module else ""
        items = []
        for item in node.children_by_field_name("name"):
            name = "".join(text(item.child_by_field_name("name") or item).split())
            items.append(ImportItem(prefix + name, text(item.child_by_field_name("alias")) or None))
        return ImportLayout(
            span=self._span(node),
            line=node.start_point[0] + 1,
            last_line=node.end_point[0] + 1,
            module=module and self._span(module),
            items=items or [ImportItem(prefix + "*", None)],
            comments=[text(child) for child in node.children if child.type == "comment"],
            block=block,
        )


def first_error_line(code: str) -> int | None:
    """Of the first statement that does not parse. Python 2 counts as Python here."""
    root = Parser(PYTHON).parse(code.encode(errors="replace")).root_node
    broken = next((node for node in root.children if node.has_error or node.is_error), root)
    return (1 if root.is_error else broken.start_point[0] + 1) if root.has_error else None
