"""The library's face: one method for each command that reads.

`@command` gives it to the other faces too. Each method imports its own module, so that a query pays for no other
command's imports.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Self

import tfindex.arguments as arg
from tfindex.asking.query.commands import chain
from tfindex.asking.query.reader import Reader
from tfindex.command import Group, command
from tfindex.common.cache.places import StrPath, find_index, has_index
from tfindex.common.errors import TfindexError

if TYPE_CHECKING:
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


def open_index(path: StrPath | None = None) -> "Index":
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

    @command(Group.START, "chain.show_answer", shortens=True, narrowing="Leave out `all`, or give a device.")
    def query(
        self, name: arg.Name, *, device: arg.Device = None, dtype: arg.Dtype = None, all: arg.WholeChain = False
    ) -> "Answer":
        """Show a name's definition, op, kernels and gradient. For an old name, say what replaced it. With a
        device or a dtype, say whether it runs there."""
        return chain.query(self._reader, name, device, dtype, all)

    @command(Group.READ, "reading.show_doc", narrowing="The rest is in the file named above.")
    def doc(self, name: arg.Name) -> "Doc":
        """Show a signature and docstring, or an op's arguments and attrs."""
        from tfindex.asking.query.commands.reading import doc

        return doc(self._reader, name)

    @command(
        Group.READ,
        "reading.show_source",
        shortens=True,
        narrowing="Ask for one of its members, such as Class.method; query lists them.",
    )
    def source(self, name: arg.Name, *, device: arg.Device = None, dtype: arg.Dtype = None) -> "Source":
        """Show a definition's code. With a device, show the code of its C++ kernel."""
        from tfindex.asking.query.commands.reading import source

        return source(self._reader, name, device, dtype)

    @command(Group.READ, "references.show_callers", shortens=True)
    def callers(self, name: arg.Name) -> "Callers":
        """List who calls a function or runs an op."""
        from tfindex.asking.query.commands.references import callers

        return callers(self._reader, name)

    @command(Group.READ, "references.show_callees", shortens=True, narrowing="Leave out `all`, or ask for one method.")
    def callees(self, name: arg.Name, *, to: arg.To = None) -> "Callees":
        """List what a function calls, or the call path to another function or to its kernel."""
        from tfindex.asking.query.commands.references import callees

        return callees(self._reader, name, to)

    @command(
        Group.READ,
        "references.show_refs",
        shortens=True,
        narrowing="Leave out `all`, or filter the relation `refs` by path with sql.",
    )
    def refs(self, name: arg.Name, *, all: arg.All = False) -> "Refs":
        """List every use, override and subclass of a name."""
        from tfindex.asking.query.commands.references import refs

        return refs(self._reader, name, all)

    @command(Group.FIND, "searching.show_matches", narrowing="Lower the limit.")
    def search(self, words: arg.Words, *, limit: arg.Limit = DEFAULT_LIMIT) -> "Matches":
        """Find names by what they do. It takes everyday English, Chinese, and the names in NumPy and PyTorch."""
        from tfindex.asking.query.search.matches import search

        return search(self._reader, words, limit)

    @command(Group.FIND)
    def grep(self, text: str, *, ignore_case: bool = False, regex: bool = False, files_only: bool = False) -> "Lines":
        """Find exact text in the indexed files.

        With `files_only`, the answer has the first such line of each file.
        """
        from tfindex.asking.query.commands.grep import grep

        return grep(self._reader, text, ignore_case, regex, files_only)

    @command(Group.FIND, "searching.show_listing", is_table=True)
    def list(
        self,
        namespace: arg.Namespace = None,
        *,
        ops: arg.Ops = False,
        lite: arg.Lite = False,
        category: arg.Category = None,
        device: arg.Device = None,
        dtype: arg.Dtype = None,
        determinism: arg.Determinism = None,
    ) -> "Listing":
        """Show a reference table of a namespace, a class or the ops."""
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

    @command(Group.START, "history.show_history", narrowing="Ask for one argument, as in `Adam(lr=)`.")
    def history(self, name: arg.Dated) -> "History":
        """Say which releases have a name, or how to install a release. It needs no index."""
        from tfindex.asking.history.timeline import history

        return self._with_release_notes(history(name, self._public_name))

    def _with_release_notes(self, answer: "History") -> "History":
        from tfindex.asking.history.notes import release_notes

        answer.release_notes = release_notes(self._reader.meta["source"], answer)
        return answer

    def _public_name(self, name: str) -> str | None:
        answer = self.query(name)
        public = answer.definition and answer.definition.name.startswith("tf.") and answer.definition.name
        return public or (answer.op.name if answer.op else None)

    @command(Group.START, "explanation.show_explanation", shortens=True, narrowing="Give only the last error.")
    def explain(self, text: arg.ErrorText, installed: Mapping[str, str] | None = None) -> "Explanation":
        """Explain an error or a warning: your line, the cause and the fix.

        `installed` has the versions of the packages in the Python that raised it, if the caller knows them.
        """
        from tfindex.asking.query.explain.explanation import explain

        return explain(self._reader, text, installed)

    @command(Group.START, "checking.show_findings", shortens=True)
    def check(
        self,
        *paths: StrPath,
        text: str | None = None,
        diff: bool = False,
        fix: bool = False,
        source: str | None = None,
        ignore: Sequence[str] = (),
    ) -> "Findings":
        """Check if old code or a saved Keras model runs here, and show how to fix it. It runs none of your code.

        It takes scripts, notebooks, models, folders, or a `text` of code. `diff` adds the edits as `fixed`; `fix` makes
        them too. `source` is the release that the code ran on, as `"1.15"` or `"1.15,keras-2.2"`, and `ignore` has the
        names of rules.
        """
        from tfindex.asking.check.checking import Question, check

        question = Question(paths=paths, text=text, diff=diff, fix=fix, source=source, ignore=ignore)
        return check(self._reader, question)

    @command(Group.MODELS, "models.show_needs", is_table=True)
    def model(self, *files: StrPath, device: str | None = None) -> "Needs":
        """List a model's ops and kernels, and what cannot run."""
        from tfindex.asking.query.model.needs import needs

        return needs(self._reader, files, device)

    @command(Group.MODELS)
    def header(
        self, graphs: Sequence[StrPath], *, proto_fileformat: str = DEFAULT_FILE_FORMAT, default_ops: str = DEFAULT_OPS
    ) -> "Header":
        """Write an ops_to_register.h for a selective-registration build."""
        from tfindex.asking.query.model.header import header

        return header(self._reader, graphs, proto_fileformat, default_ops)

    @command(Group.FIND)
    def sql(self, query: str, *, other: StrPath | None = None, seconds: float | None = None) -> "Table":
        """Run read-only SQL on the index.

        `other` is a second index, whose relations are `other.ops` and so on.
        """
        from tfindex.asking.query.commands.sql import run

        return run(self._reader, query, find_index(other) if other else None, seconds)

    def schema(self) -> Sequence["ColumnInfo"]:
        """The public relations and their columns."""
        from tfindex.asking.query.commands.sql import schema

        return schema(self._reader)

    @command(Group.INDEXES, "reports.show_info")
    def info(self) -> "Info":
        """Say what is indexed, and what is not."""
        from tfindex.asking.query.commands.info import info

        return info(self._reader)

    @command(Group.INDEXES, "reports.show_diff", shortens=True)
    def diff(self, new: "Index") -> "Diff":
        """Compare two versions of TensorFlow. Names and ops need no index; one name's code needs two."""
        from tfindex.asking.query.commands.diff import diff

        return diff(self._reader, new._reader)

    def diff_code(self, new: "Index", name: str) -> "CodeDiff":
        """How the code of one name changed from this index to `new`."""
        from tfindex.asking.query.commands.code_diff import code_diff

        return code_diff(self._reader, new._reader, name)


def history_with_any_index(name: str, path: StrPath | None) -> "History":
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


def check_with_any_index(question: "Question", path: StrPath | None) -> "Findings":
    """With no index, the history still gives the releases that take the code."""
    from tfindex.asking.check.checking import check

    if not has_index(path):
        return check(None, question)
    with open_index(path) as index:
        return check(index._reader, question)
