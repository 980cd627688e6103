"""Asks the index for a registered command's answer, and words it. The terminal and the assistant share this."""

from importlib import import_module
from inspect import Parameter
from typing import Any

import tfindex.arguments as arg
from tfindex.command import Command, parameters_of
from tfindex.faces.render.screen import Screen
from tfindex.index import Index


def keyword(name: str, annotation: object, default: object) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def parameters_with_all(command: Command) -> list[Parameter]:
    """Those of its method, and `all` where only the wording takes that."""
    parameters = parameters_of(command.function)
    if command.shortens and not any(parameter.name == "all" for parameter in parameters):
        parameters.append(keyword("all", arg.All, False))
    return parameters


def ask(command: Command, index: Index, given: dict[str, Any]) -> object:
    taken = {parameter.name for parameter in parameters_of(command.function)}
    return command.function(index, **{name: value for name, value in given.items() if name in taken})


def show(
    command: Command, screen: Screen, answer: object, everything: bool = False, table_format: str = "table"
) -> None:
    module, _, function = (command.wording or "").partition(".")
    options: dict[str, object] = {}
    if command.shortens:
        options["everything"] = everything
    if command.is_table:
        options["table_format"] = table_format
    getattr(import_module(f"tfindex.faces.render.{module}"), function)(screen, answer, **options)
