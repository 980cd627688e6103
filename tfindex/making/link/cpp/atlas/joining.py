"""The atlas, as one build uses it."""

from tfindex.common.grades import Grade
from tfindex.common.repository import REPOSITORY, commit_in, tag_of
from tfindex.common.rows import MetaRow
from tfindex.making.link.cpp.atlas.kernels import AtlasKernels
from tfindex.making.link.cpp.atlas.messages import file_rows, message_rows
from tfindex.making.link.cpp.atlas.ops import AtlasOps
from tfindex.making.link.cpp.atlas.places import AtlasLocator
from tfindex.making.link.cpp.atlas.tables import Atlas
from tfindex.making.link.cpp.program import CppProgram
from tfindex.making.store.batches import Rows


class AtlasJoin:
    def __init__(self, atlas: Atlas, version: str, program: CppProgram) -> None:
        self.atlas = atlas
        self.version = version
        self.places = AtlasLocator(atlas, version, program)
        self.ops = AtlasOps(atlas, self.places)
        self.kernels = AtlasKernels(atlas, self.places)

    def message_rows(self, ops: set[str]) -> list[Rows]:
        return message_rows(self.atlas, self.places, ops)

    def last_rows(self, git_version: str) -> list[Rows]:
        """The symbols and files that the other rows have named, and how to link to them."""
        revision = tag_of(self.version) or commit_in(git_version) or f"v{self.atlas.release}.0"
        meta = [
            MetaRow("atlas_release", self.atlas.release),
            MetaRow("atlas_certainty", Grade.known_if(self.places.is_own_release)),
            MetaRow("repository_url", f"{REPOSITORY}/blob/{revision}/"),
        ]
        return [list(self.places.symbols.values()), file_rows(self.places), meta]
