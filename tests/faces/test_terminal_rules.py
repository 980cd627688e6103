"""How a command line is read, and which exit status it ends with."""

import io
import json
import os
import sys
from types import SimpleNamespace

import pytest
from made_up_answers import at, finding, made

from tfindex.asking.check.answers import Findings, Fixed
from tfindex.asking.run.request import RunRequest
from tfindex.asking.trace.running import Trace
from tfindex.command import COMMANDS
from tfindex.common.errors import TfindexError
from tfindex.faces.cli import app, commands, editor, main, running
from tfindex.faces.cli.quick import parse_without_typer
from tfindex.faces.cli.text_input import given_text
from tfindex.faces.face_index import FaceIndex


def test_only_plain_look_ups_are_read_without_typer():
    for line, given in {
        "query A --device GPU --all": {"name": "A", "device": "GPU", "all": True},
        "diff 1 2 n": {"old": "1", "new": "2", "name": "n"},
        "search a b": {"words": ["a", "b"]},
        "check a b --fix": {"paths": ["a", "b"], "fix": True},
        "grep -i x -l": {"text": "x", "ignore_case": True, "files_only": True},
        "open A": {"name": "A"},
        "cache": {},
    }.items():
        assert parse_without_typer(line.split()).given == given
    for line in ("", "build", "query", "query A B", "query A --device", "query A -h", "search a --limit 3"):
        assert parse_without_typer(line.split()) is None


def test_a_script_keeps_its_own_arguments_and_text_may_start_with_dashes(monkeypatch):
    monkeypatch.setattr(app, "run_app", " ".join)
    monkeypatch.setattr(commands, "run", lambda script: script)
    assert main.run(["run", "a.py", "--plan"]) == ["a.py", "--plan"]
    for typed, wanted in {
        "run --release 1 --date 2 --with x --db d -y a.py -y": "run --release 1 --date 2 --with x --db d -y -- a.py -y",
        "run -m mod --plan": "run -m mod -- --plan",
        "run --plan -- -a.py": "run --plan -- -a.py",
        "trace a.py -c x --json --db d --all --format=csv": "trace --json --db d --all --format=csv -- a.py -c x",
        "trace a.py -- --json": "trace -- a.py -- --json",
        "trace -- a.py --json": "trace -- a.py --json",
        "trace -- -m mod --all": "trace -m mod -- --all",
        "trace -c x -v --format csv": "trace -c x --format csv -- -v",
        "trace --help": "trace --help",
        "explain ---- --all --db=x": "explain --all --db=x -- ----",
        "grep -- ->": "grep -- ->",
        "query ----": "query ----",
    }.items():
        assert main.run(typed.split()) == wanted
    for name in ("MatMul", "tf.add", "a::b"):
        with pytest.raises(TfindexError, match=f"run `tfindex query {name}`"):
            main.run([name])


def test_a_look_up_ends_with_0_if_answered_1_if_not_found_and_2_for_bad_input(small, run):
    for status, lines in {
        0: ["query Blend --dtype uint8", "grep -i CHECKBOWL", "grep Check.owl --regex --json", "list --ops"],
        1: ["doc tf.qqq", "grep CHECKBOWL", "grep Check.owl --json", "open tf.qqq"],
        2: ["query Blend --dtype huge", "search a --limit 0", "search a --limit 401", "run"],
    }.items():
        assert {line: run(*line.split()).returncode for line in lines} == dict.fromkeys(lines, status)
    assert [run("sql", f"SELECT 1 WHERE {holds}").returncode for holds in (1, 0)] == [0, 1]
    assert json.loads(run("sql", "SELECT 1 AS a", "--json").stdout) == [{"a": 1}]
    assert json.loads(run("list", "--ops", "--format", "json").stdout)["found"]
    assert json.loads(run("history", "python", "3.7", "--json").stdout)["python"] == "3.7"
    assert run("grep", "CheckBowl", "-l").stdout.endswith("blend_op.h\n")


def test_flags_that_do_not_go_together_are_refused(small, run):
    for line, said in {
        "check a.py --diff --fix": "Give one of them.",
        "diff 1.15 tf.add": "`tfindex diff 1.15 2.15 tf.add`",
        "diff 1.15 2.15 tf.add --section ops": "Leave it out, or the name.",
        "run python a.py": "Leave out `python`.",
        "run absent.py": "There is no script absent.py. Give a script",
        "list tf --lite": "Leave those out.",
        "list --category TFLite --device CPU": "Leave those out.",
        "list --category lite --dtype half": "Leave those out.",
        "list --lite --determinism any": "Leave those out.",
    }.items():
        ended = run(*line.split())
        assert (ended.returncode, ended.stdout, said in ended.stderr) == (2, "", True), line


