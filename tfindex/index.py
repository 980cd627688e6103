"""The library's face: one method for each command that reads.

Each method imports its own module, so that a query pays for no other command's imports.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from tfindex.asking.query.commands import chain
from tfindex.asking.query.reader import Reader
from tfindex.common.cache.places import StrPath, find_index, has_index
from tfindex.common.errors import TfindexError

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from tfindex.asking.check.answers import Findings
    from tfindex.asking.check.checking import Question
    from tfindex.asking.history.answers import History
    from tfindex.asking.query.answers import Answer
    from tfindex.asking.query.commands.code_diff import CodeDiff
    from tfindex.asking.query.commands.diff import Diff
    from tfindex.asking.query.commands.grep import Lines
    from tfindex.asking.query.commands.info import Info
    from tfindex.asking.query.commands.listing import Listing
    from tfindex.asking.query.commands.reading import Doc, Source
    from tfindex.asking.query.commands.references import Callees, Callers, Refs
    from tfindex.asking.query.commands.sql import ColumnInfo, Table
    from tfindex.asking.query.explain.answers import Explanation
    from tfindex.asking.query.model.answers import Needs
    from tfindex.asking.query.model.header import Header
    from tfindex.asking.query.search.matches import Matches

DEFAULT_LIMIT = 15
DEFAULT_FILE_FORMAT = "rawproto"
DEFAULT_OPS = "NoOp:NoOp,_Recv:RecvOp,_Send:SendOp"


def open_index(path: StrPath | None = None) -> Index:
    """Opens an index by its path or its TensorFlow version. With neither, the one that commands use."""
    return Index(find_index(path))


class Index:
    """An open index. Bad input raises TfindexError; an unknown name gives an answer whose `found` is false."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._reader = Reader(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._reader.connection.close()

    def query(self, name: str, *, device: str | None = None, dtype: str | None = None, all: bool = False) -> Answer:
        """The whole chain, from any name on it."""
        return chain.query(self._reader, name, device, dtype, all)

    def doc(self, name: str) -> Doc:
        """The signature and docstring; for an op, its arguments and attrs."""
        from tfindex.asking.query.commands.reading import doc

        return doc(self._reader, name)

    def source(self, name: str, *, device: str | None = None, dtype: str | None = None) -> Source:
        """The code of a definition or, with a device, of the kernel behind it."""
        from tfindex.asking.query.commands.reading import source

        return source(self._reader, name, device, dtype)

    def callers(self, name: str) -> Callers:
        """Who calls this function or runs this op."""
        from tfindex.asking.query.commands.references import callers

        return callers(self._reader, name)

    def callees(self, name: str, *, to: str | None = None) -> Callees:
        """What this function calls; with `to`, a chain of calls that leads there, or to its `"kernel"`."""
        from tfindex.asking.query.commands.references import callees

        return callees(self._reader, name, to)

    def refs(self, name: str, *, all: bool = False) -> Refs:
        """Every use, override and subclass."""
        from tfindex.asking.query.commands.references import refs

        return refs(self._reader, name, all)

    def search(self, words: str, *, limit: int = DEFAULT_LIMIT) -> Matches:
        """Names and docstrings that hold the words, best first."""
        from tfindex.asking.query.search.matches import search

        return search(self._reader, words, limit)

    def grep(self, text: str, *, ignore_case: bool = False, regex: bool = False, files_only: bool = False) -> Lines:
        """The lines of the indexed files that hold the text; with `files_only`, the first of each file."""
        from tfindex.asking.query.commands.grep import grep

        return grep(self._reader, text, ignore_case, regex, files_only)

    def list(
        self,
        namespace: str | None = None,
        *,
        ops: bool = False,
        category: str | None = None,
        device: str | None = None,
        dtype: str | None = None,
        lite: bool = False,
        determinism: str | None = None,
    ) -> Listing:
        """The members of a namespace or class, the ops, or TensorFlow Lite's ops.

        `determinism` is `refuses`, `changes` or `any`: what `enable_op_determinism` must do to an op.
        """
        from tfindex.asking.query.commands.listing import determinism_listing, listing, lite_listing

        if lite or (category or "").lower() in ("lite", "tflite"):
            if namespace or device or dtype or determinism:
                raise TfindexError(
                    "Lite's ops have no namespace, device, dtype or determinism to choose by. Leave those out."
                )
            return lite_listing(self._reader)
        answer = listing(self._reader, namespace, ops or determinism is not None, category, device, dtype)
        return answer if determinism is None else determinism_listing(self._reader, answer, determinism, device)

    def complete(self, prefix: str) -> Sequence[str]:
        """The ops and public names that start like this, each up to its next dot."""
        from tfindex.asking.query.names.completion import completions

        return completions(self._reader, prefix)

    def history(self, name: str) -> History:
        """The releases that have a name, an op or an argument, and what changed in each; or what a release needs."""
        from tfindex.asking.history.timeline import history

        return self._with_release_notes(history(name, self._public_name))

    def _with_release_notes(self, answer: History) -> History:
        from tfindex.asking.history.notes import release_notes

        answer.release_notes = release_notes(self._reader.meta["source"], answer)
        return answer

    def _public_name(self, name: str) -> str | None:
        answer = self.query(name)
        public = answer.definition and answer.definition.name.startswith("tf.") and answer.definition.name
        return public or (answer.op.name if answer.op else None)

    def explain(self, text: str, installed: Mapping[str, str] | None = None) -> Explanation:
        """The cause of a pasted error, and the code that raised it.

        `installed` has the versions of the packages in the Python that raised it, if the caller knows them.
        """
        from tfindex.asking.query.explain.explanation import explain

        return explain(self._reader, text, installed)

    def check(
        self,
        *paths: StrPath,
        text: str | None = None,
        diff: bool = False,
        fix: bool = False,
        source: str | None = None,
        ignore: Sequence[str] = (),
    ) -> Findings:
        """What this TensorFlow no longer takes in scripts, notebooks, Keras models, folders or a text of code, and the
        ways to run it. `diff` adds the edits as `fixed`; `fix` makes them too. `source` is the release that the code
        ran on, as `"1.15"` or `"1.15,keras-2.2"`, and `ignore` has the names of rules."""
        from tfindex.asking.check.checking import Question, check

        question = Question(paths=paths, text=text, diff=diff, fix=fix, source=source, ignore=ignore)
        return check(self._reader, question)

    def model(self, *files: StrPath, device: str | None = None) -> Needs:
        """The ops and kernels that these models need."""
        from tfindex.asking.query.model.needs import needs

        return needs(self._reader, files, device)

    def header(
        self, graphs: Sequence[StrPath], *, proto_fileformat: str = DEFAULT_FILE_FORMAT, default_ops: str = DEFAULT_OPS
    ) -> Header:
        """An `ops_to_register.h` for a selective-registration build."""
        from tfindex.asking.query.model.header import header

        return header(self._reader, graphs, proto_fileformat, default_ops)

    def sql(self, query: str, *, other: StrPath | None = None, seconds: float | None = None) -> Table:
        """Runs one read-only statement. `other` is a second index, whose relations are `other.ops` and so on."""
        from tfindex.asking.query.commands.sql import run

        return run(self._reader, query, find_index(other) if other else None, seconds)

    def schema(self) -> Sequence[ColumnInfo]:
        """The public relations and their columns."""
        from tfindex.asking.query.commands.sql import schema

        return schema(self._reader)

    def info(self) -> Info:
        """What is indexed."""
        from tfindex.asking.query.commands.info import info

        return info(self._reader)

    def diff(self, new: Index) -> Diff:
        """What changed from this index to `new`."""
        from tfindex.asking.query.commands.diff import diff

        return diff(self._reader, new._reader)

    def diff_code(self, new: Index, name: str) -> CodeDiff:
        """How the code of one name changed from this index to `new`."""
        from tfindex.asking.query.commands.code_diff import code_diff

        return code_diff(self._reader, new._reader, name)


def history_with_any_index(name: str, path: StrPath | None) -> History:
    """The history needs no index. One adds the release notes, and the spellings that the history does not know."""
    from tfindex.asking.history.timeline import history

    answer = history(name, lambda typed: None)
    if not has_index(path) or answer.release or answer.python:
        return answer
    try:
        with open_index(path) as index:
            return index._with_release_notes(answer) if answer.timelines else index.history(name)
    except TfindexError:
        if answer.timelines:
            return answer
        raise


def check_with_any_index(question: Question, path: StrPath | None) -> Findings:
    """With no index, the history still gives the releases that take the code."""
    from tfindex.asking.check.checking import check

    if not has_index(path):
        return check(None, question)
    with open_index(path) as index:
        return check(index._reader, question)
