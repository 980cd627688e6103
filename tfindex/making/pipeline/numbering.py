"""Gives ids to the files and the bindings, in an order that lets one part of the index change without the others."""

from itertools import accumulate

from tfindex.common.format import FIRST_CPP_ID
from tfindex.making.link.bindings import Bound, name_bindings
from tfindex.making.locate.files import SourceFile
from tfindex.making.pipeline.slots import FileSummary


class Numbering:
    def __init__(self, notes: dict[SourceFile, FileSummary], extension_modules: list[str]) -> None:
        # TensorFlow's Python comes first and the user's last. The symbols of bindings come before other C++.
        numbered = sorted(notes, key=lambda file: (is_own_python(file), file.language != "python", file))
        self.file_ids = {file.path: number for number, file in enumerate(numbered, 1)}
        self.notes = dict(sorted(notes.items(), key=lambda pair: (not pair[1].bindings, pair[0])))
        binding = {file.path: note for file, note in self.notes.items() if note.bindings}
        first_ids = accumulate((note.symbols for note in binding.values()), initial=FIRST_CPP_ID)
        self.bound: list[Bound] = name_bindings(
            [(path, first, note.bindings) for (path, note), first in zip(binding.items(), first_ids, strict=False)],
            extension_modules,
        )

    def with_facts(self, language: str) -> list[SourceFile]:
        return [file for file, note in self.notes.items() if file.language == language and note.has_facts]

    def registering(self) -> list[SourceFile]:
        return [file for file, note in self.notes.items() if note.calls_macros]


def is_own_python(file: SourceFile) -> bool:
    return file.origin == "extra" and file.language == "python"
