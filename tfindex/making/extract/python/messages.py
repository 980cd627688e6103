"""Turns the expression of an error message into its template."""

import re
from collections.abc import Mapping
from string import Formatter

from tree_sitter import Node

from tfindex.making.extract.facts import MAX_PIECES, MessagePlaceholder, Piece, has_text
from tfindex.making.extract.python.syntax import evaluated, keywords_of, operands, text, unbracketed

PERCENT_FIELD = re.compile(r"%(?:\((\w++)\))?[-+ #0]*+\d*+(?:\.\d++)?([a-zA-Z%])")
TEXT_PRESERVING_CALLS = frozenset({"dedent", "str"})

# The text that each local variable or module constant holds so far.
Variables = Mapping[str, list[Piece]]


def message_pieces(node: Node, variables: Variables) -> list[Piece]:
    return (_known_pieces(unbracketed(node), variables) or [MessagePlaceholder(text(node))])[:MAX_PIECES]


def logged_pieces(arguments: list[Node], variables: Variables) -> list[Piece]:
    """For a logger's format, which the arguments after it fill in."""
    each = [message_pieces(argument, variables) for argument in arguments]
    position = next((position for position, pieces in enumerate(each) if has_text(pieces)), None)
    if position is None:
        return []
    values = arguments[position + 1 :]
    return _percent_formatted(each[position], values, "...", variables) if values else each[position]


def _known_pieces(node: Node, variables: Variables) -> list[Piece] | None:
    kind = node.type
    if kind == "string":
        return _string_pieces(node, variables)
    if kind == "concatenated_string":
        return [piece for part in operands(node) for piece in _string_pieces(part, variables)]
    if kind == "identifier":
        return variables.get(text(node))
    if kind == "binary_operator" and len(sides := operands(node)) == 2:
        operator = text(node.child_by_field_name("operator"))
        left = message_pieces(sides[0], variables)
        if operator == "%" and has_text(left):
            values = unbracketed(sides[1])
            return _percent_formatted(
                left, operands(values) if values.type == "tuple" else [values], text(values), variables
            )
        if operator == "+" and has_text(both := left + message_pieces(sides[1], variables)):
            return both
    if kind == "call" and (function := node.child_by_field_name("function")):
        arguments = node.child_by_field_name("arguments")
        name = text(function).rpartition(".")[2]
        if name == "format" and (receiver := function.child_by_field_name("object")):
            return _brace_formatted(message_pieces(receiver, variables), arguments, variables)
        if name in TEXT_PRESERVING_CALLS and operands(arguments):
            return _known_pieces(operands(arguments)[0], variables)
    return None


def _string_pieces(node: Node, variables: Variables) -> list[Piece]:
    opening = text(node.child(0)).lower()
    pieces: list[Piece] = []
    for child in node.named_children:
        if child.type == "interpolation" and (value := child.child_by_field_name("expression")):
            pieces += _field(value, variables)
        elif child.type == "string_content":
            content = text(child)
            if "\\" in content and "r" not in opening:
                quote = opening.lstrip("fbu")[0] * 3
                content = (evaluated(f"{quote}{content} {quote}") or content + " ")[:-1]
            pieces.append(content.replace("{{", "{").replace("}}", "}") if "f" in opening else content)
    return pieces


def _field(value: Node, variables: Variables) -> list[Piece]:
    """A variable in a field is spelled out only if it holds a phrase: a single word tends to vary."""
    pieces = message_pieces(value, variables)
    is_phrase = sum(len(piece.split()) for piece in pieces if isinstance(piece, str)) > 1
    return pieces if is_phrase else [MessagePlaceholder(text(value))]


def _percent_formatted(pattern: list[Piece], values: list[Node], otherwise: str, variables: Variables) -> list[Piece]:
    remaining = iter(values)
    pieces: list[Piece] = []
    for piece in pattern:
        if isinstance(piece, MessagePlaceholder):
            pieces.append(piece)
            continue
        end = 0
        for field in PERCENT_FIELD.finditer(piece):
            pieces.append(piece[end : field.start()])
            end = field.end()
            if field[2] == "%":
                pieces.append("%")
            elif not field[1] and (value := next(remaining, None)):
                pieces += _field(value, variables)
            else:
                pieces.append(MessagePlaceholder(field[1] or otherwise))
        pieces.append(piece[end:])
    return pieces


def _brace_formatted(pattern: list[Piece], arguments: Node | None, variables: Variables) -> list[Piece] | None:
    if not has_text(pattern):
        return None
    values = {str(position): value for position, value in enumerate(operands(arguments))}
    values |= keywords_of(arguments)
    pieces: list[Piece] = []
    unnamed = 0
    for piece in pattern:
        if isinstance(piece, MessagePlaceholder):
            pieces.append(piece)
            continue
        try:
            fields = list(Formatter().parse(piece))
        except ValueError:  # A lone brace.
            fields = [(piece, None, None, None)]
        for literal, name, _, _ in fields:
            pieces.append(literal)
            if name == "":
                name, unnamed = str(unnamed), unnamed + 1
            if name is not None:
                pieces += _field(values[name], variables) if name in values else [MessagePlaceholder(name)]
    return pieces
