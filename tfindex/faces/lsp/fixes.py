"""The edits of `check` for a whole script or notebook, as one action."""

from difflib import SequenceMatcher
from pathlib import Path
from urllib.parse import urljoin

from lsprotocol import types
from pygls.workspace import PositionCodec

from tfindex.asking.check.answers import Edited, Fixed
from tfindex.common.line_ends import line_end_of
from tfindex.faces.edits import text_of_new
from tfindex.faces.face_index import FaceIndex
from tfindex.faces.lsp.documents import DocumentSlice, JoinedDocument, path_of
from tfindex.faces.render.screen import counted

BETWEEN_CELLS = "\n# tfindex: the next cell\n"  # It survives the edits, and so tells which cell each one is in.
ROUTES = {"port": "Use the current names and arguments", "compat": "Keep the old API working"}
Edits = dict[str, list[types.TextEdit]]  # By document.


def whole_fix(
    index: FaceIndex, program: JoinedDocument, codec: PositionCodec, kind: types.CodeActionKind, can_create: bool
) -> types.CodeAction | None:
    """None unless all of the edits can be made. Some of a route's edits alone would break what ran."""
    lines = program.text.split("\n")
    before = [lines[part.lines_before :][: len(part.lines)] for part in program.parts]
    document = program.parts[0].document
    fixed = index.check_document(BETWEEN_CELLS.join(map("\n".join, before)), path_of(document), diff=True).fixed
    text = next((file.text for file in fixed.files if not file.is_new), None) if fixed else None
    if fixed is None or text is None or len(after := text.split(BETWEEN_CELLS)) != len(before):
        return None
    edits: Edits = {}
    for part, old, new in zip(program.parts, before, after, strict=True):
        if (of_part := _edits(part, old, new.split("\n"), codec)) is None:
            return None
        edits |= {part.document.uri: of_part} if of_part else {}
    uri, new_files = document.uri, [file for file in fixed.files if file.is_new]
    if new_files and not (can_create and uri.startswith("file:")):
        return None
    return types.CodeAction(
        title=_title(fixed, "notebook" if program.parts[1:] else "file", new_files),
        kind=kind,
        edit=_with_new_files(edits, new_files, uri) if new_files else types.WorkspaceEdit(changes=edits),
    )


def _title(fixed: Fixed, whole: str, new_files: list[Edited]) -> str:
    remarks = [f"adds {Path(file.path).name}" for file in new_files]
    if fixed.requirements:
        remarks.append(f"needs {', '.join(fixed.requirements)}")
    if fixed.remaining:
        remarks.append(f"leaves {counted(len(fixed.remaining), 'use')} to do by hand")
    title = f"{ROUTES[fixed.route or 'port']} in the whole {whole}"
    return f"{title} ({'; '.join(remarks)})" if remarks else title


def _edits(part: DocumentSlice, old: list[str], new: list[str], codec: PositionCodec) -> list[types.TextEdit] | None:
    """Only the lines that change, so that marks and folds stay. None if one of them was read without its magic."""
    ending = line_end_of(part.document.source)
    end_of_text = types.Position(len(old) - 1, codec.client_num_units(part.lines[-1]))
    edits = []
    for change, start, stop, new_start, new_stop in SequenceMatcher(None, old, new).get_opcodes():
        if change == "equal":
            continue
        if old[start:stop] != part.lines[start:stop] or not any(old):
            return None
        written = new[new_start:new_stop]
        if stop < len(old):
            span = types.Range(types.Position(start, 0), types.Position(stop, 0))
            edits.append(types.TextEdit(span, "".join(line + ending for line in written)))
        elif start < stop:  # The last line has no ending.
            edits.append(types.TextEdit(types.Range(types.Position(start, 0), end_of_text), ending.join(written)))
        else:
            edits.append(types.TextEdit(types.Range(end_of_text, end_of_text), ending.join(["", *written])))
    return edits


def _with_new_files(edits: Edits, new_files: list[Edited], beside: str) -> types.WorkspaceEdit:
    start = types.Range(types.Position(0, 0), types.Position(0, 0))
    texts = {urljoin(beside, Path(file.path).name): text_of_new(file) for file in new_files}
    edits = edits | {uri: [types.TextEdit(start, text)] for uri, text in texts.items()}
    written = [
        types.TextDocumentEdit(types.OptionalVersionedTextDocumentIdentifier(uri=uri, version=None), of_document)
        for uri, of_document in edits.items()
    ]
    return types.WorkspaceEdit(document_changes=[*map(types.CreateFile, texts), *written])
