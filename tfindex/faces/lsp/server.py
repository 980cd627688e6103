"""The language server. It says nothing about names that are not TensorFlow's, so it can run beside another."""

import asyncio
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.workspace import TextDocument

import tfindex
from tfindex.asking.check.answers import Finding
from tfindex.asking.query.commands.outline import OWNER
from tfindex.common.errors import TfindexError
from tfindex.faces.face_index import FaceIndex, open_for_face
from tfindex.faces.lsp.answers import definitions, hover_text, implementations
from tfindex.faces.lsp.documents import (
    DocumentSlice,
    adopt_documents,
    code_cells,
    is_python,
    lines_of,
    path_of,
    program_around,
)
from tfindex.faces.lsp.fixes import whole_fix
from tfindex.faces.lsp.places import LocationConverter, own_name, range_in

PAUSE = 0.3  # Seconds without typing, after which a text is checked.
MAX_SYMBOLS = 50
KINDS = {
    "class": types.SymbolKind.Class,
    "struct": types.SymbolKind.Struct,
    "enum": types.SymbolKind.Enum,
    "method": types.SymbolKind.Method,
    "property": types.SymbolKind.Property,
    "module": types.SymbolKind.Module,
    "file": types.SymbolKind.File,
    "op": types.SymbolKind.Operator,
}
NOTEBOOKS = types.NotebookDocumentSyncOptions(
    [types.NotebookDocumentFilterWithCells(cells=[types.NotebookCellLanguage("python")])]
)
# Not `source.fixAll`, which editors run at each save: a route is a choice.
QUICK_FIX, SOURCE = types.CodeActionKind.QuickFix, types.CodeActionKind.Source
Result = TypeVar("Result")
AtCursor = types.DefinitionParams | types.ImplementationParams | types.ReferenceParams | types.HoverParams


