"""Makes the Typer application from the registered commands."""

import sys
from inspect import Parameter, Signature
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import tfindex
import tfindex.faces.cli.commands  # Registers those that are no methods of `Index`.
from tfindex.command import COMMANDS, Command, Described, Group
from tfindex.common.errors import TfindexError
from tfindex.faces.cli.handlers import handler_of
from tfindex.index import open_index


def _commands_in(group: Group) -> list[Command]:
    """`build` leads, since a user runs it first."""
    return sorted((one for one in COMMANDS.values() if one.group is group), key=lambda one: one.name != "build")


class _GroupedByTask(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for group in Group:
            with formatter.section(group.value):
                formatter.write_dl([(f"{one.name:<8}", _first_sentence(one.help)) for one in _commands_in(group)])


def _first_sentence(text: str) -> str:
    return text.partition(". ")[0].rstrip(".")


app = typer.Typer(
    name="tfindex",
    cls=_GroupedByTask,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"tfindex {tfindex.__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A symbol index of TensorFlow. Start with `tfindex build`, then `tfindex query MatMul`."""


def complete_name(ctx: typer.Context, incomplete: str) -> list[str]:
    try:
        with open_index(ctx.params.get("db")) as index:
            return list(index.complete(incomplete))
    except TfindexError:
        return []


def _for_typer(described: Described) -> Parameter:
    parameter, holds, argument = described
    settings: dict[str, Any] = {"help": argument.help, "hidden": not argument.help, "case_sensitive": False}
    if argument.limits:
        settings["min"], settings["max"] = argument.limits
    if argument.is_name:
        settings["autocompletion"] = complete_name
    elif argument.suggestions:
        settings["autocompletion"] = lambda: list(argument.suggestions)
    if argument.flags:
        declared = typer.Option(*argument.flags, metavar=argument.metavar, **settings)
    else:
        declared = typer.Argument(**settings)
    return parameter.replace(annotation=Annotated[list[str] if argument.is_sentence else holds, declared])


def _register(command: Command) -> None:
    handler = handler_of(command)

    def exiting(**given: object) -> None:
        sys.exit(handler.run(given))

    parameters = [_for_typer(one) for one in handler.arguments]
    exiting.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    setattr(exiting, "__signature__", Signature(parameters))  # noqa: B010
    app.command(command.name, help=command.help)(exiting)


for _group in Group:
    for _command in _commands_in(_group):
        _register(_command)


def run_app(words: list[str]) -> int:
    try:
        app(words, prog_name="tfindex", windows_expand_args=False)  # `*` in SQL is not a file pattern.
    except SystemExit as end:
        if isinstance(end.__context__, BrokenPipeError):  # Typer would give status 1, which means "not found".
            raise end.__context__ from None
        return int(end.code or 0)
    return 0
