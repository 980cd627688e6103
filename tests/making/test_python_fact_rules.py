"""What one Python file says: its messages, conditions, settings, decorators and tables."""

from samples import code

from tfindex.making.extract.facts import one_line, opposite, place_of, summary_of
from tfindex.making.extract.places import OffsetToLine
from tfindex.making.extract.python.layout import Layout, first_error_line
from tfindex.making.extract.python.module import extract_python
from tfindex.making.link.checks import MessageRows, check_row
from tfindex.making.link.python.program import PythonProgram
from tfindex.making.link.python.renames import argument_rename_rows, rename_rows


def message(check):
    return check_row(1, check, 1, "a.py").message


def test_fields_are_filled_in_the_order_of_their_values():
    expected = {
        'raise E("{} then {} then {}".format(a, b, c))': "{a} then {b} then {c}",
        'raise E("{1} then {0} then {lost}".format(a, b))': "{b} then {a} then {lost}",
        'raise E("%5.2f then %r" % (a, b))': "{a} then {b}",
        'raise E("%(key)s is bad" % table)': "{key} is bad",
        'raise E("%s and %s" % pair)': "{pair} and {pair}",
        'raise E(a + " is bad")': "{a} is bad",
        'raise E(None, op, message="Bad")': "Bad",
        "raise E(a, b)": "{b}",
        'raise E(textwrap.dedent("Bad"))': "Bad",
        r'raise E("a\tb" r"\t")': "a\tb\\t",
        'w = "one"; raise E(f"Got {w}")': "Got {w}",
        'w = "two words"; raise E(f"Got {w}")': "Got two words",
        'm = "Bad"; m += " luck"; raise E(m)': "Bad luck",
        'm = "Bad"\n  if a: m += " luck"\n  raise E(m)': "Bad{...}",
        'm = "Bad"; m = other(); raise E(m)': "{m}",
    }
    assert {body: message(extract_python(f"def f():\n  {body}".encode()).checks[0]) for body in expected} == expected


def test_a_raise_has_the_opposite_of_its_test_and_the_tests_further_out():
    source = """
        def f():
          if a or b:
            if c: pass
            elif d: pass
            elif n < 1: raise errors.First("x",
                                           2)
            else: raise Second("x")
          elif e:
            if g(): raise Third("x")
            for i in j: raise Fourth("x")
        """
    assert [(c.error, c.condition, c.when, c.line, c.end_line) for c in extract_python(code(source)).checks] == [
        ("First", "c or d or n >= 1", "(a or b)", 5, 6),
        ("Second", "c or d or n < 1", "(a or b)", 7, 7),
        ("Third", "not (g())", "not (a or b) and e", 9, 9),
        ("Fourth", None, "not (a or b) and e", 10, 10),
    ]


def test_only_one_plain_comparison_has_an_opposite():
    for one, other in [("==", "!="), ("<", ">="), (">", "<="), ("is", "is not"), ("in", "not in")]:
        assert (opposite(f"a {one} b"), opposite(f"a {other} b")) == (f"a {other} b", f"a {one} b")
    assert [opposite(test) for test in ("a < b < c", "a < b and c", "f(a < b)", "a")] == [None] * 4


def test_long_text_is_cut_only_past_its_limit():
    assert (one_line("x" * 300), one_line("x" * 301)) == ("x" * 300, "x" * 300 + "...")
    assert (summary_of("A. " + "b" * 117 + "\n\nMore."), summary_of("A. " + "b" * 118)) == ("A. " + "b" * 117, "A.")


def test_a_column_counts_characters_and_has_a_limit():
    assert OffsetToLine("a\n名 b".encode()).place(6) == place_of(2, 3)
    assert [OffsetToLine(b"x" * 5000).place(offset) for offset in (4094, 4095)] == [place_of(1, 4095), 0]


