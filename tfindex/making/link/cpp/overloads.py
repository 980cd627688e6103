"""Chooses among the functions of one name, by the types of a call's arguments and of its receiver."""

from typing import NamedTuple

from tfindex.making.link.cpp import types
from tfindex.making.link.cpp.catalogue import IndexedSymbol
from tfindex.making.link.cpp.conversions import CONVERTED, EXACT, NEVER, ConversionRankRange, Conversions, Rank
from tfindex.making.link.cpp.declarations import Declarations
from tfindex.making.link.cpp.types import Type


class CallArgumentType(NamedTuple):
    type: Type | None
    is_temporary: bool


class CallTypes(NamedTuple):
    arguments: tuple[CallArgumentType, ...]
    receiver: Type | None  # None for a function, or where it is not known.
    template_arguments: tuple[Type | None, ...] | None  # None if the call writes no `<>`.


class ChosenOverload(NamedTuple):
    function: IndexedSymbol
    certain: bool


class _ArgumentMatch(NamedTuple):
    """One argument, as one function would take it."""

    wanted: Type | None
    outline: object  # Equal for parameters of one type.
    fit: ConversionRankRange
    adds_const: bool | None  # None unless it is taken by reference or by pointer, and that is known.


class _OverloadCandidate(NamedTuple):
    function: IndexedSymbol
    passings: list[_ArgumentMatch]


class Overloads:
    def __init__(self, declarations: Declarations) -> None:
        self.declarations = declarations
        self.conversions = Conversions(declarations)
        self._chosen: dict[tuple[tuple[IndexedSymbol, ...], CallTypes], ChosenOverload] = {}

    def choose(self, functions: tuple[IndexedSymbol, ...], call: CallTypes) -> ChosenOverload:
        if (choice := self._chosen.get((functions, call))) is None:
            choice = self._choose(functions, call)
            if self.declarations.are_settled:
                self._chosen[functions, call] = choice
        return choice

    def _choose(self, functions: tuple[IndexedSymbol, ...], call: CallTypes) -> ChosenOverload:
        """The code compiles, so a function is the one if each other cannot take the call, or is sure to fit worse."""
        if call.template_arguments is not None:
            functions = tuple(one for one in functions if one.symbol.parameters) or functions
        candidates = [_OverloadCandidate(one, self._passings(one, call)) for one in functions]
        viable = [one for one in candidates if all(passing.fit != NEVER for passing in one.passings)]
        for one in viable:
            if all(other is one or _beats(one, other) for other in viable):
                return ChosenOverload(one.function, certain=len(viable) == 1 or not one.function.symbol.is_conditional)
        return ChosenOverload(min(viable or candidates, key=_unlikeliness).function, certain=False)

    def _passings(self, function: IndexedSymbol, call: CallTypes) -> list[_ArgumentMatch]:
        symbol, wanted = function.symbol, self.declarations.parameters(function)
        passings, spellings = [_of_receiver(function, call.receiver)], symbol.parameter_types.split(" ")
        for position, argument in enumerate(call.arguments):
            written = wanted[position:] or (wanted[-1:] if symbol.parameters else ())  # A pack takes the rest.
            parameter = _as_called(written[0], function, call) if written else None
            outline = types.outline(parameter) or spellings[min(position, len(spellings) - 1)]
            passings.append(_ArgumentMatch(parameter, outline, *self._fit(argument, parameter)))
        return passings

    def _fit(self, argument: CallArgumentType, wanted: Type | None) -> tuple[ConversionRankRange, bool | None]:
        """And whether `const` is added on the way."""
        given = argument.type
        fit = self.conversions.fit(given, wanted)
        if given is None or wanted is None:
            return fit, None
        is_converted = fit.best >= Rank.BY_A_CLASS or (fit.best > Rank.EXACT and types.is_number(wanted))
        is_temporary = argument.is_temporary or is_converted
        if wanted.reference == "&&" and not wanted.is_parameter:
            return fit if is_temporary else NEVER, False
        if wanted.is_written_to and is_temporary:
            return NEVER, None
        if wanted.reference or wanted.pointers:
            is_moved = is_temporary and not wanted.pointers
            return fit, wanted.const and (is_moved or not given.const)
        return fit, None


def _as_called(parameter: Type | None, function: IndexedSymbol, call: CallTypes) -> Type | None:
    """Only the function's own template parameters are left open, since the call deduces those."""
    if parameter is None:
        return None
    own = function.symbol.parameters
    if call.template_arguments:
        parameter = types.filled(parameter, own, call.template_arguments)
        own = own[len(call.template_arguments) :]
    if (receiver := call.receiver) and receiver.cls and receiver.arguments:
        parameter = types.filled(parameter, receiver.cls.symbol.parameters, receiver.arguments)
    return None if parameter is None or (parameter.is_parameter and parameter.name not in own) else parameter


def _of_receiver(function: IndexedSymbol, receiver: Type | None) -> _ArgumentMatch:
    symbol = function.symbol
    if receiver is None or symbol.is_static:
        return _ArgumentMatch(None, "this", EXACT, None)
    if receiver.const and not symbol.is_const:
        return _ArgumentMatch(None, "this", NEVER, None)
    return _ArgumentMatch(None, "this", EXACT, symbol.is_const and not receiver.const)


def _beats(one: _OverloadCandidate, other: _OverloadCandidate) -> bool:
    is_better = is_open = False
    for mine, theirs in zip(one.passings, other.passings, strict=True):
        is_alike = mine.outline == theirs.outline
        if not is_alike and mine.fit.worst < theirs.fit.best:
            is_better = True
        elif not is_alike and mine.fit.worst > theirs.fit.best:
            return False
        elif not is_alike and mine.fit == theirs.fit == CONVERTED and mine.wanted and not types.is_number(mine.wanted):
            return False  # The nearer base wins, and any base beats `void*`.
        elif mine.adds_const is not None and theirs.adds_const is not None:
            if mine.adds_const > theirs.adds_const:
                return False
            is_better = is_better or mine.adds_const < theirs.adds_const
        elif is_alike and mine.wanted and theirs.wanted and mine.wanted.shape != theirs.wanted.shape:
            return False  # `const T&` and `T&&`, for an argument of which nothing is known.
        else:
            is_open = is_open or (not is_alike and theirs.fit.worst == Rank.NEVER)
    if is_better:
        return True
    if not one.function.symbol.parameters and not other.function.symbol.parameters:
        return is_open  # Were the other to fit as well, the call would be ambiguous.
    return _generality(one) < _generality(other)


def _generality(candidate: _OverloadCandidate) -> tuple[bool, int, bool]:
    """Of two that fit alike, C++ takes the one that is no template, or the more specialised template."""
    symbol = candidate.function.symbol
    bare = (passing.wanted for passing in candidate.passings if passing.wanted and passing.wanted.is_parameter)
    return bool(symbol.parameters), sum(not wanted.pointers for wanted in bare), symbol.is_variadic


def _unlikeliness(candidate: _OverloadCandidate) -> tuple[int, int]:
    passings = candidate.passings
    return sum(one.fit.best + one.fit.worst for one in passings), sum(bool(one.adds_const) for one in passings[:1])
