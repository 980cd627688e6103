"""What the browser, the editor and `trace` need beyond `Index`. It is no part of the library's promise."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tfindex.asking.query.commands import files, listing, outline, references
from tfindex.asking.query.names.completion import starting_with
from tfindex.asking.query.names.in_history import InHistory, in_history
from tfindex.asking.query.names.resolve import resolve
from tfindex.asking.query.names.spelling import MAX_NAME_LENGTH, plain_name
from tfindex.asking.query.names.targets import describe
from tfindex.asking.query.ops import definitions, grid
from tfindex.asking.query.other_files import on_this_machine
from tfindex.common.cache.places import StrPath, find_index
from tfindex.common.history.names import OPS, names_for
from tfindex.common.porting.facts import under_tf
from tfindex.index import Index

if TYPE_CHECKING:
    from collections.abc import Sequence

    from tfindex.asking.check.answers import Findings
    from tfindex.asking.check.reading import CursorLookup
    from tfindex.asking.history.answers import History
    from tfindex.asking.query.answers import Check, Symbol
    from tfindex.asking.query.anything import InterpretedQuery
    from tfindex.asking.query.commands.code_diff import SideBySide
    from tfindex.asking.trace.running import Trace


def open_for_face(path: StrPath | None) -> FaceIndex:
    """A server opens the index for each request. So it sees a rebuilt one, and lets Windows replace the file."""
    return FaceIndex(find_index(path))


class FaceIndex(Index):
    @property
    def version(self) -> str | None:
        return self._reader.version

    @property
    def keras_version(self) -> str | None:
        version: str | None = self._reader.meta["keras_version"]
        return version

    @property
    def warnings(self) -> Sequence[str]:
        return self._reader.warnings()

    @property
    def has_sources(self) -> bool:
        return bool(self._reader.meta["source"])

    def atlas_release_warning(self, answer: object) -> Sequence[str]:
        return self._reader.atlas_release_warning(answer)

    @property
    def has_atlas(self) -> bool:
        return "atlas_release" in self._reader.meta

    @property
    def runtime_problem(self) -> str | None:
        """Why TensorFlow could not be asked for its ops and kernels, if it could not."""
        problem: str | None = self._reader.meta["_runtime_problem"]
        return problem

    def answer_any_text(self, text: str, way: str | None) -> InterpretedQuery:
        """Answers anything. `way` is `words`, `text`, or None to let the text decide."""
        from tfindex.asking.query import anything

        ways = {"words": anything.take_as_words, "text": anything.take_as_exact}
        return ways.get(way or "", anything.take)(self._reader, text)

    def knows(self, name: str) -> bool:
        """Whether it is exactly a public name or an op."""
        return self._reader.has_name(name) or self._reader.has_op(name)

    def exact_history(self, name: str) -> History | None:
        """Of this very public name or op. `history` would also take another that only ends like it."""
        from tfindex.asking.history.timeline import history

        public = under_tf(plain_name(name))
        spellings = (public, public.removeprefix("tf."), f"{OPS}.{public}")
        known = next((one for one in spellings if names_for(one).releases(one)), None)
        return history(known, lambda _: None) if known else None

    def in_history(self, typed: str) -> InHistory | None:
        return in_history(self._reader, typed.strip()[:MAX_NAME_LENGTH])

    def side_by_side(self, new: FaceIndex, name: str) -> SideBySide:
        from tfindex.asking.query.commands.code_diff import side_by_side

        return side_by_side(self._reader, new._reader, name)

    def has_file(self, path: str) -> bool:
        return on_this_machine(self._reader, path) is not None

    def is_absent_file(self, path: str) -> bool:
        """Whether only the atlas has it."""
        return not self.has_file(path) and self._reader.file_place(path) is not None

    def is_fresh(self, path: str) -> bool:
        return not self._reader.is_stale(path)

    def is_tensorflows(self, full_path: str) -> bool:
        return files.is_tensorflows(self._reader, full_path)

    def meanings(self, name: str, most: int) -> Sequence[Symbol]:
        return [describe(self._reader, target) for target in resolve(self._reader, name)[:most]]

    def starting_with(self, text: str, most: int) -> Sequence[Symbol]:
        """The names that someone who has typed this much may be after."""
        return starting_with(self._reader, text, most)

    def categories(self) -> dict[str, int]:
        return listing.categories(self._reader)

    def filters(self, category: str | None, device: str | None, dtype: str | None) -> listing.Filters:
        return listing.filters(self._reader, category, device, dtype)

    def file(self, path: str) -> files.File | None:
        return files.file(self._reader, path)

    def indexed_path(self, full_path: str) -> str | None:
        return files.indexed_path(self._reader, full_path)

    def folder(self, path: str) -> Sequence[files.FolderEntry]:
        return files.folder(self._reader, path)

    def has_folder(self, path: str) -> bool:
        return files.has_folder(self._reader, path)

    def outline(self, path: str) -> Sequence[outline.Heading]:
        return outline.outline(self._reader, path)

    def name_at(self, path: str, line: int, column: int, as_shown: Sequence[str] | None = None) -> str | None:
        """A name that `query` takes, for the word at this place of an indexed file, if that line is as it was."""
        return files.name_at(self._reader, path, line, column, as_shown)

    def count_uses(self, name: str) -> int:
        return references.count_uses(self._reader, name)

    def quote(self, uses: Sequence[references.Use]) -> None:
        """Gives each its line of code."""
        references.quote(self._reader, uses, everything=True)

    def grid(self, op: str, name: str) -> grid.Grid:
        return grid.grid_of(self._reader, op, name)

    def requirements(self, op: str, name: str) -> Sequence[Check]:
        """`name` is the one that led to the op. Of the checks in Python, only those on its own way count."""
        return definitions.read_checks(self._reader, op, resolve(self._reader, name)[0].entry)

    def read(self, text: str) -> CursorLookup:
        """What the names in a script of the user's mean."""
        from tfindex.asking.check.reading import CursorLookup

        return CursorLookup(self._reader, text)

    def check_document(self, text: str, path: str | None, diff: bool = False) -> Findings:
        """An editor's text, in the place of the file at `path`. It is judged with what it imports, as `check` would."""
        from tfindex.asking.check.checking import Question, check

        question = Question(text=text, diff=diff)
        question.text_path = path or question.text_path
        return check(self._reader, question)

    def trace(self, command: Sequence[str], code: str | None, module: str | None, *, keep_stdout_clean: bool) -> Trace:
        from tfindex.asking.trace.running import trace

        return trace(self._reader, command, code, module, keep_stdout_clean)
