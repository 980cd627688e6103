"""The arguments of the commands. `--help`, docs/commands.md and the assistant's tools are made from these texts."""

from enum import StrEnum
from typing import Annotated

from tfindex.asking.query.ops.kernels import MAIN_DEVICES
from tfindex.command import Argument
from tfindex.common import dtypes


class FormatName(StrEnum):
    table = "table"
    csv = "csv"
    markdown = "markdown"
    json = "json"


Db = Annotated[str | None, Argument("An index's path, or its TensorFlow version.", flags=["--db"], metavar="INDEX")]
UnusedDb = Annotated[str | None, Argument("", flags=["--db"])]  # Accepted, as by every command.
Json = Annotated[bool, Argument("Print JSON.", flags=["--json"])]
Format = Annotated[FormatName, Argument("How to print the table.", flags=["--format"])]
File = Annotated[str | None, Argument("Read it from a file.", flags=["--file", "-f"], metavar="F")]
Name = Annotated[str, Argument("An op, a Python or C++ name, an old name, a file, or a path:line.", is_name=True)]
Device = Annotated[str | None, Argument("CPU, GPU or XLA.", flags=["--device"], metavar="D", suggestions=MAIN_DEVICES)]
Dtype = Annotated[
    str | None, Argument("Such as float32, half or DT_INT32.", flags=["--dtype"], metavar="T", suggestions=dtypes.KNOWN)
]
All = Annotated[bool, Argument("List them all.", flags=["--all"])]
WholeChain = Annotated[
    bool,
    Argument(
        "Also show the ops that other arguments lead to, kernels for other hardware, and the op's input checks.",
        flags=["--all"],
    ),
]

Python = Annotated[
    str | None,
    Argument(
        "The TensorFlow to index: a python, a venv, or a conda environment's name.", flags=["--python"], metavar="EXE"
    ),
]
IndexedRelease = Annotated[
    str | None,
    Argument("Index a release, such as 1.12, in an environment that is made for it.", flags=["--release"], metavar="R"),
]
To = Annotated[
    str | None, Argument("Show a chain of calls that leads there, or to `kernel`.", flags=["--to"], metavar="NAME")
]
Source = Annotated[str | None, Argument("TensorFlow's C++ sources.", flags=["--source"], metavar="DIR|ARCHIVE|URL")]
DownloadSource = Annotated[bool, Argument("Fetch the sources of the installed version.", flags=["--download-source"])]
Extra = Annotated[
    list[str] | None, Argument("Also index your own code. May be repeated.", flags=["--extra"], metavar="DIR")
]
AllSources = Annotated[bool, Argument("Also index all of MLIR, Lite and XLA.", flags=["--all-sources"])]
Jobs = Annotated[
    int | None,
    Argument("Worker processes. Default: one for each core, up to 8.", flags=["--jobs"], metavar="N", limits=(1, 61)),
]
Force = Annotated[bool, Argument("Unpack and read every file again.", flags=["--force"])]
Forget = Annotated[bool, Argument("Do not reuse the options of earlier builds.", flags=["--forget"])]
Remove = Annotated[
    str | None, Argument("Remove one entry, by its name or its path.", flags=["--remove"], metavar="NAME")
]

Words = Annotated[
    str, Argument("What it does, in English or Chinese, such as: matrix inverse", is_free_text=True, is_sentence=True)
]
Limit = Annotated[int, Argument("How many results to show.", flags=["--limit"], metavar="N", limits=(1, 400))]
Text = Annotated[str, Argument("The text to find. Put -- before one that looks like a flag.", is_free_text=True)]
IgnoreCase = Annotated[bool, Argument("Ignore letter case.", flags=["--ignore-case", "-i"])]
FilesOnly = Annotated[bool, Argument("Print only the files.", flags=["--files-with-matches", "-l"])]
Regex = Annotated[bool, Argument("Read the text as a Python regular expression.", flags=["--regex"])]
Namespace = Annotated[str | None, Argument("A module or class, such as tf.linalg.", is_name=True)]
Ops = Annotated[bool, Argument("List ops.", flags=["--ops"])]
Lite = Annotated[bool, Argument("List TensorFlow Lite's ops.", flags=["--lite"])]
Category = Annotated[
    str | None, Argument("math, array, linalg, nn, io, data_flow, control_flow...", flags=["--category"], metavar="C")
]
Determinism = Annotated[
    str | None,
    Argument(
        "Only the ops that enable_op_determinism stops or changes: refuses, changes or any.",
        flags=["--determinism"],
        metavar="EFFECT",
    ),
]
ErrorText = Annotated[str, Argument("One line, a traceback or a log.")]
Paste = Annotated[str | None, Argument("One line, a traceback or a log. Default: standard input.", is_free_text=True)]

