"""The rules of grep, source, diff, chains, outlines and warnings, on rows written by hand."""

import pytest
from rows_by_hand import HandIndex, names_in

from tfindex.asking.query import older, other_files
from tfindex.asking.query.commands import files, references
from tfindex.asking.query.commands.call_path import Limits, shortest_chain
from tfindex.asking.query.commands.code_diff import code_diff, side_by_side
from tfindex.asking.query.commands.diff import diff
from tfindex.asking.query.commands.grep import grep
from tfindex.asking.query.commands.outline import outline
from tfindex.asking.query.commands.reading import doc, source
from tfindex.asking.query.lines import lines_or_none


def test_grep_gives_each_line_once_and_reads_changed_files(tmp_path):
    index = HandIndex(tmp_path)
    index.file("a.py", "\ufeffab ab\r\n\r\nAB\r\na.\r\nb ab")
    index.file("b.py", "x\n")

    def found(text, ignore_case=False, regex=False, first=False):
        return [(one.line, one.text) for one in grep(index, text, ignore_case, regex, first).lines]

    assert found("ab") == [(1, "ab ab"), (5, "b ab")]
    assert found("^ab$", ignore_case=True, regex=True) == [(3, "AB")]
    assert (found("ab", first=True), found("a."), found(r"\.\sb", regex=True)) == ([(1, "ab ab")], [(4, "a.")], [])
    assert lines_or_none(index, index.location("a.py", 1)) == ["ab ab", "", "AB", "a.", "b ab"]
    (tmp_path / "b.py").write_text("gained\n")
    assert found("gained") == [(1, "gained")]


def test_a_warning_counts_the_changed_files_of_the_answer(tmp_path):
    index = HandIndex(tmp_path)
    for name in "abc":
        index.file(name, "x")
        (tmp_path / name).write_text("longer")
    places = [index.location(name, 1) for name in "abc"]
    assert (index.warnings(), lines_or_none(index, places[0])) == ([], None)
    assert f"{tmp_path / 'a'} changed or" in index.warnings(places[:1])[0]
    assert f"{tmp_path / 'a'} and 2 more changed or" in index.warnings(places)[0]
    link = index.in_repository("k.cc", 7)
    assert (link.url, index.atlas_release_warning(link)) == ("https://example.invalid/k.cc#L7", [])
    index.meta["atlas_certainty"] = "likely"
    assert [len(index.atlas_release_warning(one)) for one in ([link], places)] == [1, 0]
    assert older.unknown_to("0003") == "which kernels oneDNN replaces"


