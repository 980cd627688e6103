"""Defaults that a call relies on and that have changed, by the history of signatures."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tfindex.common.history.names import NameRecord, names_for
from tfindex.common.porting.facts import CallShape
from tfindex.common.porting.lookup import facts_on_argument

# These choose names, files, messages, speed or memory. No number depends on them.
NO_RESULT = frozenset(
    """name verbose jit_compile run_eagerly steps_per_execution log_dir profile_batch use_gpu producer dpi width
    implementation max_queue_size workers parallel_iterations swap_memory path save_format show_layer_names
    experimental_custom_gradients adaptative""".split()  # noqa: SIM905
)
# Other spellings of one value.
SAME_AS = {"auto": "sum_over_batch_size", "normal": "truncated_normal", "zero": "zeros", "one": "ones"}


class ChangedDefault(NamedTuple):
    parameter: str  # As the new function calls it.
    old: str  # As Python spells it.
    new: str


def _plain(written: str | None) -> object:
    """None for what is no constant. None itself is how many signatures say "the usual value"."""
    try:
        value = ast.literal_eval(written or "")
    except (ValueError, SyntaxError):
        return None
    while isinstance(value, tuple | list) and len(set(map(str, value))) == 1:
        value = value[0]
    return SAME_AS.get(value.lower(), value.lower()) if isinstance(value, str) else value


def _new_name(name: str, parameter: str, new: NameRecord) -> str:
    if parameter in new.defaults():
        return parameter
    return next((fact.new for fact in facts_on_argument(name, parameter, new) if fact.new), parameter)


def _first_default(name: str, parameter: str, old: NameRecord) -> str | None:
    """A parameter is added with the default that keeps what the function did before."""
    later = (one for one in names_for(name).meanings(name) if one.releases > old.releases)
    having = [one for one in later if parameter in one.defaults()]
    first = min(having, key=lambda one: one.releases & -one.releases, default=None)
    return first.defaults()[parameter] if first else None


def defaults_relied_on(name: str, old: NameRecord, new: NameRecord, call: CallShape | None) -> Iterator[ChangedDefault]:
    """`old` is what `name` was. With no call, any default may be relied on."""
    if old.parameters == new.parameters or not old.defaults():
        return
    given = [*old.positional()[: call.positional], *call.keywords] if call else []
    given = [_new_name(name, parameter, new) for parameter in given]
    before = {_new_name(name, parameter, new): default for parameter, default in old.defaults().items()}
    for parameter, default in new.defaults().items():
        if parameter in given or parameter in NO_RESULT or _plain(default) is None:
            continue
        was = before[parameter] if parameter in before else _first_default(name, parameter, old)
        is_respelt = isinstance(_plain(was), str) != isinstance(_plain(default), str)  # An enum became a string.
        if was and default and _plain(was) not in (None, _plain(default)) and not is_respelt:
            yield ChangedDefault(parameter, was, default)
