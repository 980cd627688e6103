"""How each argument of commands.py is spelt and explained. docs/commands.md is made from these texts."""

from enum import StrEnum
from typing import Annotated

import typer
from typer import Argument, Option

from tfindex.asking.query.ops.kernels import MAIN_DEVICES
from tfindex.common import dtypes
from tfindex.common.errors import TfindexError
from tfindex.index import open_index


class FormatName(StrEnum):
    table = "table"
    csv = "csv"
    markdown = "markdown"
    json = "json"


def complete_name(ctx: typer.Context, incomplete: str) -> list[str]:
    try:
        with open_index(ctx.params.get("db")) as index:
            return list(index.complete(incomplete))
    except TfindexError:
        return []


Db = Annotated[str | None, Option("--db", metavar="INDEX", help="An index's path, or its TensorFlow version.")]
UnusedDb = Annotated[str | None, Option("--db", hidden=True)]  # Accepted, as by every command.
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Format = Annotated[str, Option("--format", case_sensitive=False, help="How to print the table.")]
File = Annotated[str | None, Option("--file", "-f", metavar="F", help="Read it from a file.")]
Name = Annotated[
    str,
    Argument(help="An op, a Python or C++ name, a file, or a path:line.", autocompletion=complete_name),
]
Device = Annotated[
    str | None, Option("--device", metavar="D", help="CPU, GPU or XLA.", autocompletion=lambda: list(MAIN_DEVICES))
]
Dtype = Annotated[
    str | None,
    Option(
        "--dtype", metavar="T", help="Such as float32, half or DT_INT32.", autocompletion=lambda: list(dtypes.KNOWN)
    ),
]
All = Annotated[bool, Option("--all", help="List them all.")]
WholeChain = Annotated[
    bool, Option("--all", help="Add other branches' ops, other builds' kernels, and the op's checks.")
]

Python = Annotated[
    str | None, Option(metavar="EXE", help="The TensorFlow to index: a python, a venv, or a conda environment's name.")
]
IndexedRelease = Annotated[
    str | None, Option(metavar="R", help="Index a release, such as 1.12, in an environment that is made for it.")
]
To = Annotated[str | None, Option(metavar="NAME", help="Show a chain of calls that leads there, or to `kernel`.")]
Source = Annotated[str | None, Option(metavar="DIR|ARCHIVE|URL", help="TensorFlow's C++ sources.")]
DownloadSource = Annotated[bool, Option("--download-source", help="Fetch the sources of the installed version.")]
Extra = Annotated[list[str] | None, Option(metavar="DIR", help="Also index your own code. May be repeated.")]
AllSources = Annotated[bool, Option("--all-sources", help="Also index all of MLIR, Lite and XLA.")]
Jobs = Annotated[
    int | None, Option(min=1, max=61, metavar="N", help="Worker processes. Default: one for each core, up to 8.")
]
Force = Annotated[bool, Option("--force", help="Unpack and read every file again.")]
Forget = Annotated[bool, Option("--forget", help="Drop the options that earlier builds were given.")]
Remove = Annotated[str | None, Option(metavar="NAME", help="Remove one entry, by its name or its path.")]

Words = Annotated[list[str], Argument(help="What it does, in English or Chinese, such as: matrix inverse")]
Limit = Annotated[int, Option(min=1, max=400, metavar="N", help="How many results to show.")]
Text = Annotated[str, Argument(help="The text to find. Put -- before one that looks like a flag.")]
IgnoreCase = Annotated[bool, Option("--ignore-case", "-i", help="Ignore letter case.")]
FilesOnly = Annotated[bool, Option("--files-with-matches", "-l", help="Print only the files.")]
Regex = Annotated[bool, Option("--regex", help="Take the text as a Python regular expression.")]
Namespace = Annotated[str | None, Argument(help="A module or class, such as tf.linalg.", autocompletion=complete_name)]
Ops = Annotated[bool, Option("--ops", help="List ops.")]
Lite = Annotated[bool, Option("--lite", help="List TensorFlow Lite's ops.")]
Category = Annotated[str | None, Option(metavar="C", help="math, array, linalg, nn, io, data_flow, control_flow...")]
Determinism = Annotated[
    str | None,
    Option(metavar="EFFECT", help="Only the ops that enable_op_determinism stops or changes: refuses, changes or any."),
]
Paste = Annotated[str | None, Argument(help="One line, a traceback or a log. Default: standard input.")]

