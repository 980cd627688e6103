"""Reads the command line of a plain look-up without Typer, whose import takes longer than the answer."""

from inspect import Parameter
from typing import Any, NamedTuple

from tfindex.command import COMMANDS, Described
from tfindex.faces.cli.handlers import Handler, handler_of, is_method

OTHER_LOOK_UPS = ("open", "cache")  # Besides the methods of `Index`.
TEXT_TYPES = (str, str | None)


class Call(NamedTuple):
    handler: Handler
    given: dict[str, Any]


def parse_without_typer(words: list[str]) -> Call | None:
    """None for all that Typer must read: other commands, numbers, repeated flags, mistakes and --help."""
    command = COMMANDS.get(words[0]) if words else None
    if command is None or not (is_method(command) or command.name in OTHER_LOOK_UPS):
        return None
    handler = handler_of(command)
    options = {flag: one for one in handler.arguments for flag in one.argument.flags}
    given: dict[str, Any] = {}
    positional = []
    remaining = iter(words[1:])
    for word in remaining:
        option = options.get(word)
        if not word.startswith("-"):
            positional.append(word)
        elif option and option.holds is bool:
            given[option.parameter.name] = True
        elif option and option.holds in TEXT_TYPES and (value := next(remaining, None)) is not None:
            given[option.parameter.name] = value
        else:
            return None
    for one in handler.arguments:
        if one.argument.flags or not positional:
            continue
        if takes_many(one):
            given[one.parameter.name], positional = positional, []
        else:
            given[one.parameter.name] = positional.pop(0)
    required = {one.parameter.name for one in handler.arguments if one.parameter.default is Parameter.empty}
    return None if positional or required - given.keys() else Call(handler, given)


def takes_many(described: Described) -> bool:
    return described.argument.is_sentence or described.holds not in TEXT_TYPES
