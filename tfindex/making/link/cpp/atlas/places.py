"""Where the atlas's files and names are in the installed release."""

from tfindex.common.format import ATLAS, FIRST_CPP_ID
from tfindex.common.history.releases import TENSORFLOW, numbers_of, release_for, release_mask
from tfindex.common.repository import tag_of
from tfindex.common.rows import SymbolRow
from tfindex.making.link.cpp.atlas.tables import KERNELS_FOLDER, NAMESPACE, Atlas, whole_path
from tfindex.making.link.cpp.catalogue import IndexedSymbol
from tfindex.making.link.cpp.program import CppProgram, last_name
from tfindex.making.link.keys import Keys

Found = IndexedSymbol | SymbolRow  # In an indexed header, or in a file that is absent.


class AtlasLocator:
    def __init__(self, atlas: Atlas, version: str, program: CppProgram) -> None:
        self.program = program
        is_final = tag_of(version) is not None and "rc" not in version
        self.is_own_release = is_final and numbers_of(version) == numbers_of(atlas.release)
        release = release_for(TENSORFLOW, version)
        self._moves = {
            whole_path(move.file, KERNELS_FOLDER): move.path_there
            for move in atlas.moves
            if release and release.bit & release_mask(TENSORFLOW, move.releases)
        }
        self.files: set[str] = set()  # All that were given out.
        self.symbols: dict[tuple[str, str], SymbolRow] = {}
        self._keys = Keys()

    def file(self, short: str, folder: str) -> str | None:
        """None if this release has no such file."""
        written = whole_path(short, folder)
        path = self._moves.get(written, written)
        if path:
            self.files.add(path)
        return path

    def is_indexed(self, path: str) -> bool:
        return path in self.program.facts

    def has_short_path(self, short: str, folder: str) -> bool:
        """Whether the file with this shortened atlas path is indexed."""
        return self.is_indexed(whole_path(short, folder))

    def symbol(self, written: str, kind: str, folder: str, namespace: str = NAMESPACE) -> Found | None:
        """For `name@file`."""
        name, _, file = written.partition("@")
        if not file or (path := self.file(file, folder)) is None:
            return None
        if self.is_indexed(path):
            return self._in_header(name, kind, path)
        if (name, path) not in self.symbols:
            self.symbols[name, path] = SymbolRow(
                id=FIRST_CPP_ID + len(self.program.placed) + len(self.symbols),
                language="cpp",
                kind=kind,
                name=last_name(name),
                qualified_name=namespace + name,
                signature=None,
                path=path,
                line=None,
                end_line=None,
                declaration=False,
                bases=None,
                folded=last_name(name).lower(),
                col=None,
                key=self._keys.of(path, namespace + name, kind),
                parent_id=None,
                definition_id=None,
                provenance=ATLAS,
            )
        return self.symbols[name, path]

    def _in_header(self, name: str, kind: str, path: str) -> IndexedSymbol | None:
        owner, _, own_name = name.rpartition("::")
        for placed in self.program.in_file(path):
            symbol = placed.symbol
            is_of_owner = kind != "method" or last_name(symbol.scope) == last_name(owner)
            if symbol.name == own_name and symbol.has_body and is_of_owner:
                return placed
        return None


def line_of(found: Found | None) -> int | None:
    return found.symbol.line if isinstance(found, IndexedSymbol) else None
