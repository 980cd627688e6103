"""The commands and their flags, for Typer. docs/commands.md is made from these texts."""

import sys
from enum import StrEnum
from typing import Annotated

import typer
from typer import Argument, Option

import tfindex
from tfindex import dtypes
from tfindex.cli import commands
from tfindex.errors import TfindexError
from tfindex.query.index import DEFAULT_OPS
from tfindex.query.kernels import MAIN_DEVICES

app = typer.Typer(
    name="tfindex",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class Format(StrEnum):
    table = "table"
    csv = "csv"
    markdown = "markdown"
    json = "json"


def complete_name(ctx: typer.Context, incomplete: str) -> list[str]:
    from tfindex.cache import find_index
    from tfindex.query.listing import completions
    from tfindex.query.reader import Reader

    try:
        return completions(Reader(find_index(ctx.params.get("db"))), incomplete)
    except TfindexError:
        return []


Name = Annotated[
    str,
    Argument(help="An op, a public name, a wrapper, a C++ symbol, a module or a file.", autocompletion=complete_name),
]
Db = Annotated[str | None, Option("--db", metavar="INDEX", help="An index's path, or its TensorFlow version.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Device = Annotated[
    str | None, Option("--device", metavar="D", help="CPU, GPU or XLA.", autocompletion=lambda: list(MAIN_DEVICES))
]
Dtype = Annotated[
    str | None,
    Option(
        "--dtype",
        metavar="T",
        help="A dtype, such as float32, half or DT_INT32.",
        autocompletion=lambda: list(dtypes.KNOWN),
    ),
]
TableFormat = Annotated[Format, Option("--format", case_sensitive=False, help="How to print the table.")]
File = Annotated[str | None, Option("--file", "-f", metavar="F", help="Read it from a file.")]


def _format(chosen: Format, as_json: bool) -> str:
    return Format.json if as_json else chosen


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"tfindex {tfindex.__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A symbol index of TensorFlow. Start with `tfindex build`, then `tfindex query MatMul`."""


@app.command()
def build(
    python: Annotated[
        str | None, Option(metavar="EXE", help="Index the TensorFlow of another venv or conda environment.")
    ] = None,
    source: Annotated[str | None, Option(metavar="DIR|ARCHIVE|URL", help="TensorFlow's C++ sources.")] = None,
    download_source: Annotated[
        bool, Option("--download-source", help="Fetch the sources of the installed version.")
    ] = False,
    extra: Annotated[list[str] | None, Option(metavar="DIR", help="Also index your own code. May be repeated.")] = None,
    all_sources: Annotated[bool, Option("--all-sources", help="Also index MLIR, Lite and XLA.")] = False,
    jobs: Annotated[
        int | None, Option(min=1, max=61, metavar="N", help="Worker processes. Default: one for each core, up to 8.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Read every file again.")] = False,
    forget: Annotated[bool, Option("--forget", help="Drop the options that earlier builds were given.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Make or refresh the index. Later builds remember its options."""
    from tfindex.build.options import Options
    from tfindex.cli.building import build_index

    options = Options(python, source, download_source, tuple(extra or ()), all_sources)
    sys.exit(build_index(options, db, jobs, force, forget, as_json))


@app.command()
def query(
    name: Name,
    device: Device = None,
    dtype: Dtype = None,
    everything: Annotated[
        bool, Option("--all", help="Add other builds' kernels, every call path, and the op's checks.")
    ] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Show the whole chain: public name, op, kernels, gradient."""
    sys.exit(commands.query(name, device, dtype, everything, db, as_json))


@app.command()
def doc(name: Name, db: Db = None, as_json: Json = False) -> None:
    """Print a signature and docstring, or an op's arguments and attrs."""
    sys.exit(commands.doc(name, db, as_json))


@app.command()
def source(name: Name, device: Device = None, dtype: Dtype = None, db: Db = None, as_json: Json = False) -> None:
    """Print a definition's code; with --device, that of its kernel."""
    sys.exit(commands.source(name, device, dtype, db, as_json))


@app.command("open")
def open_in_editor(name: Name, device: Device = None, dtype: Dtype = None, db: Db = None) -> None:
    """Start $VISUAL or $EDITOR at a definition or kernel."""
    sys.exit(commands.open_in_editor(name, device, dtype, db))


@app.command()
def callers(
    name: Name,
    everything: Annotated[bool, Option("--all", help="List them all.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """List who calls a function or runs an op."""
    sys.exit(commands.callers(name, everything, db, as_json))


@app.command()
def search(
    words: Annotated[list[str], Argument(help="What it does, such as: matrix inverse")],
    limit: Annotated[int, Option(min=1, max=400, metavar="N", help="How many results to show.")] = 15,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Find names by their description."""
    sys.exit(commands.search(" ".join(words), limit, db, as_json))


@app.command()
def grep(
    text: Annotated[str, Argument(help="The text to find. Put -- before one that starts with a dash.")],
    ignore_case: Annotated[bool, Option("--ignore-case", "-i", help="Ignore letter case.")] = False,
    files_only: Annotated[bool, Option("--files-with-matches", "-l", help="Print only the files.")] = False,
    regex: Annotated[bool, Option("--regex", help="Take the text as a Python regular expression.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Find exact text in the indexed files."""
    sys.exit(commands.grep(text, ignore_case, files_only, regex, db, as_json))


@app.command("list")
def listing(
    namespace: Annotated[
        str | None, Argument(help="A module or class, such as tf.linalg.", autocompletion=complete_name)
    ] = None,
    ops: Annotated[bool, Option("--ops", help="List ops.")] = False,
    category: Annotated[
        str | None, Option(metavar="C", help="math, array, linalg, nn, io, data_flow, control_flow...")
    ] = None,
    device: Device = None,
    dtype: Dtype = None,
    table_format: TableFormat = Format.table,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Print a reference table of a namespace, a class or the ops."""
    filters = {"ops": ops, "category": category, "device": device, "dtype": dtype}
    sys.exit(commands.listing(namespace, _format(table_format, as_json), db, **filters))


@app.command()
def explain(
    text: Annotated[str | None, Argument(help="One line, a traceback or a log. Default: standard input.")] = None,
    file: File = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Find the code that raised an error."""
    sys.exit(commands.explain(text, file, db, as_json))


@app.command()
def model(
    files: Annotated[list[str], Argument(help="SavedModel folders, GraphDefs or MetaGraphs, binary or text.")],
    device: Device = None,
    table_format: TableFormat = Format.table,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """List a model's ops and kernels, and what cannot run."""
    sys.exit(commands.model(files, device, _format(table_format, as_json), db))


@app.command()
def header(
    graphs: Annotated[str, Option(metavar="A,B", help="Model files, separated by commas.")],
    proto_fileformat: Annotated[
        str, Option("--proto_fileformat", metavar="F", help="rawproto, textproto or ops_list.")
    ] = "rawproto",
    default_ops: Annotated[
        str, Option("--default_ops", metavar="OPS", help="Op:Kernel pairs to add, or all.")
    ] = DEFAULT_OPS,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Print an ops_to_register.h for a selective-registration build."""
    sys.exit(commands.header(graphs, proto_fileformat, default_ops, db, as_json))


@app.command()
def sql(
    query: Annotated[str | None, Argument(help="One SELECT statement. Default: standard input.")] = None,
    file: File = None,
    schema: Annotated[bool, Option("--schema", help="Explain the relations.")] = False,
    other: Annotated[
        str | None, Option(metavar="INDEX", help="A second index, to query as other.ops and so on.")
    ] = None,
    table_format: TableFormat = Format.table,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Run read-only SQL on the index."""
    chosen = _format(table_format, as_json)
    sys.exit(commands.schema(chosen, db) if schema else commands.sql(query, file, other, chosen, db))


@app.command()
def info(db: Db = None, as_json: Json = False) -> None:
    """Say what is indexed, and what is not."""
    sys.exit(commands.info(db, as_json))


@app.command()
def diff(
    old: Annotated[str, Argument(help="An index's path, or its TensorFlow version.")],
    new: Annotated[str, Argument(help="Likewise.")],
    section: Annotated[str | None, Option(metavar="S", help="List the changes of one row of the summary.")] = None,
    everything: Annotated[bool, Option("--all", help="List every change.")] = False,
    db: Annotated[str | None, Option("--db", hidden=True)] = None,  # Accepted, as by every command.
    as_json: Json = False,
) -> None:
    """Compare two versions of TensorFlow."""
    sys.exit(commands.diff(old, new, section, everything, as_json))


def run_app(arguments: list[str]) -> int:
    try:
        app(arguments, prog_name="tfindex", windows_expand_args=False)  # `*` in SQL is not a file pattern.
    except SystemExit as end:
        if isinstance(end.__context__, BrokenPipeError):  # Typer would give status 1, which means "not found".
            raise end.__context__ from None
        return int(end.code or 0)
    return 0