Scripts = Annotated[list[str], Argument("Scripts, notebooks, folders of them, or .h5 and .keras models.")]
ShowDiff = Annotated[bool, Argument("Show the edits that --fix would make.", flags=["--diff"])]
Fix = Annotated[
    bool,
    Argument(
        "Edit the files, unless the edits are known to change the results. Each original is saved as NAME.orig.",
        flags=["--fix"],
    ),
]
FromRelease = Annotated[
    list[str] | None,
    Argument(
        "The release that the code was written for, such as 1.15 or 1.15,keras-2.2.",
        flags=["--from"],
        metavar="RELEASE",
    ),
]
IgnoredRules = Annotated[
    list[str] | None,
    Argument(
        "Do not report or fix this rule. `--ignore unfinished` edits even if some lines will still fail.",
        flags=["--ignore"],
        metavar="RULE",
    ),
]
AllFindings = Annotated[bool, Argument("List all problems, with no limit.", flags=["--all"])]
Models = Annotated[list[str], Argument("SavedModel folders, GraphDefs, MetaGraphs, or .tflite, .h5 or .keras files.")]
Graphs = Annotated[str, Argument("Model files, separated by commas.", flags=["--graphs"], metavar="A,B")]
ProtoFormat = Annotated[str, Argument("rawproto, textproto or ops_list.", flags=["--proto_fileformat"], metavar="F")]
DefaultOps = Annotated[str, Argument("Op:Kernel pairs to add, or all.", flags=["--default_ops"], metavar="OPS")]

Statement = Annotated[str | None, Argument("One SELECT statement. Default: standard input.", is_free_text=True)]
Schema = Annotated[bool, Argument("Describe the tables and columns.", flags=["--schema"])]
Other = Annotated[
    str | None, Argument("A second index, to query as other.ops and so on.", flags=["--other"], metavar="INDEX")
]
Version = Annotated[str, Argument("A release, such as 1.15 or keras-2.3, or an index's path.")]
NameToCompare = Annotated[str | None, Argument("Show a diff of this name's code.")]
Dated = Annotated[
    str, Argument("A name, an op, an argument such as Adam(lr=), a release such as 1.15, or python3.13.", is_name=True)
]
Section = Annotated[
    str | None, Argument("List the changes of one row of the summary.", flags=["--section"], metavar="S")
]

Script = Annotated[
    list[str] | None,
    Argument("A script with its arguments (put -- first to pass on tfindex's flags too), or a Keras model."),
]
Code = Annotated[str | None, Argument("Run this code, with tf, keras and np imported.", flags=["-c"], metavar="CODE")]
Module = Annotated[str | None, Argument("Run this module, as `python -m` does.", flags=["-m"], metavar="MODULE")]
ScriptToRun = Annotated[list[str] | None, Argument("A script. All that follows it is its own arguments.")]
Release = Annotated[
    str | None, Argument("The release to run on, as 1.15 or 1.15,keras-2.2.", flags=["--release"], metavar="R")
]
Date = Annotated[
    str | None,
    Argument("Use the package versions of this day or month, such as 2019-06.", flags=["--date"], metavar="D"),
]
With = Annotated[
    list[str] | None,
    Argument('Install this too, as "scipy<1.3" or python=2.7. May be repeated.', flags=["--with"], metavar="PACKAGE"),
]
OnlyThePlan = Annotated[bool, Argument("Print the choice and its commands, and install nothing.", flags=["--plan"])]
Yes = Annotated[bool, Argument("Do not ask before a download.", flags=["--yes", "-y"])]
PlanAsJson = Annotated[bool, Argument("Print the plan as JSON, and install nothing.", flags=["--json"])]
AllPlaces = Annotated[bool, Argument("Add TensorFlow's code, its condition, and other candidates.", flags=["--all"])]
AllOps = Annotated[bool, Argument("List every op, with its kernel.", flags=["--all"])]
Port = Annotated[
    int | None, Argument("Default: 8726, or any if that is taken.", flags=["--port"], metavar="N", limits=(0, 65535))
]
NoOpen = Annotated[bool, Argument("Do not start the browser.", flags=["--no-open"])]
Stdio = Annotated[bool, Argument("", flags=["--stdio"])]  # Some editors pass it to every server.
