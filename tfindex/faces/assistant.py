"""`mcp`: the installed TensorFlow for an assistant, as tools that only read."""

import io
from collections.abc import Callable
from inspect import Parameter, Signature
from itertools import islice
from typing import Annotated, Any, TypeVar

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

import tfindex
from tfindex.asking.query.commands.sql import Table
from tfindex.command import COMMANDS, Command, Described, arguments_of
from tfindex.common.errors import TfindexError
from tfindex.faces.asking import ask, parameters_with_all, show
from tfindex.faces.edits import show_checked_text
from tfindex.faces.render.reports import show_schema
from tfindex.faces.render.screen import Screen
from tfindex.faces.render.tables import write_table
from tfindex.index import Index, open_index

MAX_BYTES = 24_000  # Well under 25,000 tokens, in any script.
MAX_ROWS, SQL_SECONDS = 200, 10
INSTRUCTIONS = (
    "Facts about the very TensorFlow and Keras that are installed here. Their API has changed a great deal, so look a "
    "name up before you use it, and run `check` on the code that you write. Answers say when they are only likely. "
    'Where an answer names a command, call the tool of that name: `tfindex doc tf.add` is doc(name="tf.add"), and a '
    "flag such as --all or --diff is its argument. For `callers`, call refs; for `list`, sql on api_names. The other "
    "commands need a shell."
)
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


def _for_pydantic(described: Described) -> Parameter:
    least, most = described.argument.limits or (None, None)
    field = Field(description=described.argument.help, ge=least, le=most)
    return described.parameter.replace(annotation=Annotated[described.holds, field])


def assistant_server(db: str | None) -> MCPServer:
    server = MCPServer("tfindex", instructions=INSTRUCTIONS, version=tfindex.__version__)
    reads = ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)
    tool = server.tool(annotations=reads, structured_output=False)

    def answer(look_up: Callable[[Index], Shown], word: Callable[[Screen, Shown], object], narrowing: str) -> str:
        try:
            with open_index(db) as index:
                found, text = look_up(index), io.StringIO()
                word(Screen(text), found)
        except TfindexError as error:
            raise ToolError(_capped(str(error), "")) from None
        return _capped("\n".join([*getattr(found, "warnings", ()), text.getvalue()]), narrowing)

    def add_tool(command: Command, narrowing: str) -> None:
        def run(**given: Any) -> str:
            everything = given.get("all", False)
            return answer(
                lambda index: ask(command, index, given),
                lambda screen, shown: show(command, screen, shown, everything),
                narrowing,
            )

        parameters = [_for_pydantic(one) for one in arguments_of(parameters_with_all(command))]
        run.__name__, run.__doc__ = command.name, command.help
        setattr(run, "__signature__", Signature(parameters, return_annotation=str))  # noqa: B010
        tool(run)

    for command in COMMANDS.values():
        if command.narrowing:
            add_tool(command, command.narrowing)

    @tool
    def check(text: Code, diff: WithDiff = False, source: RanOn = None) -> str:
        """The names and arguments in some Python code that this TensorFlow does not take, what to write, and the
        releases that take the code as it is."""
        narrowing = "Fix these, then check again."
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
