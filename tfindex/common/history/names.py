"""Looks names up in a package's history, by bisecting its sorted text: nothing is loaded that is not asked for.

The text has a paragraph for each module and class: its main name, then a line for each member. Such a line has a name,
its releases, its kind, and words. A word holds in all of those releases, or in the ones after its `@`:

    axis=None    a parameter, in the order of the signature
    +lr          a keyword that is taken but not listed; `+` alone stands for all that the base class takes
    <tf.math     for an `alias`, the main name; for a class or a module, the one whose members it has too
    !            deprecated

A member that is `absent` is not inherited. An `inner` module is private, and only its own modules are known.
"""

import mmap
import os
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from tfindex.common.history.releases import KERAS, TENSORFLOW, TF_KERAS, every_release, release_mask

OPS = "op"  # The module that ops are filed under.
ROOTS = {"tf": TENSORFLOW, OPS: TENSORFLOW, "keras": KERAS, "tf_keras": TF_KERAS}


class NameRecord(NamedTuple):
    """What a name meant in some releases."""

    name: str  # The main name of that definition.
    releases: int
    kind: str  # module, inner, class, function, method, property, constant or op.
    parameters: str
    like: str
    deprecated: bool

    def listed(self) -> list[str]:
        """As they stand in the signature."""
        return [one for one in self.parameters.split() if one[0] != "+"]

    def defaults(self) -> dict[str, str | None]:
        """By each parameter's name, in their order."""
        pairs = (one.partition("=") for one in self.listed() if one[0] != "*")
        return {name: default if sign else None for name, sign, default in pairs}

    def positional(self) -> list[str]:
        names = [one.partition("=")[0] for one in self.listed()]
        return names[: next((position for position, name in enumerate(names) if name[0] == "*"), None)]


def file_of(package: str) -> str:
    return os.path.join(os.path.dirname(__file__), package + ".txt")