def test_log_lines_follow_the_checks_and_settings_are_only_what_is_read():
    source = """
        def f():
          logging.warn("Got %s and %s", a, b)
          logger.info("Fine")
          warnings.warn("100%s old", Deprecated)
          other.info("No log")
          os.environ.get("A"), os.getenv("B"), os.environ["C"], "D" in os.environ, table.get("E")
          os.environ["F"] = "1"
          raise E("Bad")
        """
    messages = MessageRows(10, [("a.py", 100, extract_python(code(source)))])
    checks, lines, settings = map(list, messages.rows())
    assert [(row.id, row.symbol_id, row.error, row.message) for row in checks] == [(10, 101, "E", "Bad")]
    assert [(row.id, row.symbol_id, row.level, row.message) for row in lines] == [
        (11, 101, "warning", "Got {a} and {b}"),
        (12, 101, "info", "Fine"),
        (13, 101, "warning", "100%s old"),
    ]
    assert messages.next_id == 14
    assert [(row.name, row.symbol_id, row.line) for row in settings] == [(name, 101, 6) for name in "ABCD"]


def test_decorators_give_exports_advice_and_gradients():
    source = """
        @tf_export("a.f", "f", v1=["old"])
        @deprecated_endpoints("f")
        @deprecation.deprecated("2020-01-01", "Use  g.")
        def f(): pass
        class C:
          @functools.cached_property
          def p(self): self.x = 1; self.x = 2
        def g(): pass
        g = deprecated(None, instructions="Use h.")(g)
        ops.RegisterGradient("A")(g)
        ops.NoGradient("B")
        __all__ = ["f"]
        __all__ += ["g"]
        h = lambda: 1
        """
    facts = extract_python(code(source))
    _, f, _, p, x, g, _, h = facts.definitions
    assert (f.exports, f.v1_exports, f.deprecated_exports) == (("a.f", "f"), ("old",), ("f",))
    assert (f.deprecation, g.deprecation, f.column) == ("Use g.", "Use h.", 5)
    assert (p.kind, x.kind, x.qualified_name, h.kind) == ("property", "attribute", "C.x", "function")
    assert [(one.op, one.function is None, one.line) for one in facts.gradients] == [("A", False, 10), ("B", True, 11)]
    assert facts.listed_names == {"__all__": ["f", "g"]}


def test_renames_lead_from_old_to_new_and_the_manual_table_wins():
    files = {
        "t/tools/compatibility/all_renames_v2.py": 'manual_symbol_renames = {"tf.qa": "tf.qb", "qz": "tf.qb"}',
        "t/tools/compatibility/renames_v2.py": 'renames = {"tf.qa": "tf.qx", "tf.qb": "tf.qc", "tf.qc": "tf.qd"}',
        "t/elsewhere.py": 'renames = {"tf.qe": "tf.qc"}',
        "t/tools/compatibility/tf_upgrade_v2.py": "class S:\n def __init__(self):\n"
        '  self.function_keyword_renames = {"tf.f": {"dim": "axis", "gone": None}}',
    }
    program = PythonProgram({path: extract_python(text.encode()) for path, text in files.items()}, False)
    assert [row for row in rename_rows(program, {"tf.qc"}) if row[3] in ("qa", "qb", "qc", "qe", "qz")] == [
        ("tf.qa", "tf.qc", True, "qa"),
        ("tf.qb", "tf.qc", True, "qb"),
        ("tf.qc", "tf.qd", False, "qc"),
    ]
    assert list(argument_rename_rows(program)) == [("tf.f", "dim", "axis"), ("tf.f", "gone", None)]


def test_a_layout_gives_the_text_of_calls_strings_and_imports():
    text = "from a import (b as c,  # why\n  d)\n名 = m.f(r'x', k=2)\nif z:\n  import e.g\n"
    layout = Layout(text)
    call = layout.call_at(place_of(3, 7))
    spans = [layout.name_at(place_of(3, 7)), call.span, *call.arguments[1][1:], *layout.string_at(place_of(3, 9))]
    assert [text[start:end] for start, end in spans] == ["m.f", "m.f(r'x', k=2)", "k=2", "2", "r'x'", "x"]
    assert [(one.line, one.last_line, one.items, one.comments, one.block == 0) for one in layout.imports] == [
        (1, 2, [("a.b", "c"), ("a.d", None)], ["# why"], True),
        (5, 5, [("e.g", None)], [], False),
    ]
    assert (layout.comments(), layout.outermost_at(text.index("e.g"))) == ({1: "# why"}, text.index("if"))
    assert (first_error_line(text), first_error_line("a = 1\nb = = 2\n")) == (None, 2)