Scripts = Annotated[list[str], Argument(help="Scripts, notebooks, folders of them, or .h5 and .keras models.")]
ShowDiff = Annotated[bool, Option("--diff", help="Show the edits that --fix would make.")]
Fix = Annotated[
    bool, Option("--fix", help="Make the edits if they keep the result. Each original is kept as NAME.orig.")
]
FromRelease = Annotated[
    list[str] | None,
    Option("--from", metavar="RELEASE", help="The release that the code ran on, as 1.15 or 1.15,keras-2.2."),
]
IgnoredRules = Annotated[
    list[str] | None, Option("--ignore", metavar="RULE", help="Say nothing of this rule, and make none of its edits.")
]
AllFindings = Annotated[bool, Option("--all", help="List every finding of the port, however many.")]
Models = Annotated[
    list[str], Argument(help="SavedModel folders, GraphDefs, MetaGraphs, or .tflite, .h5 or .keras files.")
]
Graphs = Annotated[str, Option(metavar="A,B", help="Model files, separated by commas.")]
ProtoFormat = Annotated[str, Option("--proto_fileformat", metavar="F", help="rawproto, textproto or ops_list.")]
DefaultOps = Annotated[str, Option("--default_ops", metavar="OPS", help="Op:Kernel pairs to add, or all.")]

Statement = Annotated[str | None, Argument(help="One SELECT statement. Default: standard input.")]
Schema = Annotated[bool, Option("--schema", help="Explain the relations.")]
Other = Annotated[str | None, Option(metavar="INDEX", help="A second index, to query as other.ops and so on.")]
Version = Annotated[str, Argument(help="A release, such as 1.15 or keras-2.3, or an index's path.")]
NameToCompare = Annotated[str | None, Argument(help="Show a diff of this name's code.")]
Dated = Annotated[
    str, Argument(help="A name, an op, an argument such as Adam(lr=), a release such as 1.15, or python3.13.")
]
Section = Annotated[str | None, Option(metavar="S", help="List the changes of one row of the summary.")]

Script = Annotated[
    list[str] | None,
    Argument(help="A script with its arguments (put -- first to pass on tfindex's flags too), or a Keras model."),
]
Code = Annotated[str | None, Option("-c", metavar="CODE", help="Run this code, with tf, keras and np imported.")]
Module = Annotated[str | None, Option("-m", metavar="MODULE", help="Run this module, as `python -m` does.")]
ScriptToRun = Annotated[list[str] | None, Argument(help="A script. All that follows it is its own arguments.")]
Release = Annotated[str | None, Option(metavar="R", help="The release to run on, as 1.15 or 1.15,keras-2.2.")]
Date = Annotated[str | None, Option(metavar="D", help="Take the packages of this day or month, as 2019-06.")]
With = Annotated[
    list[str] | None,
    Option("--with", metavar="PACKAGE", help='Install this too, as "scipy<1.3" or python=2.7. May be repeated.'),
]
OnlyThePlan = Annotated[bool, Option("--plan", help="Print the choice and its commands, and install nothing.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask before a download.")]
PlanAsJson = Annotated[bool, Option("--json", help="Print the plan as JSON, and install nothing.")]
AllPlaces = Annotated[bool, Option("--all", help="Add TensorFlow's code, its condition, and other candidates.")]
AllOps = Annotated[bool, Option("--all", help="List every op, with its kernel.")]
Port = Annotated[int | None, Option(min=0, max=65535, metavar="N", help="Default: 8726, or any if that is taken.")]
NoOpen = Annotated[bool, Option("--no-open", help="Do not start the browser.")]
Stdio = Annotated[bool, Option("--stdio", hidden=True)]  # Some editors pass it to every server.
