"""Through the SDK's client, over standard input and output."""

import asyncio
import shutil
import sys

import pytest
from mcp import Client, StdioServerParameters

from tfindex.faces import assistant


def client_on(db):
    return Client(StdioServerParameters(command=sys.executable, args=["-m", "tfindex", "mcp", "--db", str(db)]))


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    return "error: " * bool(result.is_error) + result.content[0].text


@pytest.mark.asyncio
async def test_every_tool_answers_with_calls_in_parallel(wheel):
    asked = [
        ("query", {"name": "MatMul", "device": "CPU", "dtype": "uint8"}, "No: MatMul"),
        ("sql", {"query": "SELECT 'run --all --device GPU'"}, "--device GPU"),
        ("query", {"name": "tf.random_normal"}, "tf.random.normal"),
        ("query", {"name": "MatMul"}, "_MatMulGrad"),
        ("source", {"name": "Unique", "device": "CPU"}, "/tensorflow/core/kernels/unique_op.cc"),
        ("callees", {"name": "tf.matmul", "to": "tf.convert_to_tensor"}, "math_ops.py"),
        ("history", {"name": "tf.placeholder"}, "1.15"),
        ("doc", {"name": "tf.nn.conv2d"}, "dilations"),
        ("source", {"name": "tf.nn.softmax"}, "def softmax_v2"),
        ("refs", {"name": "tf.linalg.cholesky"}, "linalg_ops.py"),
        ("search", {"words": "矩阵求逆"}, "tf.linalg.inv"),
        ("explain", {"text": "AttributeError: module 'tensorflow' has no attribute 'log'"}, "tf.math.log"),
        ("check", {"text": "import keras\nkeras.optimizers.Adam(lr=1)"}, "learning_rate"),
        ("sql", {"query": "SELECT name FROM ops WHERE name = 'Abs'"}, "Abs"),
        ("sql", {"query": ""}, "kernel_types"),
    ] * 3
    async with client_on(wheel.path) as client:
        tools = (await client.list_tools()).tools
        answers = await asyncio.gather(*(call(client, tool, **arguments) for tool, arguments, _ in asked))
    assert {tool.name for tool in tools} == {tool for tool, _, _ in asked}
    assert all(tool.annotations.read_only_hint for tool in tools)
    assert [wanted for (_, _, wanted), answer in zip(asked, answers, strict=True) if wanted not in answer] == []
    assert [answer for answer in answers if answer.startswith("error: ") or "\x1b" in answer] == []


@pytest.mark.asyncio
async def test_long_answers_are_cut_and_say_how_to_narrow_them(wheel):
    async with client_on(wheel.path) as client:
        code = await call(client, "source", name="tf.data.Dataset")
        rows = await call(client, "sql", query="SELECT name FROM ops")
    assert len(code.encode()) < assistant.MAX_BYTES + 200
    assert "Class.method" in code.splitlines()[-1]
    assert "LIMIT and OFFSET" in rows.splitlines()[-1]


@pytest.mark.asyncio
async def test_it_outlives_bad_calls_and_finds_an_index_that_is_built_later(small_world, tmp_path):
    async with client_on(tmp_path / "later.db") as client:
        assert "tfindex build" in await call(client, "query", name="Blend")
        shutil.copy(small_world.db, tmp_path / "later.db")
        assert (await call(client, "sql", query="DELETE FROM ops")).startswith("error: ")
        assert (await call(client, "query", name="Blend", dtype="huge")).startswith("error: ")
        assert (await call(client, "query")).startswith("error: ")
        assert "BlendOp" in await call(client, "query", name="Blend")


@pytest.mark.asyncio
async def test_sql_has_a_time_limit(small, monkeypatch):
    monkeypatch.setattr(assistant, "SQL_SECONDS", 0.1)
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
    async with Client(assistant.assistant_server(small.path)) as client:
        assert "seconds" in await call(client, "sql", query=endless)


@pytest.mark.asyncio
async def test_check_keeps_the_results_of_the_release_that_it_is_given(wheel):
    code = "import tensorflow as tf\nprint(tf.keras.optimizers.SGD().learning_rate, tf.keras.layers.LSTM(1))\n"
    async with Client(assistant.assistant_server(wheel.path)) as client:
        old = await call(client, "check", text=code, source="1.15", diff=True)
        new = await call(client, "check", text=code, source="2.15", diff=True)
    assert "disable_v2_behavior" in old
    assert "disable_v2_behavior" not in new
