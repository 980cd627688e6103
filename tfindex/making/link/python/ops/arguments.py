"""Gathers the arguments of a call, and gives each parameter its own."""

from tfindex.making.extract.facts import new_record
from tfindex.making.extract.python import facts as kinds
from tfindex.making.link.python.frames import Frame
from tfindex.making.link.python.values import (
    Arguments,
    Closure,
    Constant,
    Instance,
    Items,
    Method,
    Value,
)

DEFAULT = Constant("default", kinds.UNKNOWN)  # In the place of an argument that is not given.


def arguments_of(frame: Frame, positions: tuple[int, ...]) -> Arguments:
    positional: list[Value] = []
    named: list[tuple[str, Value]] = []
    is_whole = True
    for position in positions:
        step, value = frame.steps[position], frame.value(position)
        if step.kind != kinds.KEYWORD:
            if is_whole:
                positional.append(value)
        elif step.text == "*" and type(value) is Items and value.is_whole:
            positional += value.values
        elif step.text == "**" and type(value) is Arguments:
            named += value.named
        elif step.text == "*":
            is_whole = False
        elif step.text not in ("**", "name"):
            named.append((step.text, value))
    return new_record(Arguments, (tuple(positional), tuple(named), is_whole))


def by_parameter(parameters: tuple[str, ...], arguments: Arguments) -> tuple[Value, ...]:
    positional, named = arguments.positional, dict(arguments.named)
    missing, given = DEFAULT if arguments.is_whole else None, list[Value]()
    for name in parameters:
        if "*" not in name:
            given.append(positional[len(given)] if len(given) < len(positional) else named.pop(name, missing))
        elif name.startswith("**"):
            given.append(Arguments((), tuple(named.items()), arguments.is_whole))
        else:
            given.append(Items(positional[len(given) :], arguments.is_whole))
            positional = ()
    return tuple(given)


def without_objects(given: Arguments) -> Arguments:
    """An object that is made from others keeps only their classes, or there would be no end to the kinds of object."""
    named = tuple([(name, _flat(value)) for name, value in given.named])
    return Arguments(tuple(map(_flat, given.positional)), named, given.is_whole)


def _flat(value: Value) -> Value:
    if type(value) is Instance:
        return Instance(value.cls)
    return None if type(value) in (Method, Closure, Items) else value
