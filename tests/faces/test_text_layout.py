"""Wrapping, escaping, numbering and tables in a terminal."""

import json

from made_up_answers import at, shown, symbol, written

from tfindex.asking.query.commands.reading import Snippet, Source
from tfindex.faces.render import screen
from tfindex.faces.render.code import show_code, show_unified
from tfindex.faces.render.reading import show_source
from tfindex.faces.render.screen import Screen
from tfindex.faces.render.tables import cell_of, write_table


def test_words_fill_a_line_exactly_and_are_cut_after_the_last_line():
    words = ["aaa", "bbbb", "ccc", "dddd"]
    assert written(Screen.flow, ["> "], words, width=10) == "> aaa bbbb\n  ccc dddd\n"
    assert written(Screen.flow, ["> "], words, width=9, indent=0) == "> aaa\nbbbb ccc\ndddd\n"
    assert written(Screen.flow, ["> "], words, width=14, most=1) == "> aaa bbbb ...\n"
    assert written(Screen.flow, ["> "], words, width=13, most=1) == "> aaa ...\n"


def test_control_characters_are_escaped_and_nouns_are_counted(capsys):
    assert written(Screen.line, "\x1b\r\x7f\x9f\x00\té ") == "\\x1b\\r\\x7f\\x9f\\x00\té\n"
    assert [screen.counted(*one) for one in [(0, "op"), (1, "op"), (1200, "class")]] == [
        "0 ops",
        "1 op",
        "1,200 classes",
    ]
    screen.complain("note", "a")
    screen.complain("", "b")
    assert tuple(capsys.readouterr()) == ("", "note: a\nb\n")


def test_colour_needs_a_terminal_that_wants_it(monkeypatch):
    monkeypatch.setattr(screen.os, "get_terminal_size", lambda _: screen.os.terminal_size((10, 10)))
    terminal = type("Terminal", (), {"isatty": lambda _: True, "fileno": lambda _: 1})()
    for term, no_colour, wanted in [
        ("xterm", "", "\x1b[31m\\x07\x1b[0m"),
        ("dumb", "", "\\x07"),
        ("xterm", "1", "\\x07"),
    ]:
        monkeypatch.setenv("TERM", term)
        monkeypatch.setenv("NO_COLOR", no_colour)
        assert Screen(terminal).paint(screen.styled("red", "\a")) == wanted
    assert Screen(terminal).width == 40


def test_each_format_escapes_what_it_would_misread():
    def cells(how, *values):
        return written(write_table, ["c"], [[value] for value in values], how).splitlines()

    assert cells("csv", "=a", " +a", "-a", "@a", "-1.5", -2, b"\xff") == [
        "c",
        "'=a",
        "' +a",
        "'-a",
        "'@a",
        "-1.5",
        "-2",
        "ff",
    ]
    assert cells("markdown", "a|b *<[ `*` a_b _c\nd") == ["| c |", "| --- |", r"| a\|b \*\<\[ `*` a_b \_c d |"]
    assert (
        json.loads(written(write_table, ["a"] * 3, [[1, None, float("inf")]] * 2, "json"))
        == [{"a": 1, "a:1": None, "a:2": "inf"}] * 2
    )
    assert cells("table", *range(302)) == ["c", *map(str, range(302))]
    assert list(map(cell_of, (["a", "b"], 0, None, at(3)))) == ["a b", 0, None, "a.cc:3"]


def test_only_a_terminal_cuts_columns_and_never_names():
    def first(rows, **how):
        return written(write_table, ["name", "about"], rows, "table", **how).splitlines()[1]

    row = ["n" * 20, "x" * 30]
    whole = "  ".join(row)
    assert first([row] * 2, width=34, terminal=True) == whole[:31] + "..."
    assert first([row] * 2, width=51, terminal=True) == whole[:48] + "..."
    assert first([row] * 2, width=52, terminal=True) == whole
    assert first([["n" * 20, "中" * 30]] * 2, width=39, terminal=True) == f"{row[0]}  {'中' * 7}..."
    assert first([row] * 2, width=33, terminal=True) == whole
    assert first([row] * 2, width=34) == first([row], width=34, terminal=True) == whole
    assert first([["中", "x"]]) == "中    x"


def test_code_is_numbered_and_a_long_docstring_is_folded():
    assert written(show_code, "a\nb", "cpp", 9, 10) == "   9  a\n> 10  b\n"
    assert [written(show_unified, diff) for diff in ("", "-a\n\n", "+b")] == ["", "-a\n\n", "+b\n"]

    def source(lines, everything=False):
        snippet = Snippet("f", "python", at(10), 10, 'def f():\n  """Top.\n' + "  more\n" * lines + '  """')
        return shown(show_source, Source("f", definition=symbol("f"), snippets=[snippet]), everything)[2:]

    assert source(8) == ['11 """Top.', "... 8 more lines of docstring: --all", '20 """']
    assert (len(source(7)), len(source(8, everything=True))) == (9, 10)
