"""Positional arguments whose places had other meanings in an earlier release."""

import re
from functools import lru_cache
from typing import NamedTuple

from tfindex.asking.check.code.setups import Setup
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.code.values import MODEL
from tfindex.asking.check.dating.sources import has_its_own_keras
from tfindex.common.history.names import NameRecord, names_for
from tfindex.common.history.twins import entry_in, matching_positional_count
from tfindex.common.porting.facts import plain
from tfindex.common.porting.lookup import facts_on_argument, lineage
from tfindex.making.extract.python import facts as kinds

CONVOLUTION_2D = re.compile(r"keras\.layers\.(convolutional\.)?(Separable)?Conv(olution)?2D")
KERAS_2_KEYWORDS = frozenset({"padding", "strides", "data_format"})


class PositionalShift(NamedTuple):
    first: int  # The first position that has another meaning.
    parameter: str  # What stood there.
    message: str
    keywords: tuple[str, ...]  # Today's for each position, if naming the arguments mends the call.


def may_have_two_kernel_sizes(use: ApiUse) -> bool:
    """`Conv2D(32, 3, 3)`. Today that is a valid call too, with a stride."""
    if len(use.positional) < 3 or not CONVOLUTION_2D.fullmatch(use.name) or KERAS_2_KEYWORDS & use.keywords.keys():
        return False
    return use.module.step(use.module.origin(use.positional[1])).kind != kinds.ITEMS


def has_two_kernel_sizes(use: ApiUse, setup: Setup) -> bool:
    """Up to 2.3, the keras package still read such a call as Keras 1 had."""
    return has_its_own_keras(setup) and may_have_two_kernel_sizes(use)


def shift_of(use: ApiUse, setup: Setup, now: NameRecord) -> PositionalShift | None:
    release = setup.release_of(use.name)
    return _shift(use.name, len(use.positional), release.bit, now) if release and use.positional else None


@lru_cache(20_000)
def _shift(name: str, count: int, written_for: int, now: NameRecord) -> PositionalShift | None:
    before = entry_in(name, written_for)
    if before is None or before.parameters == now.parameters or CONVOLUTION_2D.fullmatch(name):
        return None
    if MODEL in lineage(name):  # Its history lists what its base takes.
        return None
    old, taken = before.positional(), names_for(now.name).keywords(now)
    takes_any = not now.defaults() or any(one.startswith("*a") for one in now.listed())
    if count > len(old) or takes_any or old[0] == "_sentinel":
        return None
    known = {one: next(iter(facts_on_argument(name, one, now)), None) for one in old[:count]}
    in_place = {
        one for one, new in zip(old[:count], now.positional(), strict=False) if (fact := known[one]) and fact.new == new
    }
    facts = {one: fact for one, fact in known.items() if one not in taken or one in in_place}
    changed = [old.index(one) for one, fact in facts.items() if fact and not (fact.keeps and fact.new)]
    renamed = {one: fact.new for one, fact in facts.items() if fact and fact.keeps and fact.new}
    keywords = [renamed.get(one, one) for one in old[:count]]
    as_renamed = before._replace(parameters=" ".join([*keywords, *before.listed()[count:]]))
    if (first := min([matching_positional_count(as_renamed, now), *changed])) >= count:
        return None
    message = f"Argument {first + 1} of {name} was {old[first]}, but that position has another meaning now."
    if all(keyword in taken for keyword in keywords[first:]):
        return PositionalShift(first, old[first], f"{message} Pass it as {keywords[first]}=.", tuple(keywords))
    fact = facts.get(old[first])
    advice = (fact and plain(fact.advice)) or f"`tfindex history {name}` has the changes."
    return PositionalShift(first, old[first], f"{message} {advice}", ())
