"""doc, source, open, callers, search, grep and list."""

import csv
import json
import os
import subprocess
import sys

import pytest
from terminal import read_to_the_end

from tfindex.asking.query.answers import Location
from tfindex.faces.cli.editor import editor_command


def test_doc(small, run):
    shown = run("doc", "tf.blend").stdout
    assert all(
        text in shown for text in ("blend(a, b, weight=0.5, name=None)", "Mixes two tensors", ">>> tf.blend(1, 2)")
    )
    assert "Blender(weight=1)" in run("doc", "Blender").stdout
    assert all(text in run("doc", "Blend").stdout for text in ("gently: bool = False", "The second ingredient."))


def test_source(small):
    def code_of(name, **options):
        return small.source(name, **options).snippets[0].code.strip().splitlines()

    assert (code_of("tf.blend")[0], code_of("tf.blend")[-1]) == (
        '@tf_export("math.blend", "blend")',
        "  return _blend(a, b)",
    )
    assert (code_of("Blend")[0], code_of("Blend")[-1]) == ('REGISTER_OP("Blend")', "    });")
    assert code_of("Fold", device="cpu") == ["void FoldOp::ComputeMatrix(Context* ctx) {}"]
    assert not small.source("Fold", device="gpu").found


def test_open_starts_the_editor_at_the_line(small, run, monkeypatch, tmp_path):
    assert "EDITOR" in run("open", "tf.blend").stderr
    (tmp_path / "my editor.py").write_text("import sys; open(sys.argv[0] + '.out', 'w').write(' '.join(sys.argv[1:]))")
    monkeypatch.setenv("EDITOR", f'"{sys.executable}" "{tmp_path / "my editor.py"}"')
    assert run("open", "tf.blend").returncode == 0
    assert (tmp_path / "my editor.py.out").read_text() == f"+6 {small.query('tf.blend').definition.location.full_path}"


@pytest.mark.parametrize(
    ("setting", "arguments"),
    [
        ("nvim", ["+7", "a {b}.py"]),
        ("code --wait", ["--wait", "--goto", "a {b}.py:7"]),
        ("pycharm64.exe", ["--line", "7", "a {b}.py"]),
    ],
)
def test_each_editor_gets_the_line_its_own_way(setting, arguments):
    assert editor_command(setting, Location("", 7, "a {b}.py"))[1:] == arguments


def test_callers(small):
    assert [caller.name for caller in small.callers("tf.blend").callers] == ["tf.keras.layers.Blender.work"]
    answer = small.callers("Blend")
    assert (answer.runners[0].name, answer.callers[0].name) == (
        "tf.math.blend",
        "tensorflow.python.ops.blend_ops._blend",
    )


def test_search(small, run):
    assert small.search("mixing tensors").results[0].name == "tf.math.blend"
    assert small.search("tf.math.fold_up").results[0].name == "tf.math.fold_up"
    assert [run("search", text).returncode for text in ('"', "x* NOT (y", "zzz")] == [1, 1, 1]


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        (["redients diff"], 2),
        (["INGREDIENTS DIFFER", "-i"], 2),
        (["INGREDIENTS"], 0),
        (["a.size()", "-l"], 1),
        (["^class B.*Op ", "--regex"], 3),
        ([".*"], 0),
    ],
)
def test_grep(small, run, arguments, lines):
    result = run("grep", *arguments)
    assert (len(result.stdout.splitlines()), result.returncode) == (lines, 0 if lines else 1)


def test_grep_prints_path_line_and_text(small, small_world, run):
    assert (
        run("grep", "LIMIT").stdout == f"{small_world.site / 'tensorflow/python/framework/tensor.py'}:2:  LIMIT = 3\n"
    )
    assert run("grep", "(", "--regex").returncode == 2


def test_list(small, run):
    assert [member.name for member in small.list("tf.math").members] == [
        "tf.math.blend",
        "tf.math.fold_up",
        "tf.math.multiply",
    ]
    assert [op.name for op in small.list(category="Math", device="GPU").ops] == ["Blend"]
    assert [op.name for op in small.list(ops=True, dtype="half").ops] == ["Blend"]
    assert (
        "| tf.math.blend | (a, b, weight=0.5, name=None) | Mixes two tensors by a weight. |"
        in run("list", "tf.math", "--format", "markdown").stdout
    )
    assert [row["name"] for row in csv.DictReader(run("list", "--ops", "--format", "csv").stdout.splitlines())] == [
        "Blend",
        "Fold",
        "Sift",
    ]
    assert len(json.loads(run("list", "Blender", "--json").stdout)["members"]) == 3
    assert "math" in run("list", "--category", "cooking").stderr


def test_shell_completion(small, run, monkeypatch):
    for name, value in {
        "_TFINDEX_COMPLETE": "complete_bash",
        "COMP_WORDS": "tfindex query tf.math.b",
        "COMP_CWORD": "2",
    }.items():
        monkeypatch.setenv(name, value)
    assert run().stdout.split() == ["tf.math.blend"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no openpty")
def test_colour_only_at_a_terminal(small, monkeypatch):
    def shown():
        ours, theirs = os.openpty()
        with subprocess.Popen([sys.executable, "-m", "tfindex", "source", "tf.blend"], stdout=theirs):
            os.close(theirs)
            return read_to_the_end(ours)

    monkeypatch.setenv("TERM", "xterm")
    assert b"\x1b[" in shown()
    monkeypatch.setenv("NO_COLOR", "1")
    assert b"def blend" in shown()
    assert b"\x1b[" not in shown()
