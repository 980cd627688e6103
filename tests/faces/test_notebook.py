"""In a real kernel."""

import re
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel


@pytest.fixture(scope="module")
def cell(wheel_build):
    """Runs a cell, and gives all that it shows."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TFINDEX_DB", str(wheel_build[0]))
        manager, client = start_new_kernel()

    def cell(code):
        messages = []
        client.execute_interactive(code, output_hook=messages.append, timeout=300)
        contents = [message["content"] for message in messages]
        return "".join(
            one.get("text") or one.get("data", {}).get("text/plain") or one.get("ename", "") for one in contents
        )

    assert cell("%load_ext tfindex") == ""
    yield cell
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.mark.parametrize(
    ("code", "wanted"),
    [
        ("%tfindex query tf.nn.conv2d", "Conv2D"),
        ("%tfindex search 矩阵求逆", "tf.linalg.inv"),
        ("%tfindex sql SELECT name, '{x} $y' FROM ops WHERE name = 'Abs'", "{x} $y"),
        ("%%tfindex sql --format csv\nSELECT 1 AS one,\n2 AS two", "one,two"),
        ("%tfindex query Abs  # It's a comment.", "op Abs"),
        ("%tfindex sql SELECT 'a # b' AS kept  # A comment.", "a # b"),
        ("%tfindex explain ValueError: cannot compute AddV2 as input #1 was bad", "input #1 was bad"),
        ("%tfindex", "Start here"),
        ("%tfindex query", "Missing argument"),
        ("%tfindex query MatMul --dtype huge", "error: "),
        ("%tfindex serve", "terminal"),
        ("import tfindex; tfindex.open_index().query('MatMul')", "\nKernels\n"),
        ("import tfindex; tfindex.open_index().history('tf.placeholder')", "1.15"),
        ("import tfindex; tfindex.open_index().search('softmax')", "tf.nn.softmax  "),
    ],
)
def test_commands_and_answers(cell, code, wanted):
    shown = cell(code)
    assert wanted in shown
    assert "SystemExit" not in shown


@pytest.mark.slow
def test_live_objects_and_the_last_exception(cell):
    cell("import keras, tensorflow as tf\nlayer = keras.layers.Dense(2)\nclass Mine(keras.layers.LSTM): pass")
    assert "keras.layers.Dense" in cell("%tfindex query layer").splitlines()[0]
    assert "keras.layers.LSTM" in cell("%tfindex query Mine").splitlines()[0]
    assert "def call" in cell("%tfindex source layer.call")
    assert cell("tf.random_normal([1])") == "AttributeError"
    assert "tf.random.normal" in cell("%tfindex explain")
    assert "tf.random.normal" in cell("%tfindex explain  # The last exception.")


@pytest.mark.slow
@pytest.mark.parametrize("member", ["fit", "summary", "add", "layers", "get_weights"])
def test_a_member_of_a_variable_is_shown_under_a_name_that_exists(cell, wheel, member):
    shown = cell(f"import keras\nm = keras.Sequential()\n%tfindex doc m.{member}")
    assert "tf.keras.src" not in shown
    assert wheel.query(f"tf.keras.Sequential.{member}").definition.location.path in shown.replace("\\", "/")


@pytest.mark.slow
def test_the_documented_cells_run_as_they_stand(cell):
    page = (Path(__file__).parents[2] / "docs/editors.md").read_text(encoding="utf-8")
    set_up, magics, checked = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert [line.split()[0] for line in set_up.splitlines()] == ["%pip", "%load_ext", "%tfindex"]
    shown = cell(magics)
    assert ("op Conv2D" in shown, "get_weights()" in shown, "rror" in shown) == (True, True, False)
    assert cell("{'name': 'Cholesky'} in rows") == "True"
    assert re.search(r"(?m)^cell\.py:2:9: missing.*tf\.random\.normal", cell(checked))


def test_an_assignment_gets_data_or_fails(cell):
    assert cell("r = %tfindex query tf.matmul --dtype half\nr['op']['name'], r['support']['dtype']") == (
        "('MatMul', 'float16')"
    )
    assert "UsageError: SQL error" in cell("r = %tfindex sql SELECT nothing FROM")
    assert cell("r['found']") == "True"


@pytest.mark.slow
def test_a_cell_is_checked_and_traced_with_the_imports_of_earlier_cells(cell):
    cell("import tensorflow as flow\nfrom keras.optimizers import Adam")
    assert "cell.py:3:6: argument" in cell("%%tfindex check\n!ls\nAdam(lr=0.1)")
    assert "Cholesky" in cell("%%tfindex trace\nflow.linalg.cholesky(flow.eye(2))")
