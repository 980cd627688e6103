"""The calls of a program whose meanings are compared, with those that a string stands for."""

from collections.abc import Iterator
from typing import NamedTuple

from tfindex.asking.check.code.lookups import KerasStringLookup, lookups_in, shows_log_keys
from tfindex.asking.check.code.program import UserProgram
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.code.values import TensorFlowName
from tfindex.asking.check.dating.behaviour_changes import CallSummary
from tfindex.common.history.names import ROOTS
from tfindex.common.porting import meanings
from tfindex.common.porting.facts import CallShape

TRAINING = ("fit", "fit_generator", "train_on_batch", "minimize", "apply_gradients", "gradient", "gradients")


class ComparedCall(NamedTuple):
    use: ApiUse
    call: CallSummary
    lookup: KerasStringLookup | None = None


def traits_of(program: UserProgram) -> frozenset[str]:
    traits = {"training", "gradients"} if program.attributes_named(*TRAINING, "compute_gradients") else set()
    return frozenset(traits | {"logs"} if shows_log_keys(program) else traits)


def calls_to_compare(program: UserProgram, uses: list[ApiUse]) -> Iterator[ComparedCall]:
    traits, passed = traits_of(program), program.passed_modules
    words = _attribute_words(program) if passed else frozenset()
    for use in (use for use in uses if use.name.partition(".")[0] in ROOTS):
        is_a_value = isinstance(use.meant, TensorFlowName) and not use.is_import
        if use in passed or is_a_value or use.arguments is not None:
            yield ComparedCall(use, CallSummary(use.name, use.shape, traits, words if use in passed else None))
    computed: dict[str, KerasStringLookup] = {}
    for lookup in lookups_in(program, uses):
        if lookup.text is None:
            computed.setdefault(lookup.kind, lookup)
        elif call := _call_of(lookup, traits):
            yield ComparedCall(lookup.use, call, lookup)
    for lookup in computed.values():
        names = sorted(text for text in program.strings if text.isidentifier())
        guesses = (lookup._replace(text=text, is_in_place=False) for text in names)
        yield from (ComparedCall(lookup.use, call, one) for one in guesses if (call := _call_of(one, traits)))


def _attribute_words(program: UserProgram) -> frozenset[str]:
    """Returns all attribute names that the program uses, or an empty set (meaning any name) if it uses getattr, vars,
    eval or `__dict__`."""
    if any(name in module.calls_by_name for module in program.modules for name in ("getattr", "vars", "eval")):
        return frozenset()
    words = frozenset(name for module in program.modules for name in module.attributes_by_name)
    return frozenset() if "__dict__" in words else words


def _call_of(lookup: KerasStringLookup, traits: frozenset[str]) -> CallSummary | None:
    name = meanings.name_for_a_string(lookup.kind, lookup.text or "")
    if name is None:
        return None
    keras = lookup.use.name.partition("keras")[0] + "keras"
    return CallSummary(f"{keras}.{lookup.kind}.{name}", CallShape(0, frozenset()), traits | {"string"})
