"""The spelling under which a call keeps its meaning, and whether the releases that fit agree on that."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tfindex.asking.check.code.setups import V1, Runtime, Setup, under_v1
from tfindex.asking.check.dating.behaviour_changes import (
    FORMULA,
    OLDEST_EPSILON,
    Difference,
    PinnedArgument,
    differences,
    is_minor_difference,
)
from tfindex.asking.check.dating.compared_calls import ComparedCall
from tfindex.asking.check.dating.constraints import effective_setup
from tfindex.asking.check.dating.shifts import PositionalShift, has_two_kernel_sizes, shift_of
from tfindex.asking.check.dating.sources import setups_in_words
from tfindex.asking.check.faults import Fault
from tfindex.asking.check.fix.compat_names import legacy_twin
from tfindex.asking.check.rules.changed import fault_of_meaning


class PreservingCall(NamedTuple):
    """How a call is to be written."""

    target: str
    pins: tuple[PinnedArgument, ...] = ()
    left: tuple[Difference, ...] = ()  # What no spelling mends.
    shift: PositionalShift | None = None
    has_two_kernel_sizes: bool = False
    by_chance: tuple[Difference, ...] = ()

    def comparison_key(self) -> object:
        left = {one.aspect for one in self.left if not is_minor_difference(one)}
        return (
            self.target,
            frozenset(self.pins) - {OLDEST_EPSILON},
            frozenset(left),
            self.shift,
            self.has_two_kernel_sizes,
        )


def _other_spellings(target: str, runtime: Runtime) -> Iterator[str]:
    has_keras_2 = runtime.is_legacy_keras or not runtime.setup.has_keras_3
    if has_keras_2 and (legacy := legacy_twin(target.replace(V1, "tf"))):
        yield legacy
    if has_keras_2 or "keras" not in target:
        yield under_v1("tf.keras" + target.partition("keras")[2] if "keras" in target else target)


def find_preserving_call(
    meant: ComparedCall, setup: Setup, target: str, runtime: Runtime, ignored: Collection[str]
) -> PreservingCall:
    """The first spelling whose differences can all be pinned. `ignored` are the rules that do not count."""
    use, lookup, setup = meant.use, meant.lookup, effective_setup(meant.use, setup)
    may_pin = not use.is_guess and (lookup is None or (lookup.is_in_place and lookup.kind == "optimizers"))
    others = _other_spellings(target, runtime) if may_pin and (lookup or use.is_named) else ()
    candidates = []
    for spelling in dict.fromkeys([target, *filter(runtime.entry, others)]):
        now = None if lookup else runtime.entry(spelling)
        found = [one for one in differences(meant.call, setup, spelling, runtime) if one.rule not in ignored]
        pinned = [one for one in found if one.pin and may_pin]
        kept = PreservingCall(
            target=spelling,
            pins=tuple(dict.fromkeys(one.pin for one in pinned if one.pin)),
            left=tuple(one for one in found if not (one in pinned or one.is_nondeterministic)),
            shift=shift_of(use, setup, now) if now else None,
            has_two_kernel_sizes=not lookup and has_two_kernel_sizes(use, setup),
            by_chance=tuple(one for one in found if one.is_nondeterministic),
        )
        candidates.append(kept)
    whole = (one for one in candidates if not one.left and (one.shift is None or one.shift.keywords))
    return next(whole, candidates[0])


def ambiguous_release_fault(meant: ComparedCall, kept: dict[Setup, PreservingCall], runtime: Runtime) -> Fault | None:
    """`kept` is in the order of the releases."""
    alike: dict[object, list[Setup]] = defaultdict(list)
    for setup, one in kept.items():
        alike[one.comparison_key()].append(setup)
    if len(alike) == 1:
        return None
    *_, older, newer = sorted(alike.values(), key=lambda setups: list(kept).index(setups[-1]))
    one, other = kept[older[-1]], kept[newer[-1]]
    of_older, of_newer = (
        set(differences(meant.call, effective_setup(meant.use, setups[-1]), other.target, runtime))
        for setups in (older, newer)
    )
    unlike = [found for found in of_older ^ of_newer if not is_minor_difference(found)]
    if unlike:
        rule, aspect = min((found.rule, found.aspect) for found in unlike)
    elif (one.shift, one.has_two_kernel_sizes) != (other.shift, other.has_two_kernel_sizes):
        rule, aspect = "moved-argument", "in the order of its arguments"
    else:
        rule, aspect = FORMULA, "in the numbers that it computes"
    releases = f"{setups_in_words(older)} and {setups_in_words(newer)}"
    return fault_of_meaning(meant, rule, f"{meant.call.name} differs between {releases}, {aspect}.")
