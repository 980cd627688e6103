"""For each registered command: the parameters that it has in a terminal, and the function that takes them."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import tfindex.arguments as arg
from tfindex.command import Command, Described, Function, arguments_of, parameters_of
from tfindex.faces.asking import ask, keyword, parameters_with_all, show
from tfindex.faces.cli.delivery import deliver_table
from tfindex.index import Index, open_index

_WRITTEN: dict[str, Callable[..., Any]] = {}


def handles(function: Function) -> Function:
    """Marks the function that the terminal runs in place of the method of the same name."""
    _WRITTEN[function.__name__] = function
    return function


class Handler(NamedTuple):
    arguments: list[Described]
    function: Callable[..., int]

    def run(self, given: dict[str, Any]) -> int:
        sentences = {one.parameter.name for one in self.arguments if one.argument.is_sentence}
        return self.function(**{name: " ".join(value) if name in sentences else value for name, value in given.items()})


def is_method(command: Command) -> bool:
    return vars(Index).get(command.name) is command.function


def handler_of(command: Command) -> Handler:
    if command.name in _WRITTEN or not is_method(command):
        function = _WRITTEN.get(command.name, command.function)
        return Handler(arguments_of(parameters_of(function)), function)
    parameters = parameters_with_all(command)
    if command.is_table:
        parameters.append(keyword("table_format", arg.Format, arg.FormatName.table))
    parameters += [keyword("db", arg.Db, None), keyword("as_json", arg.Json, False)]
    return Handler(arguments_of(parameters), partial(_answer, command))


def _answer(
    command: Command, *, db: str | None = None, as_json: bool = False, table_format: str = "table", **given: Any
) -> int:
    with open_index(db) as index:
        answer = ask(command, index, given)
    everything = given.get("all", False)
    return deliver_table(
        answer, table_format, as_json, lambda screen, shown, how: show(command, screen, shown, everything, how)
    )
