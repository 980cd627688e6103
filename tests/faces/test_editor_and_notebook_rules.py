"""The positions and edits of the language server, the assistant's limits, and how a notebook's magic is read."""

import sys
from types import ModuleType, SimpleNamespace

import pytest
from lsprotocol import types
from made_up_answers import finding, kernel, made, shown, symbol
from pygls.workspace import PositionCodec, Workspace

from tfindex.asking.check.answers import Edited, Fixed
from tfindex.asking.query.answers import Answer, Op, Since
from tfindex.common.errors import TfindexError
from tfindex.faces import assistant, notebook, notebook_variables
from tfindex.faces.lsp import answers, documents, fixes, places
from tfindex.faces.lsp.server import Server

UTF_16 = PositionCodec()


def span(found):
    return found.start.line, found.start.character, found.end.line, found.end.character


def test_a_range_counts_the_editors_units_from_0():
    assert span(places.range_in(UTF_16, ["", "😀 abc d"], 2, 3, 3)) == (1, 3, 1, 6)
    assert span(places.range_in(UTF_16, ["abc"], 0, 2, 1)) == (0, 0, 0, 0)


@pytest.mark.parametrize(
    ("source", "new", "wanted"),
    [
        ("a\r\nb\r\nc", "a x y c", [((1, 0, 2, 0), "x\r\ny\r\n")]),
        ("a\nb", "x a b", [((0, 0, 0, 0), "x\n")]),
        ("a\r\n😀", "a x y", [((1, 0, 1, 2), "x\r\ny")]),
        ("a\r\nbb", "a bb x", [((1, 2, 1, 2), "\r\nx")]),
    ],
)
def test_an_edit_covers_only_its_lines_and_keeps_their_ends(source, new, wanted):
    document = documents.Document("untitled:a", source)
    part = documents.DocumentSlice(document, documents.lines_of(document), 0)
    assert [(span(one.range), one.new_text) for one in fixes._edits(part, part.lines, new.split(), UTF_16)] == wanted
    assert fixes._edits(part, ["masked", *part.lines[1:]], ["other", *part.lines[1:]], UTF_16) is None


def test_a_whole_fix_is_offered_only_if_its_new_files_can_be_made():
    files = [Edited("a.py", "", text="b"), Edited("new.py", "-\n+\n@\n+n\n", is_new=True)]
    fixed = Fixed("compat", False, files, [finding()], ["k"])
    index = SimpleNamespace(check_document=lambda *_, **__: SimpleNamespace(fixed=fixed))

    def action(uri, can_create):
        part = documents.DocumentSlice(documents.Document(uri, "a"), ["a"], 0)
        return fixes.whole_fix(index, documents.JoinedDocument("a", [part]), UTF_16, "source", can_create)

    assert (action("file:///d/a.py", False), action("untitled:a", True)) == (None, None)
    offered = action("file:///d/a.py", True)
    assert (
        offered.title == "Keep the old API working in the whole file (adds new.py; needs k; leaves 1 use to do by hand)"
    )
    created, *edited = offered.edit.document_changes
    assert created.uri == "file:///d/new.py"
    assert [(one.text_document.uri, one.edits[0].new_text) for one in edited] == [
        ("file:///d/a.py", "b"),
        (created.uri, "n\n"),
    ]


def test_a_cells_diagnostics_and_cursor_count_from_its_own_first_line(small):
    server = Server(small.path)
    server.protocol._workspace = Workspace(None)
    uris = [f"vscode-notebook-cell:/d/n.ipynb#{n}" for n in (1, 2)]
    for uri, text in zip(uris, ["import tensorflow as tf\ntf.mix", "x = tf.mix\ny = tf.blend"], strict=True):
        server.workspace.put_text_document(types.TextDocumentItem(uri, "python", 1, text))
    found = server.diagnostics(uris[1])
    assert [[(span(one.range), one.severity) for one in found[uri]] for uri in uris] == [
        [((1, 0, 1, 6), types.DiagnosticSeverity.Error)],
        [((0, 4, 0, 10), types.DiagnosticSeverity.Error)],
    ]
    cursors = [
        types.HoverParams(types.TextDocumentIdentifier(uris[1]), types.Position(*at))
        for at in [(1, 7), (1, 12), (1, 2), (2, 0)]
    ]
    names = [server.at_cursor(cursor, lambda index, name: index.query(name).op.name) for cursor in cursors]
    assert names == ["Blend", "Blend", None, None]


