"""The tutorials' MNIST reader left the package. `--fix` puts a file that does the same beside the script."""

import os
import re
from collections.abc import Iterator
from functools import partial

from tfindex.asking.check.code.program import UserProgram
from tfindex.asking.check.code.project import MNIST_READER
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.edits.editing import Editor, UneditableError
from tfindex.asking.check.faults import Fault, fault_of

READER = re.compile(
    r"tf\.(examples\.tutorials\.mnist\.input_data|contrib\.learn\.(python\.learn\.)?datasets\.mnist)(\.read_data_sets)?"
)


def is_about(use: ApiUse) -> bool:
    return bool(READER.fullmatch(use.name)) and (use.is_import or bool(READER.fullmatch(use.root)))


def faults_in(program: UserProgram) -> Iterator[Fault]:
    for use in program.uses:
        if use.is_import and is_about(use):
            yield fault_of(
                use, "missing", "The MNIST reader of the tutorials was removed.", partial(_fall_back, use=use)
            )


def _fall_back(editor: Editor, use: ApiUse) -> None:
    statement = next((one for one in reversed(editor.module.layout.imports) if one.line <= use.line), None)
    indent = editor.line_before(statement.span.start) if statement else ";"
    if statement is None or indent.strip() or statement.items[1:] or not (statement.module or statement.items[0].alias):
        raise UneditableError
    alias = statement.items[0].alias or use.name.rpartition(".")[2]
    fallback = f"import {MNIST_READER} as {alias}"
    if use.name.endswith("read_data_sets"):
        renaming = "" if alias == "read_data_sets" else f" as {alias}"
        fallback = f"from {MNIST_READER} import read_data_sets{renaming}"
    editor.wrap(statement.span, f"try:\n{indent}    ", f"\n{indent}except ImportError:\n{indent}    {fallback}")
    with open(os.path.join(os.path.dirname(__file__), MNIST_READER + ".txt"), encoding="utf-8") as file:
        editor.new_files[os.path.join(os.path.dirname(editor.module.path), MNIST_READER + ".py")] = file.read()
