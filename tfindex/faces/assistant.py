"""`mcp`: the installed TensorFlow for an assistant, as tools that only read."""

import io
from collections.abc import Callable
from itertools import islice
from typing import Annotated, TypeVar

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

import tfindex
from tfindex.asking.query.commands.sql import Table
from tfindex.common.errors import TfindexError
from tfindex.faces.edits import show_checked_text
from tfindex.faces.render.chain import show_answer
from tfindex.faces.render.explanation import show_explanation
from tfindex.faces.render.history import show_history
from tfindex.faces.render.reading import show_doc, show_source
from tfindex.faces.render.references import show_callees, show_refs
from tfindex.faces.render.reports import show_schema
from tfindex.faces.render.screen import Screen
from tfindex.faces.render.searching import show_matches
from tfindex.faces.render.tables import write_table
from tfindex.index import DEFAULT_LIMIT, Index, open_index

MAX_BYTES = 24_000  # Well under 25,000 tokens, in any script.
MAX_ROWS, SQL_SECONDS = 200, 10
INSTRUCTIONS = (
    "Facts about the very TensorFlow and Keras that are installed here. Their API has changed a great deal, so look a "
    "name up before you use it, and run `check` on the code that you write. Answers say when they are only likely. "
    'Where an answer names a command, call the tool of that name: `tfindex doc tf.add` is doc(name="tf.add"), and a '
    "flag such as --all or --diff is its argument. For `callers`, call refs; for `list`, sql on api_names. The other "
    "commands need a shell."
)
Name = Annotated[str, Field(description="An op, a Python or C++ name, an old name, or a path:line.")]
Device = Annotated[str | None, Field(description="CPU, GPU or XLA.")]
Dtype = Annotated[str | None, Field(description="Such as float32.")]
Dated = Annotated[str, Field(description="A name of any age, an op, an argument as `Adam(lr=)`, or a release as 1.15.")]
Code = Annotated[str, Field(description="Python code, with its imports. It is not run.")]
WithDiff = Annotated[bool, Field(description="Give the edits that make it run here, as a diff. Nothing is written.")]
RanOn = Annotated[str | None, Field(description="The release that the code ran on, if known, such as 1.15.")]
Shown = TypeVar("Shown")


def _capped(text: str, narrowing: str) -> str:
    if len(data := text.encode(errors="replace")) <= MAX_BYTES:
        return text
    kept = data[:MAX_BYTES].decode(errors="ignore")
    left = text.count("\n") - kept.count("\n")
    return f"{kept.rpartition(chr(10))[0] or kept}\n[Cut here, with {left:,} lines to go. {narrowing}]"


def assistant_server(db: str | None) -> MCPServer:
    server = MCPServer("tfindex", instructions=INSTRUCTIONS, version=tfindex.__version__)
    reads = ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)
    tool = server.tool(annotations=reads, structured_output=False)

    def answer(ask: Callable[[Index], Shown], show: Callable[[Screen, Shown], object], narrowing: str) -> str:
        try:
            with open_index(db) as index:
                show(Screen(text := io.StringIO()), found := ask(index))
        except TfindexError as error:
            raise ToolError(_capped(str(error), "")) from None
        return _capped("\n".join([*getattr(found, "warnings", ()), text.getvalue()]), narrowing)

    @tool
    def query(name: Name, device: Device = None, dtype: Dtype = None, all: bool = False) -> str:
        """Whether a name exists, or what replaced it; its signature, op, kernels and gradient, each with its place.
        With a device or a dtype: whether it runs there."""
        return answer(
            lambda index: index.query(name, device=device, dtype=dtype, all=all),
            lambda screen, shown: show_answer(screen, shown, all),
            "Leave out `all`, or give a device.",
        )

    @tool
    def doc(name: Name) -> str:
        """A name's whole signature and docstring; for an op, its inputs, outputs and attrs."""
        return answer(lambda index: index.doc(name), show_doc, "The rest is in the file named above.")

    @tool
    def source(name: Name, device: Device = None, dtype: Dtype = None) -> str:
        """The code of a definition or, with a device, of the C++ kernel behind it."""
        narrowing = "Ask for one of its members, such as Class.method; query lists them."
        return answer(lambda index: index.source(name, device=device, dtype=dtype), show_source, narrowing)

    @tool
    def refs(name: Name, all: bool = False) -> str:
        """Where TensorFlow's own Python and C++ call, use, override or subclass a name."""
        return answer(
            lambda index: index.refs(name, all=all),
            lambda screen, shown: show_refs(screen, shown, all),
            "Leave out `all`, or filter the relation `refs` by path with sql.",
        )

    @tool
    def callees(name: Name, to: str | None = None, all: bool = False) -> str:
        """What a function of TensorFlow's calls, in Python or C++; with `to` (a name, or `kernel`), a chain to that."""
        return answer(
            lambda index: index.callees(name, to=to),
            lambda screen, shown: show_callees(screen, shown, all),
            "Leave out `all`, or ask for one method.",
        )

    @tool
    def search(words: str, limit: Annotated[int, Field(ge=1, le=100)] = DEFAULT_LIMIT) -> str:
        """Finds names by what they do, in everyday English, Chinese, or the words of NumPy and PyTorch."""
        return answer(lambda index: index.search(words, limit=limit), show_matches, "Lower the limit.")

    @tool
    def explain(text: str) -> str:
        """What an error, a traceback or a log line means, and the code that raised it."""
        return answer(lambda index: index.explain(text), show_explanation, "Give only the last error.")

    @tool
    def history(name: Dated) -> str:
        """Which releases of TensorFlow and Keras have a name or an argument, what changed in each, and its successor.
        For a release: its Pythons, CUDA and add-ons, and the lines that install it."""
        return answer(lambda index: index.history(name), show_history, "Ask for one argument, as in `Adam(lr=)`.")

    @tool
    def check(text: Code, diff: WithDiff = False, source: RanOn = None) -> str:
        """The names and arguments in some Python code that this TensorFlow does not take, what to write, and the
        releases that take the code as it is."""
        narrowing = "Mend these, then check again."
        return answer(lambda index: index.check(text=text, diff=diff, source=source), show_checked_text, narrowing)

    @tool
    def sql(query: Annotated[str, Field(description="One SQLite SELECT. Empty for the schema.")]) -> str:
        """Counts and lists over ops, kernels, symbols, references and public names."""
        if not query.strip():
            return answer(lambda index: index.schema(), lambda screen, shown: show_schema(screen, shown, "csv"), "")
        return answer(lambda index: index.sql(query, seconds=SQL_SECONDS), _show_rows, "Select fewer columns or rows.")

    return server


def _show_rows(screen: Screen, table: Table) -> None:
    write_table(screen, table.columns, islice(table.rows, MAX_ROWS), "markdown")
    if next(table.rows, None) is not None:
        screen.line(f"[These are the first {MAX_ROWS} rows. Narrow it with WHERE, or page with LIMIT and OFFSET.]")
