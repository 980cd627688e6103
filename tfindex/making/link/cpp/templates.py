"""Chooses among a template and its specialisations, by the spelling of their arguments."""

import re
from functools import cache
from typing import NamedTuple

from tfindex.making.extract.cpp.facts import CppSymbol
from tfindex.making.link.cpp.catalogue import IndexedSymbol
from tfindex.making.link.cpp.includes import Includes

SAME_TYPES = {"ThreadPoolDevice": "CPUDevice", "GpuDevice": "GPUDevice", "int32_t": "int32", "int64_t": "int64"}
SAME_TYPES |= {"int": "int32"}


class Instantiation(NamedTuple):
    """A class with the values of its template parameters."""

    cls: IndexedSymbol
    arguments: dict[str, str]
    given: tuple[str, ...] = ()  # All its template arguments, those that a specialisation fixes too.

    def filled(self, spelling: str) -> str:
        return "".join([self.arguments.get(part, part) for part in _parts(spelling)]) if self.arguments else spelling


@cache
def _parts(spelling: str) -> list[str]:
    """Its words, and what stands between them."""
    return re.findall(r"\w+|\W+", spelling)


@cache
def comparable(spelling: str) -> str:
    """One spelling for `::tensorflow::int32`, `int32_t` and their like, to compare class names by."""
    bare = re.sub(r"\btypename\b|\w*\s*::|\s", "", spelling)
    return re.sub(r"\w+", lambda word: SAME_TYPES.get(word[0], word[0].removesuffix("_t")), bare)


def best_fit(
    candidates: list[IndexedSymbol], arguments: tuple[str, ...], includes: Includes, path: str | None = None
) -> Instantiation | None:
    """The most specialised candidate that takes these template arguments, and of those the nearest to the file."""
    fits = [(*fit, c) for c in candidates if (fit := _fit(c.symbol, arguments))]
    most = max((specificity for specificity, _, _ in fits), default=0)
    best = [Instantiation(cls, bound, arguments) for specificity, bound, cls in fits if specificity == most]
    nearest = includes.nearest(path, {one.cls.path for one in best}) if path and len(best) > 1 else None
    return next((one for one in best if nearest in (None, one.cls.path)), None)


def _fit(symbol: CppSymbol, arguments: tuple[str, ...]) -> tuple[int, dict[str, str]] | None:
    """How specialised the symbol is for these arguments, and its parameters' values; None if it cannot take them."""
    if not symbol.specialization:
        is_wrong_shape = bool(arguments) != bool(symbol.parameters) or len(arguments) > len(symbol.parameters)
        return -1 if is_wrong_shape else 0, dict(zip(symbol.parameters, arguments, strict=False))
    bound, specificity = {}, 0
    for pattern, argument in zip(symbol.specialization, arguments, strict=False):
        if pattern in symbol.parameters:
            bound[pattern] = argument
        elif comparable(pattern) == comparable(argument):
            specificity += 1
        elif "<" not in pattern or comparable(pattern).partition("<")[0] != comparable(argument).partition("<")[0]:
            return None
    return specificity, bound
