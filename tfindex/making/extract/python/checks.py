"""Reads what a scope raises and logs, and which settings it reads."""

import re
from collections import ChainMap
from collections.abc import Iterator
from itertools import islice

from tree_sitter import Node

from tfindex.making.extract.enclosing_ifs import EnclosingIf
from tfindex.making.extract.facts import (
    MAX_PIECES,
    MAX_TESTS,
    ErrorSite,
    MessagePlaceholder,
    Piece,
    Setting,
    has_text,
    one_line,
    opposite,
    template_of,
)
from tfindex.making.extract.python.facts import PythonFacts
from tfindex.making.extract.python.messages import logged_pieces, message_pieces
from tfindex.making.extract.python.syntax import line_of, operands, string_value, text, unbracketed

LOGGER = re.compile(r"[\w.]*(?:log(?:ging|ger)?|warnings|get_logger\(\))", re.IGNORECASE)
LEVELS = {"warn": "warning", "warning_once": "warning", "log_first_n": "warning", "log_every_n": "warning"}
PLAIN_VALUE = ("string", "concatenated_string", "parenthesized_expression", "binary_operator", "call", "identifier")


class PythonCheckReader:
    def __init__(self, facts: PythonFacts, owner: int, constants: dict[str, list[Piece]]) -> None:
        self.facts = facts
        self.owner = owner
        self.messages: ChainMap[str, list[Piece]] = ChainMap({}, constants)
        self._guards: dict[str, EnclosingIf[Node] | None] = {}
        self._pending: list[tuple[str, Node, bool, EnclosingIf[Node] | None]] = []

    def assigned(self, name: str, value: Node, appended: bool, guard: EnclosingIf[Node] | None) -> None:
        """Most functions raise nothing, so what a variable holds is worked out only when one does."""
        self._pending.append((name, value, appended, guard))

    def _catch_up(self) -> None:
        for name, value, appended, guard in self._pending:
            pieces = message_pieces(value, self.messages) if value.type in PLAIN_VALUE else []
            if appended and name in self.messages:  # What another branch appends may or may not be there.
                is_certain = self._guards.get(name) is guard
                self.messages[name] = (self.messages[name] + (pieces if is_certain else [MessagePlaceholder("...")]))[
                    :MAX_PIECES
                ]
            elif has_text(pieces):
                self.messages[name], self._guards[name] = pieces, guard
            else:
                self.messages.pop(name, None)
        self._pending.clear()

    def raised(self, statement: Node, call: Node, guard: EnclosingIf[Node] | None) -> None:
        self._catch_up()
        given = operands(call.child_by_field_name("arguments"))
        values = [
            argument.named_children[-1] if argument.type == "keyword_argument" else argument for argument in given
        ]
        arguments = [message_pieces(value, self.messages) for value in values]
        pieces = next((pieces for pieces in arguments if has_text(pieces)), arguments[-1] if arguments else [])
        error = text(call.child_by_field_name("function")).rpartition(".")[2]
        self.facts.checks.append(self._check(statement, error, pieces, guard))

    def on_log_or_env_call(self, node: Node, receiver: Node, method: str, guard: EnclosingIf[Node] | None) -> None:
        if receiver.end_byte - receiver.start_byte > 60:
            return
        holder = text(receiver)
        given = operands(node.child_by_field_name("arguments")) if node.type == "call" else operands(node)
        if method == "getenv" or (holder.endswith("environ") and method in ("get", "in", "[]")):
            is_written = node.parent is not None and node.parent.child_by_field_name("left") == node
            if given and not is_written and (name := self._variable_name(given[method == "[]"])):
                self.facts.settings.append(Setting(self.owner, name, line_of(node)))
        elif method != "get" and LOGGER.fullmatch(holder):
            self._catch_up()
            positional = [argument for argument in given if argument.type != "keyword_argument"]
            is_formatted = not holder.endswith("warnings")
            if pieces := logged_pieces(positional if is_formatted else positional[:1], self.messages):
                self.facts.log_lines.append(self._check(node, LEVELS.get(method, method), pieces, guard))

    def _variable_name(self, node: Node) -> str | None:
        named = self.messages.get(text(node), []) if node.type == "identifier" else []
        return string_value(node) or (named[0] if len(named) == 1 and isinstance(named[0], str) else None)

    def _check(self, node: Node, error: str, pieces: list[Piece], guard: EnclosingIf[Node] | None) -> ErrorSite:
        condition = None
        if guard and (guard.test or guard.passed):
            earlier = [one_line(text(unbracketed(test))) for test in guard.earlier_tests()]
            condition = one_line(" or ".join([*earlier, *([_negated(guard.test)] if guard.test else [])]))
            guard = guard.outer
        return ErrorSite(
            owner=self.owner,
            line=line_of(node),
            end_line=node.end_point[0] + 1,
            error=error,
            condition=condition,
            template=template_of(pieces),
            when=one_line(" and ".join(reversed(list(islice(_reasons(guard), MAX_TESTS))))) or None,
        )


def _reasons(guard: EnclosingIf[Node] | None) -> Iterator[str]:
    """What holds where the guard's statements run, from the inside out."""
    while guard:
        if guard.test:
            spelled = one_line(text(unbracketed(guard.test)))
            yield f"({spelled})" if " or " in spelled else spelled
        yield from (
            f"({n})" if " or " in (n := _negated(t)) and not n.startswith("not (") else n
            for t in reversed(guard.earlier_tests())
        )
        guard = guard.outer


def _negated(test: Node) -> str:
    test = unbracketed(test)
    if test.type == "not_operator" and (negated := test.child_by_field_name("argument")):
        return one_line(text(unbracketed(negated)))
    return opposite(spelled := one_line(text(test))) or f"not ({spelled})"
