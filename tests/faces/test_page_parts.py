"""The addresses, marks, limits and markup of which the pages are made."""

from types import SimpleNamespace

import pytest
from flask import template_rendered
from made_up_answers import at, finding, kernel, made, symbol

from tfindex.asking.history.answers import Event, Timeline
from tfindex.asking.query.answers import Answer, Gradient, Op, RepositoryFile, Support
from tfindex.asking.query.commands.files import File, Link
from tfindex.asking.query.commands.listing import ListedOp
from tfindex.asking.query.ops.grid import Grid
from tfindex.common.grades import Grade
from tfindex.faces.web import (
    addresses,
    chain,
    checking,
    comparing,
    docstrings,
    history,
    reading,
    searching,
    source,
    tables,
    wording,
)
from tfindex.faces.web.app import create_app


@pytest.fixture(scope="module")
def page(small_world):
    """Gives a page's status, and what its template was given."""
    app = create_app(str(small_world.db))

    def page(address, **asked):
        given = {}
        with template_rendered.connected_to(lambda _, context, **__: given.update(context), app):
            response = app.test_client().get(address, query_string=asked)
        return SimpleNamespace(status=response.status_code, to=response.location, **given)

    return page


def test_pages_have_the_status_of_their_answer(page):
    wanted = {"/name/tf.qqq": 404, "/name/tf.mix": 200, "/uses/qqq": 404, "/card": 404, "/file/tensorflow/": 200}
    assert {address: page(address).status for address in wanted} == wanted
    assert page("/ops", dtype="huge").status == 400
    assert [page("/search", q=typed).to for typed in (" ", "Blend", "1.15")] == ["/", "/name/Blend", "/history/1.15"]


def test_a_page_is_cut_only_above_its_limit(page, monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 2)
    results = [page("/sql", q=query).result for query in ("VALUES (1), (2)", "VALUES (1), (2), (3)")]
    assert [(len(one.rows), one.needs_the_command) for one in results] == [(2, False), (2, True)]
    for most, is_cut in ((1, True), (2, False)):
        monkeypatch.setattr(searching, "MAX_LINES", most)
        found = page("/search", q="Ingredients differ", **{"as": "text"})
        assert (len(found.files), found.is_cut, found.q) == (most, is_cut, '"Ingredients differ"')
    monkeypatch.setattr(reading, "USES_A_PAGE", 1)
    for asked, start in ((-1, 0), (1, 1)):
        found = page("/uses/Fold", **{"from": asked})
        assert [use for _, files in found.uses for _, uses in files for use in uses] == [found.refs.uses[start]]


def test_cells_link_to_what_they_name(page):
    path = "tensorflow/core/ops/math_ops.cc"
    query = f"SELECT '{path}' AS path, 7 AS line, 'Blend', 'a::b' AS qualified_name, 'a::b', NULL, x'ff'"
    assert page("/sql", q=query).result.rows == [
        [
            (path, f"/file/{path}#L7"),
            ("7", None),
            ("Blend", "/name/Blend"),
            ("a::b", "/name/a::b"),
            ("a::b", None),
            (None, None),
            ("ff", None),
        ]
    ]


def test_each_thing_has_an_address_that_tells_it_from_others():
    assert [addresses.of_place(at(line, "a b")) for line in (1, 2)] == ["/file/a%20b", "/file/a%20b#L2"]
    assert [addresses.of_place(RepositoryFile("p", "url", Grade.KNOWN, None, here)) for here in (None, "p")] == [
        "url",
        "/file/p",
    ]
    for one, address in [
        (symbol("tf.a", column=3), "/name/tf.a"),
        (symbol("a::b", 2, column=3), "/name/a::b?at=a.cc:2:3"),
        (symbol("b", 2, column=3), "/name/a.cc:2:3"),
        (symbol("operator()", 2), "/name/a.cc:2:1"),
        (symbol("ADD", kind="lite_op"), "/name/tfl.ADD"),
        (symbol("a.cc", kind="file"), "/file/a.cc"),
    ]:
        assert addresses.of_symbol(one) == address
    assert [addresses.of_path("a", end) for end in ("b", "")] == ["/path?from=a&to=b", "/path?from=a"]
    assert [addresses.of_release(one, "2.2") for one in ("tensorflow", "keras")] == [
        "/history/2.2",
        "/history/keras%202.2",
    ]
    assert list(map(addresses.short, ["keras.src.a.B", "tensorflow::a::B", "tf.a.B"])) == ["a.B", "a::B", "tf.a.B"]


