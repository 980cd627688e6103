"""What a call meant in an earlier release and does not mean under its new name: by its defaults, and by its numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from tfindex.asking.check.code.setups import NEEDS_KERAS_2, V1, Runtime, Setup, under_v1
from tfindex.asking.check.dating.defaults import defaults_relied_on
from tfindex.asking.check.dating.sources import has_its_own_keras
from tfindex.common.history.names import NameRecord, names_for
from tfindex.common.history.releases import TENSORFLOW, release_named
from tfindex.common.history.twins import entry_in
from tfindex.common.porting import meanings
from tfindex.common.porting.facts import CallShape, under_tf
from tfindex.common.porting.lookup import lineage
from tfindex.common.porting.meanings import ProbeResult

DEFAULT, FORMULA = "changed-default", "changed-formula"  # The rules that report them.
COMPAT = re.compile(r"\.compat\.v\d")
UNPACKED = frozenset({"*", "**"})


class CallSummary(NamedTuple):
    name: str
    shape: CallShape | None  # None if it is handed on, and so may be called in any way.
    traits: frozenset[
        str
    ]  # What the program does: `training`, `gradients`, `logs`. And `string`, if one stands for it.
    members: frozenset[str] | None = None  # For a module that is handed on, the words that may name one. Empty for any.


class PinnedArgument(NamedTuple):
    keyword: str
    value: str


class Difference(NamedTuple):
    rule: str
    name: str
    aspect: str  # Goes on from "it differs".
    pin: PinnedArgument | None = None  # An argument that brings the old meaning back.
    now: str = ""  # The default of that argument.
    is_seen: bool = True  # Else nothing shows that it is the same, or a probe raised.
    is_nondeterministic: bool = False  # The old release left it to a race.


OLDEST_EPSILON = PinnedArgument(
    "epsilon", "1e-08"
)  # Of the optimizers of Keras 2.0 and TensorFlow 1.4. All later have 1e-7.


def is_minor_difference(difference: Difference) -> bool:
    """Whether the difference is only a race or the oldest default of epsilon.

    Such a difference is not worth asking the user for `--from`.
    """
    return difference.is_nondeterministic or difference.pin == OLDEST_EPSILON


@lru_cache(50_000)
def differences(call: CallSummary, setup: Setup, target: str, runtime: Runtime) -> tuple[Difference, ...]:
    """Between `call` on `setup`, and the same arguments given to `target` on `runtime`."""
    old, new = Runtime(setup).entry(call.name), runtime.entry(target)
    if old is None or new is None:
        return ()
    if call.members is not None:
        return _of_members(call, old, setup, target, runtime)
    found = [
        Difference(
            DEFAULT, call.name, f"in the default of {one.parameter}", PinnedArgument(one.parameter, one.old), one.new
        )
        for one in defaults_relied_on(call.name, old, new, call.shape)
    ]
    found += _numeric_differences(call, old, setup, target, runtime)
    if _is_defined_anew(call, old, new, setup, target, runtime):
        found.append(Difference(FORMULA, call.name, "in its definition", is_seen=False))
    can_pin = call.shape is not None and not UNPACKED & call.shape.keywords
    return tuple(found if can_pin else (one._replace(pin=None) for one in found))


def _of_members(
    call: CallSummary, module: NameRecord, setup: Setup, target: str, runtime: Runtime
) -> tuple[Difference, ...]:
    start = under_tf(call.name) + "."
    members = {name.removeprefix(start) for name in meanings.table().outcomes if name.startswith(start)}
    members.update(names_for(call.name).member_names(module))
    for member in sorted(one for one in members if not call.members or call.members.issuperset(one.split("."))):
        inner = CallSummary(f"{call.name}.{member}", None, call.traits)
        if found := differences(inner, setup, f"{target}.{member}", runtime):
            return found
    return ()


def _is_defined_anew(
    call: CallSummary, old: NameRecord, new: NameRecord, setup: Setup, target: str, runtime: Runtime
) -> bool:
    """TensorFlow 2 has two things of that name, and no probe has compared them."""
    is_core = call.name.startswith("tf.") and "keras" not in call.name and old.kind in ("function", "class")
    if not (is_core and setup.is_version_1 and not runtime.setup.is_version_1) or target != call.name:
        return False
    twin = runtime.entry(under_v1(call.name))
    return twin is not None and twin.name != new.name and _table_name(call.name, setup.tensorflow.bit) is None


@cache
def _table_names_by_last() -> dict[str, list[str]]:
    found = defaultdict(list)
    for name in (name for name in meanings.table().outcomes if name not in meanings.SEEDERS):
        found[name.rpartition(".")[2]].append(name)
    return dict(found)


@lru_cache(20_000)
def _table_name(name: str, release: int) -> str | None:
    """The name under which the probes ran that very function, or that method of a base class."""
    owner, _, last = name.rpartition(".")
    candidates = _table_names_by_last().get(last, ())
    if (own := under_tf(COMPAT.sub("", name).replace("tf_keras", "keras"))) in candidates:
        return own
    if not candidates or (entry := entry_in(name, release)) is None:
        return None
    if entry.kind == "method":
        return next((one for one in candidates if one.rpartition(".")[0] in lineage(owner)), None)
    root = name.partition(".")[0]
    spellings = {one: one if root == "tf" else root + one.removeprefix("tf.keras") for one in candidates}
    twins = {one: entry_in(spelling, entry.releases) for one, spelling in spellings.items()}
    return next((one for one, twin in twins.items() if twin and twin.name == entry.name), None)


def source_columns(name: str, setup: Setup) -> tuple[str, ...]:
    if name.startswith("keras") and setup.keras and has_its_own_keras(setup):
        return meanings.columns_for(setup.keras)
    if name.startswith(V1) and not setup.is_version_1:
        return (meanings.V1,)
    first_of_2 = release_named(TENSORFLOW, "2.0") if name.startswith("tf.compat.v2") and setup.is_version_1 else None
    return meanings.columns_for(first_of_2 or setup.tensorflow)


def target_columns(name: str, setup: Setup, runtime: Runtime) -> tuple[str, ...]:
    """Graph mode that a program of TensorFlow 2 turns on by itself was on in its own release too."""
    is_in_a_graph = runtime.is_graph_mode and (setup.is_version_1 or has_its_own_keras(setup))
    is_of_keras = "keras" in name or bool(NEEDS_KERAS_2.match(name))
    is_keras_2 = not runtime.setup.has_keras_3 or name.startswith("tf_keras")
    is_keras_2 |= runtime.is_legacy_keras and not name.startswith("keras")
    is_of_a_model = name.rpartition(".")[2] in ("fit", "evaluate", "compile")
    if name.startswith(V1) and not is_of_a_model and (is_keras_2 or "keras" not in name):
        return (meanings.V1,)
    if is_of_keras and is_keras_2 and is_in_a_graph:
        return (meanings.TF_KERAS_IN_A_GRAPH,)
    if is_of_keras and is_keras_2 and runtime.setup.has_keras_3:
        return (meanings.TF_KERAS,)
    return meanings.columns_for(runtime.setup.tensorflow)


def _numeric_differences(
    call: CallSummary, old: NameRecord, setup: Setup, target: str, runtime: Runtime
) -> Iterator[Difference]:
    old_name, new_name = _table_name(call.name, setup.bits_for(call.name)), _table_name(target, -1)
    outcomes = meanings.table().outcomes
    given = {*old.positional()[: call.shape.positional], *call.shape.keywords} if call.shape else set(UNPACKED)
    after = outcomes.get(new_name or "", [])
    for before in (one for one in outcomes.get(old_name or "", ()) if not one.pin):
        rows = [one for one in after if (one.family, one.aspect) == (before.family, before.aspect)]
        if rows and all(_holds(condition, call, given) for condition in before.when.split()):
            columns = source_columns(call.name, setup), target_columns(target, setup, runtime)
            yield from _compared(call.name, before, rows, given, *columns)


def _holds(condition: str, call: CallSummary, given: set[str]) -> bool:
    if condition in meanings.TRAITS or condition == meanings.RACE:
        return condition in call.traits or (condition == meanings.RACE and "training" in call.traits)
    if condition == meanings.CALLED:
        return call.shape is not None and bool(given)
    return condition in given or bool(given & UNPACKED)


def letters_of(outcome: ProbeResult, columns: tuple[str, ...]) -> set[str]:
    return {outcome.letters[column] for column in columns}


def _compared(
    name: str, before: ProbeResult, rows: list[ProbeResult], given: set[str], old: tuple[str, ...], new: tuple[str, ...]
) -> Iterator[Difference]:
    """A release that was not run counts as changed if the one before it or the one after it did."""
    was = letters_of(before, old) - {meanings.RAISED}
    plain = next(row for row in rows if not row.pin)
    if not was or meanings.BY_CHANCE in was or (was == letters_of(plain, new) and len(was) == 1):
        return
    if meanings.RACE in before.when:
        if not any(letters_of(row, new) == was for row in rows):
            yield Difference(FORMULA, name, before.aspect, is_nondeterministic=True)
        return
    for row in (row for row in rows if row.pin and len(was) == 1 and letters_of(row, new) == was):
        pin = PinnedArgument(*row.pin.split("="))
        if pin.keyword not in given:
            yield Difference(FORMULA, name, before.aspect, pin)
        return
    yield Difference(FORMULA, name, before.aspect, is_seen=meanings.RAISED not in letters_of(plain, new))