class NameHistory:
    def __init__(self, package: str) -> None:
        self.package = package
        with open(file_of(package), "rb") as file:
            self._text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._paragraphs: dict[str, dict[str, list[str]]] = {}
        self._stated: dict[str, list[NameRecord]] = {}
        self._meanings: dict[str, list[NameRecord]] = {}
        self._keywords: dict[NameRecord, dict[str, int]] = {}

    def _paragraph(self, owner: str) -> dict[str, list[str]]:
        """Its lines, by their members' names."""
        if owner not in self._paragraphs:
            lines = self._paragraphs[owner] = {}
            for line in self._find(f"[{owner}]\n".encode(errors="replace")).decode().splitlines()[1:]:
                lines.setdefault(line[: line.index(" ")], []).append(line)
        return self._paragraphs[owner]

    def _find(self, heading: bytes) -> bytes:
        text, low, high = self._text, 0, len(self._text)
        while low < high:
            start = text.rfind(b"\n[", 0, (low + high) // 2 + 1) + 1
            end = text.find(b"\n[", start) + 1 or len(text)
            if text[start : start + len(heading)] == heading:
                return text[start:end]
            low, high = (end, high) if text[start : start + len(heading)] < heading else (low, start)
        return b""

    def _entries(self, name: str, line: str) -> list[NameRecord]:
        """One for each set of releases in which the same words hold."""
        _, spans, kind, *words = line.split(" ")
        groups, held = [release_mask(self.package, spans)], []
        for word, _, only in (word.partition("@") for word in words):
            held.append((word, bits := release_mask(self.package, only or spans)))
            if only:
                groups = [part for group in groups for part in (group & bits, group & ~bits) if part]
        return [_entry(name, group, kind, [word for word, bits in held if bits & group]) for group in sorted(groups)]

    def stated(self, name: str) -> list[NameRecord]:
        if name not in self._stated:
            owner, _, last = name.rpartition(".")
            lines = self._paragraph(owner).get(last, ())
            self._stated[name] = [entry for line in lines for entry in self._entries(name, line)]
        return self._stated[name]

    def _name_at(self, offset: int) -> str:
        """Of the line that holds this place."""
        text = self._text
        start = text.rfind(b"\n", 0, offset + 1) + 1
        heading = text.rfind(b"\n[", 0, start) + 2
        owner = text[heading : text.find(b"]", heading)].decode()
        return f"{owner}.{text[start : text.find(b' ', start)].decode()}".lstrip(".")

    def _names_matching(self, pattern: str, flags: int = 0) -> list[str]:
        found = re.finditer(pattern.encode(errors="replace"), self._text, flags)
        return list(dict.fromkeys(self._name_at(one.start()) for one in found))

    def ending_in(self, last: str, any_case: bool = False) -> list[str]:
        return self._names_matching(f"\n{re.escape(last)} ", re.IGNORECASE if any_case else 0)

    def every_entry(self, releases: int) -> Iterator[NameRecord]:
        """As stated, aliases too."""
        owner = ""
        for line in self._text[:].decode().split("\n"):
            if line.startswith("["):
                owner = line[1:-1]
            elif line:
                last, spans, _ = line.split(" ", 2)
                if release_mask(self.package, spans) & releases:
                    yield from _within(self._entries(f"{owner}.{last}".lstrip("."), line), releases)

    def meanings(self, name: str) -> list[NameRecord]:
        """Of a whole dotted name. No two of them share a release."""
        if name not in self._meanings:
            owner, _, last = name.rpartition(".")
            found = [one for above in self.meanings(owner) for one in self.member(above, last)] if owner else None
            self._meanings[name] = self.stated(name) if found is None else found
        return self._meanings[name]

    def member(self, owner: NameRecord, name: str) -> Iterator[NameRecord]:
        remaining = owner.releases
        for entry in _within(self.stated(f"{owner.name}.{name}"), remaining):
            remaining &= ~entry.releases
            if entry.kind == "alias":
                main = _within(self.stated(entry.like), entry.releases)
                yield from (one._replace(deprecated=entry.deprecated) for one in main)
            elif entry.kind != "absent":
                yield entry
        for base in self.bases(owner._replace(releases=remaining)):
            yield from self.member(base, name)

    def bases(self, entry: NameRecord) -> list[NameRecord]:
        return _within(self.stated(entry.like), entry.releases) if entry.like and entry.releases else []

    def releases(self, name: str) -> int:
        return sum(entry.releases for entry in self.meanings(name))

    def reach(self, name: str) -> str:
        """The longest start of a name that any release has."""
        while not self.releases(name) and "." in name:
            name = name.rpartition(".")[0]
        return name

    def may_have(self, name: str) -> int:
        """Returns the mask of releases that may have the name: those with its longest known prefix, plus those in
        which the parent's members were not recorded."""
        name = self.reach(name)
        owner, entries = name.rpartition(".")[0], self.meanings(name)
        if not owner or all(entry.kind in ("inner", "module") for entry in entries):
            return self.releases(name) or every_release(self.package)
        listed = sum(entry.releases for entry in self.meanings(owner) if entry.kind in ("module", "class"))
        return self.releases(name) | (self.may_have(owner) & ~listed)

    def keywords(self, entry: NameRecord) -> dict[str, int]:
        """Each that it takes, listed or not, with the releases in which it does."""
        if entry in self._keywords:
            return self._keywords[entry]
        words = entry.parameters.split()
        found = dict.fromkeys([*entry.defaults(), *(word[1:] for word in words if word[0] == "+")], entry.releases)
        for base in self.bases(entry) if "+" in words else ():
            for keyword, bits in self.keywords(base).items():
                found[keyword] = found.get(keyword, 0) | bits
        found.pop("", None)
        self._keywords[entry] = found
        return found

    def member_names(self, owner: NameRecord) -> set[str]:
        """All that it may have, in any of its releases."""
        return set(self._paragraph(owner.name)).union(*map(self.member_names, self.bases(owner)))

    def other_names(self, entry: NameRecord) -> list[str]:
        """The main name and the stated aliases of that very definition, in any of its releases."""
        stated = (one for name in self._names_matching(f" <{re.escape(entry.name)}[ @\n]") for one in self.stated(name))
        aliases = (one for one in stated if one.kind == "alias" and one.like == entry.name)
        return list(dict.fromkeys([entry.name, *(one.name for one in aliases if one.releases & entry.releases)]))


def _entry(name: str, releases: int, kind: str, words: list[str]) -> NameRecord:
    return NameRecord(
        name=name,
        releases=releases,
        kind=kind,
        parameters=" ".join(word for word in words if word[0] not in "<!"),
        like=next((word[1:] for word in words if word[0] == "<"), ""),
        deprecated="!" in words,
    )


def _within(entries: list[NameRecord], releases: int) -> list[NameRecord]:
    return [one._replace(releases=one.releases & releases) for one in entries if one.releases & releases]


names_of = cache(NameHistory)


def names_for(name: str) -> NameHistory:
    """The history that a name from `tf`, `op`, `keras` or `tf_keras` stands in."""
    return names_of(ROOTS.get(name.partition(".")[0], TENSORFLOW))
