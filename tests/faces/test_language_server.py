"""Through a real client, over standard input and output."""

import asyncio
import json
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from lsprotocol import types
from pytest_lsp import make_test_lsp_client

URI = "untitled:train.py"
SCRIPT = """import tensorflow as 张量
from keras.optimizers import Adam as Optimizer
import numpy as np
标题 = "矩阵 🙂🙂"; y = 张量.matmul(a, b)
opt = Optimizer(lr=0.1)
noise = ("🙂", 张量.random_normal([2]))
z = np.matmul(a, b)
model = 张量.keras.Sequential()
model.fit(x,
"""


class Editor:
    def __init__(self, client):
        self.client, self.texts = client, {}

    async def open(self, uri, text, language="python"):
        self.texts[uri] = text
        self.client.text_document_did_open(
            types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, language, 1, text))
        )
        return await self.diagnostics(uri)

    async def diagnostics(self, uri):
        await self.client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        return list(self.client.diagnostics[uri])

    def at(self, uri, marked):
        """The place of the `|` in some text of the document."""
        before = self.texts[uri][: self.texts[uri].index(marked.replace("|", "")) + marked.index("|")]
        column = len(before.rpartition("\n")[2].encode("utf-16-le")) // 2
        return {
            "text_document": types.TextDocumentIdentifier(uri),
            "position": types.Position(before.count("\n"), column),
        }

    async def definition(self, uri, marked):
        return await self.client.text_document_definition_async(types.DefinitionParams(**self.at(uri, marked)))

    async def implementation(self, uri, marked):
        return await self.client.text_document_implementation_async(types.ImplementationParams(**self.at(uri, marked)))

    async def hover(self, uri, marked):
        shown = await self.client.text_document_hover_async(types.HoverParams(**self.at(uri, marked)))
        return shown and shown.contents.value


@asynccontextmanager
async def editor_on(db, encodings=None):
    client = make_test_lsp_client()
    await client.start_io(sys.executable, "-m", "tfindex", "lsp", "--stdio", "--db", str(db))
    async with asyncio.timeout(120):
        offered = types.ClientCapabilities(general=types.GeneralClientCapabilities(position_encodings=encodings))
        await client.initialize_session(types.InitializeParams(capabilities=offered))
        try:
            yield Editor(client)
        finally:
            await client.shutdown_session()
            await client.stop()


def text_at(location):
    from pygls.uris import to_fs_path

    line = Path(to_fs_path(location.uri)).read_text(encoding="utf-8").split("\n")[location.range.start.line]
    return Path(location.uri).name, line[location.range.start.character : location.range.end.character]


@pytest.mark.asyncio
async def test_a_users_unsaved_and_broken_script(wheel):
    async with editor_on(wheel.path) as editor:
        await editor.open(URI, SCRIPT)
        assert [*map(text_at, await editor.definition(URI, "张量.|matmul"))] == [("math_ops.py", "matmul")]
        assert [*map(text_at, await editor.definition(URI, "张量.matmul|"))] == [("math_ops.py", "matmul")]
        assert [*map(text_at, await editor.definition(URI, "= Opt|imizer"))] == [("adam.py", "Adam")]
        assert [*map(text_at, await editor.definition(URI, "model.f|it"))] == [("trainer.py", "fit")]
        hover = await editor.hover(URI, "张量.mat|mul")
        assert all(part in hover for part in ("transpose_a=False", "Multiplies matrix", "op `MatMul`", "_MatMulGrad"))
        assert "/tensorflow/core/ops/math_ops.cc)" in hover  # A link, since the wheel has not that file.
        assert "tf.random.normal" in (await editor.hover(URI, "random_no|rmal"))
        assert not await editor.definition(URI, "np.mat|mul")
        assert not await editor.hover(URI, "np.mat|mul")


