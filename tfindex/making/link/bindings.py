"""Gives each pybind11 binding its whole Python name. Both halves of an index need these."""

import posixpath
from collections.abc import Iterable
from typing import NamedTuple

from tfindex.making.extract.cpp.facts import PybindDef


class Bound(NamedTuple):
    name: str  # `tensorflow.python._pywrap_tfe.TFE_Py_Execute`
    symbol_id: int  # Of its `.def`.


def name_bindings(
    files: Iterable[tuple[str, int, Iterable[PybindDef]]], extension_modules: Iterable[str]
) -> list[Bound]:
    """Each file comes with its first symbol's id. The sources know only the last part of a module's name."""
    by_stem: dict[str, list[str]] = {}
    for whole in sorted(extension_modules):
        by_stem.setdefault(whole.rpartition(".")[2], []).append(whole)
    bound = []
    for path, first, bindings in files:
        folder, stem = posixpath.dirname(path), posixpath.basename(path).partition(".")[0]
        # A file that declares no module fills the one that it is named after: pywrap_saved_model_metrics.cc.
        namesake = max((name for name in by_stem if stem.startswith(name.lstrip("_"))), key=len, default=stem)
        for module, name, symbol in bindings:
            modules = by_stem.get(module or namesake) or [f"{folder.replace('/', '.')}.{module or stem}".lstrip(".")]
            bound += [Bound(f"{whole}.{name}", first + symbol) for whole in modules]
    return bound
