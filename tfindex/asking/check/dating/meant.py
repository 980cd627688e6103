"""The calls of a program whose meanings are compared, with those that a string stands for."""

from collections.abc import Iterator
from typing import NamedTuple

from tfindex.asking.check.code.lookups import Lookup, lookups_in, shows_log_keys
from tfindex.asking.check.code.program import Program
from tfindex.asking.check.code.uses import Use
from tfindex.asking.check.code.values import Named
from tfindex.asking.check.dating.meanings import Call
from tfindex.common.history.names import ROOTS
from tfindex.common.porting import meanings
from tfindex.common.porting.facts import Shape

TRAINING = ("fit", "fit_generator", "train_on_batch", "minimize", "apply_gradients", "gradient", "gradients")


class Meant(NamedTuple):
    use: Use
    call: Call
    lookup: Lookup | None = None


def traits_of(program: Program) -> frozenset[str]:
    traits = {"training", "gradients"} if program.attributes_named(*TRAINING, "compute_gradients") else set()
    return frozenset(traits | {"logs"} if shows_log_keys(program) else traits)


def meant_in(program: Program, uses: list[Use]) -> Iterator[Meant]:
    traits, passed = traits_of(program), program.passed_modules
    words = _attribute_words(program) if passed else frozenset()
    for use in (use for use in uses if use.name.partition(".")[0] in ROOTS):
        is_a_value = isinstance(use.meant, Named) and not use.is_import
        if use in passed or is_a_value or use.arguments is not None:
            yield Meant(use, Call(use.name, use.shape, traits, words if use in passed else None))
    computed: dict[str, Lookup] = {}
    for lookup in lookups_in(program, uses):
        if lookup.text is None:
            computed.setdefault(lookup.kind, lookup)
        elif call := _call_of(lookup, traits):
            yield Meant(lookup.use, call, lookup)
    for lookup in computed.values():
        texts = {module.step(at).text for module in program.modules for at in module.strings}
        guesses = (lookup._replace(text=text, is_in_place=False) for text in sorted(texts) if text.isidentifier())
        yield from (Meant(lookup.use, call, one) for one in guesses if (call := _call_of(one, traits)))


def _attribute_words(program: Program) -> frozenset[str]:
    """None at all if the program can compute the name of an attribute."""
    if any(name in module.calls_by_name for module in program.modules for name in ("getattr", "vars", "eval")):
        return frozenset()
    words = frozenset(name for module in program.modules for name in module.attributes_by_name)
    return frozenset() if "__dict__" in words else words


def _call_of(lookup: Lookup, traits: frozenset[str]) -> Call | None:
    name = meanings.name_for_a_string(lookup.kind, lookup.text or "")
    if name is None:
        return None
    keras = lookup.use.name.partition("keras")[0] + "keras"
    return Call(f"{keras}.{lookup.kind}.{name}", Shape(0, frozenset()), traits | {"string"})