@pytest.mark.asyncio
async def test_diagnostics_follow_the_text_and_offer_fixes(wheel):
    async with editor_on(wheel.path) as editor:
        found = await editor.open(URI, SCRIPT)
        assert [(one.code, one.range.start.line) for one in found] == [("unknown-argument", 4), ("missing-name", 5)]
        assert found[1].range.start == editor.at(URI, "|张量.random_normal")["position"]
        assert found[1].range.end == editor.at(URI, "random_normal|")["position"]
        everything = types.Range(types.Position(0, 0), types.Position(9, 0))
        asked = types.CodeActionParams(types.TextDocumentIdentifier(URI), everything, types.CodeActionContext(found))
        actions = await editor.client.text_document_code_action_async(asked)
        assert [one.edit.changes[URI][0].new_text for one in actions] == ["learning_rate", "张量.random.normal"]
        edits = [types.TextDocumentContentChangePartial(found[1].range, "张量.random.normal")]
        editor.client.text_document_did_change(
            types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(2, URI), edits)
        )
        assert [one.code for one in await editor.diagnostics(URI)] == ["unknown-argument"]


@pytest.mark.asyncio
async def test_tensorflows_own_files(small, small_world):
    header = small_world.tree / "tensorflow/core/kernels/blend_op.h"
    python = small_world.site / "tensorflow/python/ops/blend_ops.py"
    async with editor_on(small.path) as editor:
        assert await editor.open(header.as_uri(), header.read_text(), "cpp") == []
        assert await editor.open(python.as_uri(), python.read_text()) == []
        assert [*map(text_at, await editor.definition(header.as_uri(), "public Op|Kernel"))] == [
            ("types.h", "OpKernel")
        ]
        assert "checking for all blends" in await editor.hover(header.as_uri(), "public Base|BlendOp")
        kernels = await editor.implementation(python.as_uri(), "gen_blend_ops.bl|end(")
        assert {("blend_op.h", "Compute"), ("blend_op.cc", "Compile")} <= {*map(text_at, kernels)}
        asked = types.ReferenceParams(context=types.ReferenceContext(True), **editor.at(python.as_uri(), "def _bl|end"))
        uses = await editor.client.text_document_references_async(asked)
        assert [*map(text_at, uses)] == [("blend_ops.py", "_blend")] * 2
        document = types.DocumentSymbolParams(types.TextDocumentIdentifier(header.as_uri()))
        assert "BaseBlendOp" in [one.name for one in await editor.client.text_document_document_symbol_async(document)]
        found = await editor.client.workspace_symbol_async(types.WorkspaceSymbolParams("FoldO"))
        assert found[0].name == "FoldOp"


@pytest.mark.asyncio
async def test_it_outlives_bad_requests_and_finds_an_index_that_is_built_later(small_world, tmp_path):
    async with editor_on(tmp_path / "later.db") as editor:
        await editor.open(URI, "import tensorflow as tf\ntf.blend(1, 2)\n")
        assert not await editor.definition(URI, "tf.bl|end")
        assert ["tfindex build" in one.message for one in editor.client.messages] == [True]
        shutil.copy(small_world.db, tmp_path / "later.db")
        for uri, line in ((URI, 999), ((tmp_path / "gone.py").as_uri(), 0)):
            nowhere = types.HoverParams(types.TextDocumentIdentifier(uri), types.Position(line, 999))
            assert await editor.client.text_document_hover_async(nowhere) is None
        assert [*map(text_at, await editor.definition(URI, "tf.bl|end"))] == [("blend_ops.py", "blend")]


@pytest.mark.parametrize(("command", "package"), [("lsp", "pygls"), ("mcp", "mcp")])
def test_a_missing_extra_is_one_line(run, monkeypatch, command, package):
    monkeypatch.setitem(sys.modules, package, None)
    ended = run(command)
    assert (ended.returncode, ended.stderr.count("\n")) == (2, 1)
    assert f".[{command}]" in ended.stderr


@pytest.mark.asyncio
async def test_an_editor_that_counts_bytes(wheel):
    line = 'x = "中文😀"; tf.keras.optimizers.Adam(lr=0.1)'
    async with editor_on(wheel.path, encodings=["utf-8", "utf-16"]) as editor:
        (wrong,) = await editor.open(URI, "import tensorflow as tf\n" + line)
        assert wrong.range.start.character == line.encode().index(b"lr")
        at = types.Position(1, line.encode().index(b"Adam"))
        params = types.DefinitionParams(types.TextDocumentIdentifier(URI), at)
        assert [*map(text_at, await editor.client.text_document_definition_async(params))] == [("adam.py", "Adam")]


