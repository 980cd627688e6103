"""What a step of a C++ file turns out to mean."""

from typing import NamedTuple

from tfindex.making.extract.facts import Role
from tfindex.making.link.cpp.catalogue import IndexedSymbol
from tfindex.making.link.cpp.types import FOREIGN, Type

USE, CALL, TYPE, BASE, IMPORT = int(Role.USE), int(Role.CALL), int(Role.TYPE), int(Role.BASE), int(Role.IMPORT)


class Meaning(NamedTuple):
    target: IndexedSymbol | None = None
    type: Type | None = None
    certain: bool = True
    rivals: tuple[
        IndexedSymbol, ...
    ] = ()  # The overloads, the target among them, that only the arguments' types tell apart.
    receiver: Type | None = None  # The object whose methods those are.
    inactive_branch_target: IndexedSymbol | None = (
        None  # What the name means in this file's `#if` branches that are left out.
    )
    has_variants: bool = False  # A specialisation or another `#if` branch may be what is meant.
    unresolved: bool = False  # It may well be something in the index.
    # The constructor or `operator()` that is called here with no name written.
    implicit_callees: tuple[IndexedSymbol, ...] = ()


NOTHING, OUTSIDE, UNRESOLVED = Meaning(), Meaning(type=FOREIGN), Meaning(unresolved=True)
