"""How a command is registered, once for every face.

The terminal, the assistant and the notebook take its name, help and arguments from the decorated function.
"""

from collections.abc import Callable, Sequence
from enum import Enum
from inspect import Parameter, signature
from typing import Any, NamedTuple, TypeVar, get_args

Function = TypeVar("Function", bound=Callable[..., object])


class Group(Enum):
    """The headings of `--help`, in order."""

    START = "Start here"
    READ = "Read the code"
    FIND = "Find things"
    MODELS = "Models"
    SERVERS = "Editors and assistants"
    INDEXES = "Indexes"


class Argument(NamedTuple):
    """How a parameter is spelt and explained. It stands in the parameter's `Annotated` type."""

    help: str  # Empty for one that is accepted and not shown.
    flags: Sequence[str] = ()  # Empty for one that is given by its position.
    metavar: str | None = None
    limits: tuple[int, int] | None = None
    is_name: bool = False  # The shell completes it, and in a notebook it may be a variable.
    is_free_text: bool = False  # It may start with dashes.
    is_sentence: bool = False  # It needs no quotes: several words are joined.
    suggestions: Sequence[str] = ()


class Described(NamedTuple):
    """A parameter with its `Argument`."""

    parameter: Parameter
    holds: Any  # Its type.
    argument: Argument


def arguments_of(parameters: Sequence[Parameter]) -> list[Described]:
    """A parameter that has no `Argument` is for the library alone."""
    described = []
    for parameter in parameters:
        for note in getattr(parameter.annotation, "__metadata__", ()):
            if isinstance(note, Argument):
                described.append(Described(parameter, get_args(parameter.annotation)[0], note))
    return described


def parameters_of(function: Callable[..., object]) -> list[Parameter]:
    return [parameter for name, parameter in signature(function).parameters.items() if name != "self"]


class Command(NamedTuple):
    name: str
    group: Group
    function: Callable[..., Any]  # A method of `Index`, or a function of the terminal's that gives an exit status.
    wording: str | None  # The function in faces/render that shows the answer, as `reading.show_doc`.
    shortens: bool  # The wording leaves some of the answer out, unless `--all` is given.
    is_table: bool  # The wording takes a `--format`.
    narrowing: str | None  # With this it is a tool for assistants, who are told so how to get a shorter answer.

    @property
    def help(self) -> str:
        return " ".join((self.function.__doc__ or "").partition("\n\n")[0].split())

    @property
    def answer_type(self) -> str:
        return str(self.function.__annotations__["return"])


COMMANDS: dict[str, Command] = {}


def command(
    group: Group,
    wording: str | None = None,
    *,
    name: str | None = None,
    shortens: bool = False,
    is_table: bool = False,
    narrowing: str | None = None,
) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        called = name or function.__name__
        COMMANDS[called] = Command(called, group, function, wording, shortens, is_table, narrowing)
        return function

    return register
