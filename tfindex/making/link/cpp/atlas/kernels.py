"""Gives the runtime's kernels the files, libraries, determinism and refusals that the atlas has for them."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tfindex.common.format import ATLAS, XLA_PLACEHOLDER_CLASS
from tfindex.common.rows import KernelDeterminismRow, KernelLibraryRow, KernelRefusalRow, KernelRow
from tfindex.making.link.cpp.atlas.places import AtlasLocator, Found, line_of
from tfindex.making.link.cpp.atlas.tables import Atlas, AtlasKernel, class_key, family_of, signature_of
from tfindex.making.link.cpp.catalogue import IndexedSymbol
from tfindex.making.link.cpp.implementations import Implementation
from tfindex.making.link.cpp.kernel_traits import Traits
from tfindex.making.link.cpp.program import last_name


class _Code(NamedTuple):
    cls: Found | None
    method: Found | None
    logic: Found | None
    functor: Found | None


class AtlasKernels:
    def __init__(self, atlas: Atlas, places: AtlasLocator) -> None:
        self.places = places
        self._entries: dict[tuple[str, str, str], list[AtlasKernel]] = defaultdict(list)
        for entry in atlas.kernels:
            self._entries[entry.op, entry.device, entry.label].append(entry)
        self._code: dict[AtlasKernel, _Code] = {}

    def entry_for(self, row: KernelRow) -> AtlasKernel | None:
        """Only for a kernel that no indexed file registers, and whose class is still the atlas's."""
        entries = [] if row.path else self._entries.get((row.op, family_of(row.device), row.label or ""), [])
        if row.class_name not in (None, XLA_PLACEHOLDER_CLASS):
            entries = [entry for entry in entries if last_name(entry.class_name) == class_key(row.class_name or "")]
        signature = signature_of(json.loads(row.constraints)) if len(entries) > 1 else ""
        special = (entry for entry in entries if signature in entry.only_for.split())
        entry = next(special, None) or next((entry for entry in entries if not entry.only_for), None)
        return None if entry is None or self.places.has_short_path(entry.file, entry.folder) else entry

    def placed(self, row: KernelRow, read: Implementation, entry: AtlasKernel) -> tuple[KernelRow, Implementation]:
        """Fills in a kernel's files and methods from the atlas.

        `read` is what the headers gave; it is returned too, emptied if it describes another class of the same name.
        """
        charted = self._code_of(entry)
        if charted.cls and read.cls and charted.cls.path != read.cls.path:  # The header has only a namesake.
            read = Implementation()
        cls = _better(read.cls, charted.cls)
        method = _better(read.method, charted.method)
        logic = _better(read.logic, charted.logic)
        functor = _better(read.functor, charted.functor)
        cuda_path, cuda_line = read.cuda or (self.places.file(entry.cuda, entry.folder) if entry.cuda else None, None)
        is_unnamed = row.class_name in (None, XLA_PLACEHOLDER_CLASS)
        row = row._replace(
            class_name=last_name(entry.class_name) if is_unnamed else row.class_name,
            path=self.places.file(entry.file, entry.folder),
            method_path=method.path if method else None,
            method_line=line_of(method),
            class_id=cls.id if cls else None,
            method_id=method.id if method else None,
            logic_id=logic.id if logic else None,
            functor_id=functor.id if functor else None,
            cuda_path=cuda_path,
            cuda_line=cuda_line,
            provenance=ATLAS,
        )
        in_headers = {one.id for one in (method, logic, functor) if isinstance(one, IndexedSymbol)}
        return row, read._replace(code=read.code | in_headers)

    def _code_of(self, entry: AtlasKernel) -> _Code:
        if entry not in self._code:
            self._code[entry] = _Code(
                cls=self._symbol(entry, entry.class_name + entry.class_at, "class"),
                method=self._symbol(entry, entry.method, "method"),
                logic=self._symbol(entry, entry.logic, "method"),
                functor=self._symbol(entry, entry.functor, "method" if "operator()" in entry.functor else "struct"),
            )
        return self._code[entry]

    def _symbol(self, entry: AtlasKernel, written: str, kind: str) -> Found | None:
        written = entry.class_name + written if written.startswith("::") else written
        kind = "function" if kind == "method" and "::" not in written else kind  # The C API registers one.
        return self.places.symbol(written, kind, entry.folder)

    def _parts(self, entry: AtlasKernel, cell: str) -> Iterator[tuple[str, str | None]]:
        for part in filter(None, cell.split(";")):
            fact, _, file = part.partition("@")
            yield fact, self.places.file(file, entry.folder)

    def traits(self, read: Traits, entry: AtlasKernel) -> Traits:
        """The headers hold only a part of a kernel's code, so the atlas gives the order. What was read has a line."""
        libraries = {
            name: KernelLibraryRow(kernel_id=0, library=name, path=path, line=None, provenance=ATLAS)
            for name, path in self._parts(entry, entry.libraries)
        }
        libraries |= {row.library: row for row in read.libraries if row.line or row.library not in libraries}
        determinism = {}
        for fact, path in self._parts(entry, entry.determinism):
            effect, _, words = fact.partition(": ")
            determinism[effect] = KernelDeterminismRow(
                kernel_id=0,
                effect=effect,
                condition=(words or None) if effect == "refuses" else None,
                message=(words or None) if effect == "changes" else None,
                path=path,
                line=None,
                provenance=ATLAS,
            )
        determinism |= {row.effect: row for row in read.determinism}
        refusals = {
            dtype or None: KernelRefusalRow(
                kernel_id=0, dtype=dtype or None, message=None, path=path, line=None, provenance=ATLAS
            )
            for dtype, path in self._parts(entry, entry.refusals)
            if path and not self.places.is_indexed(path)
        }
        refusals |= {row.dtype: row for row in read.refusals}
        return Traits(list(libraries.values()), list(determinism.values()), list(refusals.values()))


def _better(read: IndexedSymbol | None, charted: Found | None) -> Found | None:
    """A header may only declare a method, or give a base's where the file of the class has its own."""
    if read and (charted is None or (read.path == charted.path and read.symbol.has_body)):
        return read
    return charted