def test_a_hover_escapes_prose_and_names_the_first_kernel_of_each_device():
    op = made(Op, name="A", kernels=[kernel("CPU", "First<T>"), kernel("CPU", "Second"), kernel("GPU", "G")])
    answer = made(
        Answer, definition=symbol("tf.a", signature="f(x)", summary="<b> `<b>`"), op=op, since=Since("keras", "2.0")
    )
    assert answers.hover_text(answer, "a_b").split("\n\n") == [
        r"**a\_b**",
        "````python\na(x)\n````",
        r"\<b\> `<b>`",
        "`tf.a` (since Keras 2.0) → op `A` → CPU `First`, GPU `G`",
    ]


def test_an_assistants_answer_is_cut_only_above_its_limit(monkeypatch):
    monkeypatch.setattr(assistant, "MAX_BYTES", 6)
    monkeypatch.setattr(assistant, "MAX_ROWS", 2)
    assert assistant._capped("é\né\n", "Hint.") == "é\né\n"
    assert assistant._capped("é\néé\nc\n", "Hint.") == "é\n[Cut here, with 2 lines to go. Hint.]"
    two, three = (shown(assistant._show_rows, SimpleNamespace(columns=["c"], rows=zip(range(n)))) for n in (2, 3))
    assert two == three[:-1] == ["| c |", "| --- |", "| 0 |", "| 1 |"]
    assert three[-1].startswith("[These are the first 2 rows.")


def test_a_variable_stands_for_the_nearest_class_of_tensorflows():
    base = type("Base", (), {"__module__": "keras.a", "fit": lambda _: None})
    dense = type("Dense", (base,), {"__module__": "keras.b"})
    mine = type("Mine", (dense,), {"__module__": "mine"})
    variables = {"m": mine(), "Mine": mine, "box": SimpleNamespace(layer=dense()), "n": 1, "tf": dense}
    variables["nn"] = ModuleType("tensorflow._api.v2.nn")
    wanted = {"m": "keras.b.Dense", "Mine": "keras.b.Dense", "m.fit": "keras.a.Base.fit", "box.layer": "keras.b.Dense"}
    wanted |= {"nn.relu": "tensorflow.nn.relu", "n": "n", "tf": "tf", "other": "other"}
    assert {typed: notebook_variables.name_of(variables, typed) for typed in wanted} == wanted


def test_the_editor_reads_a_cell_with_its_magics_blanked():
    workspace, uri = Workspace(None), "vscode-notebook-cell:/d/n.ipynb#1"
    workspace.put_text_document(types.TextDocumentItem(uri, "python", 1, "!pip install a\nx = 1"))
    assert documents.program_around(workspace, workspace.get_text_document(uri)).text == "pass\nx = 1"


def test_a_cell_gets_the_latest_imports_that_it_uses_and_lacks():
    earlier = ["import old as a, b.c, unused, own, failed", "(", "from new import x as a"]
    history = SimpleNamespace(input_hist_parsed=earlier)
    shell = SimpleNamespace(
        transform_cell=str, history_manager=history, user_ns=dict.fromkeys(["a", "b", "unused", "own"])
    )
    assert (
        notebook_variables.imports_for(shell, "import own\na(b, own, failed)") == "from new import x as a; import b.c"
    )


def test_a_magics_line_becomes_a_command_line(monkeypatch):
    monkeypatch.setattr(sys, "last_value", KeyError("k"), raising=False)
    shell = SimpleNamespace(user_ns={"m": ModuleType("keras.x")})
    for line, cell, wanted in [
        ("doc m --all # why", None, ["doc", "keras.x", "--all"]),
        ("query --all --device m m", None, ["query", "--all", "--device", "m", "keras.x"]),
        ("grep m", None, ["grep", "m"]),
        ("grep 'a # b'", None, ["grep", "a # b"]),
        ("explain input #1", None, ["explain", "--", "input #1"]),
        ("explain --db x", None, ["explain", "--db", "x", "--", "KeyError: 'k'\n"]),
        ("sql --format csv", "SELECT 1\n", ["sql", "--format", "csv", "--", "SELECT 1"]),
        ("sql --schema", None, ["sql", "--schema"]),
    ]:
        assert notebook._arguments(shell, line, cell) == wanted
    for line in ("sql --format csv", "serve", "lsp", "mcp"):
        with pytest.raises(TfindexError):
            notebook._arguments(shell, line, None)