@pytest.mark.parametrize(
    ("answer", "fix", "status"),
    [
        (Findings(files=1), False, 0),
        (Findings(), False, 2),
        (Findings(fixed=Fixed(None, True)), True, 2),
        (Findings(files=1, will_fail=True), False, 1),
        (Findings(files=1, will_differ=True), False, 1),
        (Findings(files=1, fixed=Fixed("port", False)), False, 1),
        (Findings(files=1, fixed=Fixed(None, False)), False, 0),
        (Findings(files=1, will_fail=True, fixed=Fixed("port", True)), True, 0),
        (Findings(files=1, fixed=Fixed("port", True, remaining=[finding()])), True, 1),
    ],
)
def test_check_ends_with_0_only_if_nothing_is_left_to_do(monkeypatch, answer, fix, status):
    asked = []
    monkeypatch.setattr(commands, "check_with_any_index", lambda question, db: asked.append(question) or answer)
    assert commands.check(["a.py"], fix=fix, source=["1.15", "keras-2.2"], ignore=["r"], as_json=True) == status
    assert [(one.source, one.ignore, one.fix, one.diff) for one in asked] == [("1.15,keras-2.2", ["r"], fix, False)]


def test_trace_ends_as_its_script_did(small, monkeypatch):
    for given, code, status in [
        ({"status": 3}, None, 3),
        ({"status": -9}, None, 137),
        ({"status": 3, "interrupted": True}, None, 130),
        ({}, None, 0),
        ({}, "pass", 1),
    ]:
        monkeypatch.setattr(FaceIndex, "trace", lambda *_, given=given, **__: made(Trace, **given))
        assert commands.trace(code=code) == status
    monkeypatch.setattr(FaceIndex, "trace", lambda *_, keep_stdout_clean: made(Trace, status=5 + keep_stdout_clean))
    assert [commands.trace(**how) for how in ({}, {"as_json": True}, {"table_format": "csv"})] == [5, 6, 6]


def test_run_installs_nothing_for_a_plan_and_asks_unless_told_not_to(monkeypatch):
    monkeypatch.setattr(running, "print_plan", lambda request, as_json: ("plan", as_json))
    monkeypatch.setattr(running, "run_script", lambda request, may_ask: (request, may_ask))
    assert commands.run([__file__], plan=True) == ("plan", False)
    assert commands.run([__file__], as_json=True) == ("plan", True)
    assert commands.run([__file__, "x"], release="1.15", date="2019", packages=["p"]) == (
        RunRequest(__file__, None, ["x"], "1.15", "2019", ("p",)),
        True,
    )
    assert commands.run(["x"], module="m", yes=True) == (RunRequest(None, "m", ["x"]), False)


def test_text_comes_from_one_place_up_to_its_limit(tmp_path, monkeypatch):
    (file := tmp_path / "log").write_bytes("é!".encode("utf-16"))
    assert given_text(None, str(file), "it", 6) == "é!"
    for text, name, said in [(None, str(file), "more than 5"), ("a", "b", "not both"), (str(file), None, "is a file")]:
        with pytest.raises(TfindexError, match=said):
            given_text(text, name, "it", 5)
    for text, name in [(None, None), ("-", None), (None, "-")]:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"piped")))
        assert given_text(text, name, "it", 5) == "piped"
    (tmp_path / "l[o]g").touch()
    patterns = [str(tmp_path / name) for name in ("l*", "l[o]g", "x*")]
    assert list(map(os.path.basename, commands._expanded(patterns))) == ["l[o]g", "log", "l[o]g", "x*"]


def test_each_editor_gets_the_line_in_its_own_way_and_visual_comes_first(monkeypatch):
    monkeypatch.setattr(editor.shutil, "which", lambda _: None)
    for setting, rest in {
        "Code.exe -w": "--goto a.cc:7",
        "pycharm64": "--line 7 a.cc",
        "subl": "a.cc:7",
        "notepad++": "-n7 a.cc",
        "mate": "-l 7 a.cc",
        "notepad": "a.cc",
        "vim": "+7 a.cc",
    }.items():
        assert editor.editor_command(setting, at(7)) == f"{setting} {rest}".split()
    monkeypatch.setattr(editor.subprocess, "run", lambda *_, **__: SimpleNamespace(returncode=4))
    monkeypatch.setenv("EDITOR", "second")
    for visual, chosen in (("first", "first"), (" ", "second")):
        monkeypatch.setenv("VISUAL", visual)
        with pytest.raises(TfindexError, match=f"'{chosen}' ended with status 4"):
            editor.edit(at(7))


def test_help_has_only_the_first_paragraph_and_lists_build_first(run):
    assert COMMANDS["grep"].help == "Find exact text in the indexed files."
    assert run("--help").stdout.partition("Start here:")[2].splitlines()[1].split(None, 1) == [
        "build",
        "Make or refresh the index",
    ]
    assert "--db" not in run("cache", "--help").stdout