class Server(LanguageServer):
    def __init__(self, db: str | None) -> None:
        super().__init__("tfindex", tfindex.__version__, notebook_document_sync=NOTEBOOKS)
        self.db = db
        self.last_problem: str | None = None

    def start_io(self, stdin: BinaryIO | None = None, stdout: BinaryIO | None = None) -> None:
        """pygls closes its output at `exit`, so it gets a copy: the process still flushes its own as it ends."""
        super().start_io(stdin, stdout or os.fdopen(os.dup(sys.stdout.fileno()), "wb"))

    def with_index(self, ask: Callable[[FaceIndex], Result]) -> Result | None:
        """A missing or damaged index is told of once, and looked for again at each request."""
        try:
            with open_for_face(self.db) as index:
                result = ask(index)
        except TfindexError as error:
            if str(error) != self.last_problem:
                self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"tfindex: {error}"))
            self.last_problem = str(error)
            return None
        return result

    def document(self, uri: str) -> tuple[TextDocument, list[str]] | None:
        with suppress(OSError, UnicodeError):
            document = self.workspace.get_text_document(uri)
            return document, lines_of(document)
        return None

    def places(self) -> LocationConverter:
        return LocationConverter(self.workspace.position_codec)

    def name_at(self, index: FaceIndex, params: AtCursor) -> tuple[str | None, str | None]:
        """A name that `query` takes, and what is wrong with the one that is written."""
        opened, line = self.document(params.text_document.uri), params.position.line + 1
        if opened is None or line > len(opened[1]):
            return None, None
        document, lines = opened
        text, codec = lines[line - 1], self.workspace.position_codec
        within = types.Position(0, params.position.character)
        column = codec.position_from_client_units([text + " "], within).character + 1
        if column > 1 and not (text[column - 1 : column].isalnum() or text[column - 1 : column] in ("_", '"')):
            column -= 1  # The cursor stands just behind the name.
        if (path := index.indexed_path(document.path)) and (name := index.name_at(path, line, column, as_shown=lines)):
            return name, None
        if not is_python(document):
            return None, None
        program = program_around(self.workspace, document)
        return index.read(program.text).name_at(program.part_of(document).lines_before + line, column)

    def at_cursor(self, params: AtCursor, ask: Callable[[FaceIndex, str], Result]) -> Result | None:
        def if_named(index: FaceIndex) -> Result | None:
            name, _ = self.name_at(index, params)
            return ask(index, name) if name else None

        return self.with_index(if_named)

    def diagnostics(self, uri: str) -> dict[str, list[types.Diagnostic]]:
        """By document. For a cell, those of its whole notebook, since an edit of one changes what the others mean."""

        def findings(index: FaceIndex) -> list[Finding]:
            if index.is_tensorflows(document.path):
                return []
            path = path_of(document)
            return [one for one in index.check_document(program.text, path).findings if path in (None, one.path)]

        if (opened := self.document(uri)) is None or not is_python(opened[0]):
            return {uri: []}
        document = opened[0]
        program = program_around(self.workspace, document)
        found = self.with_index(findings) or []
        return {
            part.document.uri: [
                self._diagnostic(one, part) for one in found if 0 < one.line - part.lines_before <= len(part.lines)
            ]
            for part in program.parts
        }

    def _diagnostic(self, finding: Finding, part: DocumentSlice) -> types.Diagnostic:
        line, is_deprecated = finding.line - part.lines_before, finding.kind == "deprecated"
        return types.Diagnostic(
            range=range_in(self.workspace.position_codec, part.lines, line, finding.column, len(finding.written)),
            message=finding.message,
            severity=types.DiagnosticSeverity.Error if finding.fails else types.DiagnosticSeverity.Warning,
            code=finding.rule,
            source="tfindex",
            tags=[types.DiagnosticTag.Deprecated] if is_deprecated else None,
            data=finding.fix,
        )

    def whole_fixes(self, uri: str, kind: types.CodeActionKind) -> list[types.CodeAction]:
        def fix(index: FaceIndex) -> types.CodeAction | None:
            if index.is_tensorflows(document.path):
                return None
            program = program_around(self.workspace, document)
            return whole_fix(index, program, self.workspace.position_codec, kind, self.can_create_files())

        if (opened := self.document(uri)) is None or not is_python(opened[0]):
            return []
        document = opened[0]
        return [action] if (action := self.with_index(fix)) else []

    def can_create_files(self) -> bool:
        workspace = self.client_capabilities.workspace
        operations = workspace and workspace.workspace_edit and workspace.workspace_edit.resource_operations
        return types.ResourceOperationKind.Create in (operations or ())

    def publish(self, diagnostics: dict[str, list[types.Diagnostic]]) -> None:
        for uri, of_document in diagnostics.items():
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, of_document))

    def check_notebook(self, uri: str) -> None:
        notebook = self.workspace.get_notebook_document(notebook_uri=uri)
        if notebook and (cells := code_cells(self.workspace, notebook)):
            self.publish(self.diagnostics(cells[0].uri))


def _information(name: str, kind: str, location: types.Location) -> types.SymbolInformation:
    return types.SymbolInformation(name=name, kind=KINDS.get(kind, types.SymbolKind.Function), location=location)


def language_server(db: str | None) -> Server:
    server = Server(db)
    _follow_texts(server)
    _follow_notebooks(server)
    _answer_requests(server)
    _offer_fixes(server)
    return server