def test_a_normal_end_is_silent(small):
    bodies = [
        json.dumps({"jsonrpc": "2.0", **message})
        for message in (
            {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
            {"id": 2, "method": "shutdown"},
            {"method": "exit"},
        )
    ]
    sent = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies).encode()
    ended = subprocess.run([sys.executable, "-m", "tfindex", "lsp"], input=sent, capture_output=True, check=False)
    assert (ended.returncode, ended.stderr, ended.stdout.count(b"Content-Length")) == (0, b"", 2)


def edit(line, start, end, text):
    span = types.Range(types.Position(line, start), types.Position(line, end))
    return types.TextDocumentContentChangePartial(span, text)


@pytest.mark.asyncio
@pytest.mark.parametrize("no_line_end", ["\f", "# \v", "# \x1c", "# \x85", "# \u2028"])
async def test_edits_land_on_the_line_that_the_editor_means(small, no_line_end):
    async with editor_on(small.path) as editor:
        assert await editor.open(URI, f"import tensorflow as tf\n{no_line_end}\nx = tf.blend\n") == []
        editor.client.text_document_did_change(
            types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(2, URI), [edit(2, 7, 12, "gone")])
        )
        (wrong,) = await editor.diagnostics(URI)
        assert wrong.range == edit(2, 4, 11, "").range


CELLS = {
    "vscode-notebook-cell:/a.ipynb#1": "!pip install x\nimport tensorflow as tf",
    "vscode-notebook-cell:/a.ipynb#2": "%%bash\necho tf.nothing",
    "vscode-notebook-cell:/a.ipynb#3": "tf.blend(1, 2)\ny = tf.gone",
}
FIRST_CELL, _, LAST_CELL = CELLS


async def published(editor, uri, count):
    """Waits until a cell has that many diagnostics, since one edit gives a notification for each cell."""
    while uri not in editor.client.diagnostics or len(editor.client.diagnostics[uri]) != count:
        await asyncio.sleep(0.02)
    return editor.client.diagnostics[uri]


@pytest.mark.asyncio
async def test_a_notebook_is_one_program(small):
    async with editor_on(small.path) as editor:
        editor.texts |= CELLS
        cells = [types.NotebookCell(types.NotebookCellKind.Code, uri) for uri in CELLS]
        editor.client.notebook_document_did_open(
            types.DidOpenNotebookDocumentParams(
                types.NotebookDocument("file:///a.ipynb", "jupyter-notebook", 1, cells),
                [types.TextDocumentItem(uri, "python", 1, text) for uri, text in CELLS.items()],
            )
        )
        (wrong,) = await published(editor, LAST_CELL, 1)
        assert wrong.range == edit(1, 4, 11, "").range
        assert [len(editor.client.diagnostics[uri]) for uri in CELLS] == [0, 0, 1]
        assert [*map(text_at, await editor.definition(LAST_CELL, "tf.bl|end"))] == [("blend_ops.py", "blend")]
        other_import = types.NotebookDocumentCellContentChanges(
            types.VersionedTextDocumentIdentifier(2, FIRST_CELL), [edit(1, 7, 17, "numpy")]
        )
        editor.client.notebook_document_did_change(
            types.DidChangeNotebookDocumentParams(
                types.VersionedNotebookDocumentIdentifier(2, "file:///a.ipynb"),
                types.NotebookDocumentChangeEvent(cells=types.NotebookDocumentCellChanges(text_content=[other_import])),
            )
        )
        assert not await published(editor, LAST_CELL, 0)


@pytest.mark.asyncio
async def test_cells_that_are_opened_as_texts_are_one_program_too(small):
    async with editor_on(small.path) as editor:
        for uri, text in CELLS.items():
            opened = types.TextDocumentItem(uri, "python", 1, text)
            editor.client.text_document_did_open(types.DidOpenTextDocumentParams(opened))
        (wrong,) = await published(editor, LAST_CELL, 1)
        assert wrong.range.start.line == 1