def test_only_source_files_beside_the_indexed_ones_are_opened(tmp_path):
    index = HandIndex(tmp_path, source=str(tmp_path / "tensorflow"))
    for path in ("tensorflow/a/BUILD", "tensorflow/a/x.h", "tensorflow/a/x.txt", "third_party/xla/xla/y.h", "own/x.h"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
    asked = "tensorflow/a/BUILD", "tensorflow/a/x.txt", "own/x.h", "tensorflow/../own/x.h", "tensorflow/a/gone.h"
    assert [bool(other_files.on_this_machine(index, path)) for path in asked] == [True, False, False, False, False]
    included = [other_files.included_file(index, "tensorflow/a/z.cc", one) for one in ("x.h", "xla/y.h")]
    assert included == ["tensorflow/a/x.h", "third_party/xla/xla/y.h"]
    assert [files.file(index, f"tensorflow/a/{one}").language for one in ("BUILD", "x.h")] == ["python", "cpp"]
    for path in ("p/a.py", "p/z/b.py", "p/z/c.py", "pq/d.py"):
        index.file(path)
    assert [(one.path, one.files) for one in files.folder(index, "p")] == [("p/z", 2), ("p/a.py", None)]


def test_source_has_the_decorators_and_follows_an_abstract_method(tmp_path):
    index = HandIndex(tmp_path)
    index.file("m.py", "@far\nx = 1\n\n@near(\n  1)\ndef f():\n  pass\ndef f():\n  return 2\n")
    base = index.define("m.Base.f", "method", line=6, end_line=7)
    index.define("m.Own.f", "method", base=base, line=8, end_line=9)
    shown = [(one.title, one.first_line, one.code) for one in source(index, "Base.f", None, None).snippets]
    assert shown[0] == ("m.Base.f", 4, "@near(\n  1)\ndef f():\n  pass")
    assert [title for title, _, _ in shown] == ["m.Base.f", "m.Own.f"]
    assert doc(index, "f").notes == ["Showing m.Own.f. It could also be m.Base.f."]


def test_a_diff_leads_from_old_to_new_and_tells_each_change_once():
    old, new = HandIndex(), HandIndex(tensorflow_version="2.21.0")
    for index, own, default, dtypes in ((old, "gone", 1, "float32"), (new, "come", 2, "int8 float32")):
        index.publish(f"tf.{own} tf.alias.{own}")
        index.publish(f"tf.kept tf.also_{own}", index.define("m.kept", signature=f"kept(x: {own})"))
        index.publish("tf.f", index.define("m.f", signature=f"f(x={default})"), deprecated=index is new)
        index.op(own.title())
        index.op("Mix", attrs={"T": dtypes})
        index.add("gradients", op="Mix", language="python", function="g" if index is new else None)
    old.publish("tf.compat.v1.last")
    new.kernel("Mix", "GPU")
    new.kernel("Come")
    answer = diff(old, new)
    assert [tuple(vars(one).values()) for one in answer.changes] == [
        ("names", "added", "tf.come", None, "function"),
        ("names", "removed", "tf.compat.v1.last", "function", None),
        ("names", "removed", "tf.gone", "function", None),
        ("ops", "added", "Come", None, "op"),
        ("ops", "removed", "Gone", "op", None),
        ("deprecations", "added", "tf.f", None, "deprecated"),
        ("signatures", "changed", "tf.f", "(x=1)", "(x=2)"),
        ("attrs", "changed", "Mix T", "type float32", "type float32 int8"),
        ("kernels", "added", "Mix GPU", None, "T=float32"),
        ("gradients", "changed", "Mix", "not differentiable", "differentiable"),
    ]
    assert (answer.old_version, answer.warnings) == ("2.20.0", [])
    assert answer.summary["names"] == {"added": 1, "removed": 2, "changed": 0}
    old.devices = ["CPU"]
    assert (diff(old, new).summary["kernels"]["added"], len(diff(old, new).warnings)) == (0, 1)
    old.devices = []
    assert diff(old, new).unknown == ["ops", "op_signatures", "attrs", "kernels"]


@pytest.mark.parametrize("step", ["  ", "    "])
def test_a_diff_of_code_has_each_files_own_lines_and_ignores_a_new_indentation(step, tmp_path):
    old, new = HandIndex(tmp_path / "old"), HandIndex(tmp_path / "new", tensorflow_version="2.21.0")
    old.file("m.py", "\ndef f():\n  a\n  b\n")
    new.file("m.py", f"\n\n\n\ndef f():\n{step}a\n{step}c\n")
    old.publish("tf.f", old.define("m.f", line=2, end_line=4))
    new.publish("tf.f", new.define("m.f", line=5, end_line=7))
    answer = code_diff(old, new, "tf.f")
    assert answer.diff == f"--- 2.20.0/m.py\n+++ 2.21.0/m.py\n@@ -2,3 +5,3 @@\n def f():\n   a\n-  b\n+{step}c\n"
    assert (answer.old.line, answer.new.line, len(answer.notes)) == (2, 5, int(step != "  "))
    rows = side_by_side(old, new, "tf.f").rows
    assert [(row.old.number, row.new.number, row.differs) for row in rows] == [
        (2, 5, False),
        (3, 6, False),
        (4, 7, True),
    ]


def test_a_chain_is_the_shortest_and_only_an_override_is_in_doubt():
    index = HandIndex()
    a, b, base, cls = (
        index.define(f"m.{name}", line=n, end_line=n) for n, name in enumerate(("a", "b", "base", "C"), 1)
    )
    own = index.define("m.C.own", "method", base=base, parent_id=cls, line=9, end_line=9)
    for caller, callee, line in ((a, b, 1), (b, base, 2), (a, base, 1)):
        index.add("calls", caller_id=caller, callee_id=callee, line=line)
    chain = shortest_chain(index, [a], [own], Limits())
    assert [(hop.symbol.name, hop.how, hop.at and hop.at.line, hop.certainty) for hop in chain] == [
        ("m.a", "start", None, "known"),
        ("m.base", "call", 1, "known"),
        ("m.C.own", "override", None, "likely"),
    ]
    assert shortest_chain(index, [own], [a], Limits()) == []
    for limits in (Limits(closed_classes=frozenset({cls})), Limits(avoided=frozenset({base}))):
        assert shortest_chain(index, [a], [own], limits) == []
    assert names_in(references.callers(index, "m.base").callers) == ["m.a", "m.b"]
    assert [(one.symbol.name, one.lines) for one in references.callees(index, "m.b").callees] == [("m.base", [2])]
    assert references.callers(index, "C.own").notes[-1] == "It overrides m.base, so a call of that may run it too."


def test_uses_come_by_role_and_the_first_twelve_of_each_are_quoted(tmp_path):
    index = HandIndex(tmp_path)
    index.file("m.py", "".join(f"  line {n}\n" for n in range(1, 16)))
    own, start = index.define("m.f"), index.row("SELECT _id FROM files")[0] << 32
    for line in range(1, 15):
        index.add("_refs", place=start + (line << 12) + 3, symbol_id=own, role=3 if line == 1 else 1, certain=line != 2)
    assert [
        (use.role, use.location.line, use.column, use.text) for use in references.refs(index, "m.f", False).uses
    ] == [
        *(("call", line, 3, f"line {line}") for line in range(3, 15)),
        ("call", 2, 3, None),
        ("import", 1, 3, "line 1"),
    ]
    assert all(use.text for use in references.refs(index, "m.f", True).uses)


def test_an_outline_nests_members_and_tells_overloads_apart():
    index = HandIndex()
    index.define("n::A", "class", end_line=3)
    for name, line, signature in (("A::f", 3, "f()"), ("B::g", 4, "g(int) : x(1)"), ("B::g", 5, "g(long)")):
        index.define(f"n::{name}", "method", line=line, end_line=line, signature=signature)
    assert [(one.title, one.kind, one.depth) for one in outline(index, "m.py")] == [
        ("A", "class", 0),
        ("A::f", "method", 1),
        ("B", "owner", 0),
        ("B::g(int)", "method", 1),
        ("B::g(long)", "method", 1),
    ]