def _follow_texts(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def opened(params: Any) -> None:
        adopt_documents(server.workspace)
        server.publish(server.diagnostics(params.text_document.uri))

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    async def changed(params: types.DidChangeTextDocumentParams) -> None:
        await asyncio.sleep(PAUSE)
        if server.workspace.get_text_document(params.text_document.uri).version == params.text_document.version:
            opened(params)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        server.publish({params.text_document.uri: []})


def _follow_notebooks(server: Server) -> None:
    @server.feature(types.NOTEBOOK_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenNotebookDocumentParams) -> None:
        adopt_documents(server.workspace)
        server.check_notebook(params.notebook_document.uri)

    @server.feature(types.NOTEBOOK_DOCUMENT_DID_CHANGE)
    async def changed(params: types.DidChangeNotebookDocumentParams) -> None:
        adopt_documents(server.workspace)
        structure = params.change.cells.structure if params.change.cells else None
        if structure and structure.did_close:
            server.publish({cell.uri: [] for cell in structure.did_close})
        await asyncio.sleep(PAUSE)
        notebook = server.workspace.get_notebook_document(notebook_uri=params.notebook_document.uri)
        if notebook and notebook.version == params.notebook_document.version:
            server.check_notebook(notebook.uri)

    @server.feature(types.NOTEBOOK_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseNotebookDocumentParams) -> None:
        server.publish({cell.uri: [] for cell in params.cell_text_documents})


def _answer_requests(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    def definition(params: types.DefinitionParams) -> list[types.Location] | None:
        return server.at_cursor(params, lambda index, name: definitions(index.query(name), server.places()))

    @server.feature(types.TEXT_DOCUMENT_IMPLEMENTATION)
    def implementation(params: types.ImplementationParams) -> list[types.Location] | None:
        return server.at_cursor(params, lambda index, name: implementations(index.query(name), server.places()))

    @server.feature(types.TEXT_DOCUMENT_REFERENCES)
    def references(params: types.ReferenceParams) -> list[types.Location] | None:
        def uses(index: FaceIndex, name: str) -> list[types.Location]:
            refs, places = index.refs(name), server.places()
            length = len(own_name(refs.definition)) if refs.definition else 0
            found = [places.at(use.location, use.column, length) for use in refs.uses if use.certain]
            return places.of([refs.definition]) + found if params.context.include_declaration else found

        return server.at_cursor(params, uses)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.HoverParams) -> types.Hover | None:
        def text(index: FaceIndex) -> str | None:
            name, fault = server.name_at(index, params)
            return hover_text(index.query(name), fault) if name else fault

        shown = server.with_index(text)
        return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, shown)) if shown else None

    @server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
    def outline(params: types.DocumentSymbolParams) -> list[types.SymbolInformation] | None:
        def symbols(index: FaceIndex) -> list[types.SymbolInformation] | None:
            path = index.indexed_path(server.workspace.get_text_document(params.text_document.uri).path)
            if path is None:
                return None
            places = server.places()
            return [
                _information(heading.label, heading.kind, location)
                for heading in index.outline(path)
                if heading.kind != OWNER
                for location in places.of([heading.symbol]) or [places.at(heading.location)]
            ]

        return server.with_index(symbols)

    @server.feature(types.WORKSPACE_SYMBOL)
    def symbols(params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation] | None:
        found, places = server.with_index(lambda index: index.starting_with(params.query, MAX_SYMBOLS)), server.places()
        return [_information(one.name, one.kind, location) for one in found or [] for location in places.of([one])]


def _offer_fixes(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([QUICK_FIX, SOURCE]))
    def actions(params: types.CodeActionParams) -> list[types.CodeAction]:
        uri, asked, only = params.text_document.uri, params.range, params.context.only or [QUICK_FIX]
        if QUICK_FIX not in only:
            return server.whole_fixes(uri, SOURCE) if SOURCE in only else []
        diagnostics = server.diagnostics(uri).get(uri, [])
        here = [one for one in diagnostics if one.range.start <= asked.end and asked.start <= one.range.end]
        quick_fixes = [
            types.CodeAction(
                title=f"Write {one.data}",
                kind=QUICK_FIX,
                diagnostics=[one],
                edit=types.WorkspaceEdit(changes={uri: [types.TextEdit(one.range, one.data)]}),
            )
            for one in here
            if one.data
        ]
        will_fail = any(one.severity == types.DiagnosticSeverity.Error for one in here)
        return quick_fixes + (server.whole_fixes(uri, QUICK_FIX) if will_fail else [])
