"""Sets the variable by which `tf.keras` is Keras 2, before anything can import TensorFlow."""

import sys

from tfindex.asking.check.code.program import LEGACY_KERAS
from tfindex.asking.check.edits.editing import Edit, Editor
from tfindex.making.extract.python.layout import MODULE_BLOCK, ImportItem, ImportLayout

OS = ImportItem("os", None)


def set_legacy_keras(editor: Editor) -> None:
    layout = editor.module.layout
    first = next((statement for statement in layout.imports if not _is_standard(statement)), None)
    if first is None:
        return
    start = layout.outermost_at(first.span.start)
    of_os = [one for one in layout.imports if one.block == MODULE_BLOCK and OS in one.items and not one.module]
    quote = editor.quote_at(start)
    statements = [f"os.environ[{quote}{LEGACY_KERAS}{quote}] = {quote}1{quote}"]
    if not (of_os and of_os[0].span.end <= start):
        statements.insert(0, "import os")
        if of_os:
            editor.dropped_imports[of_os[0].span] = OS
    if not editor.line_before(start):
        statements[-1] += "  # Keras 2. This must come before TensorFlow is imported."
    text = "".join(statement + editor.break_at(start) for statement in statements)
    editor.edits.insert(0, Edit(start, start, text))


def _is_standard(statement: ImportLayout) -> bool:
    return all(item.name.partition(".")[0] in sys.stdlib_module_names for item in statement.items)
