"""The texts that the editor has open, and the notebooks that some of them are cells of."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urldefrag

from lsprotocol import types
from pygls.workspace import TextDocument, Workspace

from tfindex.asking.check.code.scripts import without_magics
from tfindex.common.line_ends import unix_lines
from tfindex.common.suffixes import PYTHON_SUFFIXES

# A client that does not tell of notebooks opens each cell as a text: the notebook's address, with a fragment.
CELL_SCHEME = "vscode-notebook-cell:"


class Document(TextDocument):
    @property
    def lines(self) -> Sequence[str]:
        """As the protocol counts them. pygls also ends one at a form feed or U+2028, and so misplaces each edit."""
        return io.StringIO(self.source, newline="").readlines()


@dataclass
class DocumentSlice:
    document: TextDocument
    lines: list[str]
    lines_before: int  # In the program.


@dataclass
class JoinedDocument:
    """A script, or the Python cells of a notebook one after another."""

    text: str
    parts: list[DocumentSlice]

    def part_of(self, document: TextDocument) -> DocumentSlice:
        return next(part for part in self.parts if part.document.uri == document.uri)


def adopt_documents(workspace: Workspace) -> None:
    """Makes a `Document` of each text that pygls has just opened."""
    for key, opened in workspace.text_documents.items():
        if not isinstance(opened, Document):
            workspace.text_documents[key] = Document(
                uri=opened.uri,
                source=opened.source,
                version=opened.version,
                language_id=opened.language_id,
                position_codec=opened.position_codec,
            )


def is_python(document: TextDocument) -> bool:
    return document.language_id == "python" or document.path.lower().endswith(PYTHON_SUFFIXES)


def path_of(document: TextDocument) -> str | None:
    """Of its file, or of its notebook. None if it has not been saved yet."""
    return document.path if document.uri.startswith(("file:", CELL_SCHEME)) else None


def lines_of(document: TextDocument) -> list[str]:
    return unix_lines(document.source).split("\n")


def code_cells(workspace: Workspace, notebook: types.NotebookDocument) -> list[TextDocument]:
    uris = [cell.document for cell in notebook.cells if cell.kind == types.NotebookCellKind.Code]
    return [cell for cell in map(workspace.get_text_document, uris) if is_python(cell)]


def program_around(workspace: Workspace, document: TextDocument) -> JoinedDocument:
    cells = _cells_beside(workspace, document)
    if document not in cells:
        lines = lines_of(document)
        return JoinedDocument("\n".join(lines), [DocumentSlice(document, lines, lines_before=0)])
    code, parts = list[str](), []
    for cell in cells:
        lines = lines_of(cell)
        parts.append(DocumentSlice(cell, lines, lines_before=len(code)))
        python = without_magics("\n".join(lines)).split("\n")
        code += python + [""] * (len(lines) - len(python))  # Nothing is left of a cell in another language.
    return JoinedDocument("\n".join(code), parts)


def _cells_beside(workspace: Workspace, document: TextDocument) -> list[TextDocument]:
    if notebook := workspace.get_notebook_document(cell_uri=document.uri):
        return code_cells(workspace, notebook)
    if not document.uri.startswith(CELL_SCHEME):
        return []
    address = urldefrag(document.uri).url
    return [one for one in workspace.text_documents.values() if urldefrag(one.uri).url == address and is_python(one)]