def test_the_most_cautious_mark_wins():
    for given, style in [
        ({}, "unknown"),
        ({"supported": False, "on_host": True}, "no"),
        ({"supported": True, "on_host": True, "certainty": Grade.LIKELY}, "host"),
        ({"supported": True, "certainty": Grade.LIKELY}, "likely"),
        ({"supported": True}, "yes"),
    ]:
        assert wording.mark_of(made(Support, **given)).style == style
    op = made(ListedOp, unknown=["a"], on_host=list("ab"), likely=list("abc"), devices=list("abcd"))
    assert [wording.mark_on(op, device).style for device in "abcde"] == ["unknown", "host", "likely", "yes", "no"]
    assert wording.mark_on(made(ListedOp, devices=["a"], removed=""), "a").style == "no"
    assert (
        wording.verdict_text(Support(None, None, False, "`x`", ["a", "b"], certainty=Grade.LIKELY))
        == "No, likely: x. Would work: a; b."
    )
    assert [wording.breakable("a." + "b" * n).count("<wbr>") for n in (18, 19)] == [0, 1]


def test_a_link_lands_on_its_line_and_column():
    links = [Link(1, 1, "a.py", 9, True), Link(3, 6, "b.py", 4, False), Link(9, 1, "a.py", 1, True)]
    file = made(
        File,
        path="a.py",
        language="python",
        lines=["x < 1", "", "f = (g)", "# <"],
        links=links,
        definitions={(3, 1): "m.f"},
    )
    assert source.linked(file) == (
        '<div class="block"><div id="L1" data-n="1"><a href="#L9">x</a> &lt; <span class="n">1</span></div>'
        '<div id="L2" data-n="2"><br></div><div id="L3" data-n="3"><a class="d" href="/name/m.f?at=a.py:3:1">f</a> = '
        '(<a class="u" href="/file/b.py#L4">g</a>)</div><div id="L4" data-n="4" class="c"># &lt;</div></div>'
    )
    assert source.snippet("/*a\nb*/ if", "cpp") == [
        '<span class="c">/*a</span>',
        '<span class="c">b*/</span> <span class="k">if</span>',
    ]


def test_docstrings_link_only_known_names_and_summaries_are_cut_at_a_word():
    html = docstrings.rendered("`tf.a` `tf.b` [r](x.md)\n\nArgs:\n  n: Its\n    size.\n", lambda name: name == "tf.a")
    assert '<a href="/name/tf.a"><code>tf.a</code></a> <code>tf.b</code> [r](x.md)' in html
    assert "<h4>Args</h4>\n<ul>\n<li><strong><code>n</code></strong> Its\nsize.</li>" in html
    assert [docstrings.summary_html("aaa bbb cc", most) for most in (10, 9)] == ["aaa bbb cc", "aaa bbb…"]
    assert (
        docstrings.summary_html("`<a>` <x> [l](https://a.example) 2<sup>n</sup>")
        == "<code>&lt;a&gt;</code> &lt;x&gt; l 2^n"
    )
    assert ['display="block"' in docstrings.summary_html(text) for text in ("$$x$$", "$x$")] == [True, False]


def test_the_chain_has_one_box_for_each_device():
    kernels = [kernel("CPU", "K<T>"), kernel("CPU", "Other"), kernel("GPU", on_host=True)]
    op = made(
        Op, name="A", kernels=kernels, absent={"XLA": "", "TPU": ""}, gradients=[made(Gradient, language="python")]
    )
    answer = made(Answer, definition=symbol("tf.a", 2, aliases=["tf.compat.v1.a", "tf.b"]), op=op)
    stages = chain.chain_of(answer, made(Grid, unknown_devices=["XLA"]))
    assert [(stage.title, [(box.label, box.detail) for box in stage.boxes]) for stage in stages] == [
        ("Public name", [("tf.a", ""), ("tf.b", "")]),
        ("Definition", [("tf.a", "a.cc:2")]),
        ("Op", [("A", "")]),
        ("Its kernels", [("CPU", "K"), ("GPU", "on the CPU"), ("XLA", "unknown"), ("TPU", "no kernel")]),
        ("Its gradient", [("none", "declared for A")]),
    ]


def test_a_timeline_gives_each_release_its_state_and_one_to_compare_with(monkeypatch):
    events = [Event("b", "deprecated"), Event("d", "undeprecated")]
    timeline = made(Timeline, package="keras", releases=list("abcde"), all_releases=list("abcdef"), events=events)
    monkeypatch.setattr(history, "indexed_release", lambda _: SimpleNamespace(name="e"))
    cells = history.strip_of(timeline)
    assert [cell.state for cell in cells] == ["present", "deprecated", "deprecated", "present", "present", "absent"]
    assert [cell.release for cell in cells if cell.is_installed] == ["e"]
    assert [comparing._last_change_before(timeline, new) for new in "abcdef"] == list("aaaccc")
    assert comparing._marked(["a", "b"], ["b"]) == [("a", False), ("b", True)]
    assert (comparing._marked(["a"], None), comparing._marked(None, ["a"])) == ([("a", True)], None)


def test_pasted_code_is_quoted_at_the_first_finding_of_each_message():
    groups = checking._grouped([finding(2), finding(2), finding(3)], "a\r\n  b\r\nc")
    assert [(one.code, one.other_lines) for one in groups] == [("b", [3])]
    assert checking._styled_lines("---\n+++\n@@\n a\n-b\n+c\n") == [
        ("hunk", "@@"),
        ("kept", " a"),
        ("removed", "-b"),
        ("added", "+c"),
    ]
