"""The parts of `explain` that read a paste, tell whose error it is, and match it with a check."""

import pytest

from tfindex.asking.query.explain import credibility
from tfindex.asking.query.explain.advice import engine
from tfindex.asking.query.explain.advice.case import ErrorAdvice, WordingMatch
from tfindex.asking.query.explain.advice.rules import AdviceRule
from tfindex.asking.query.explain.answers import Explanation
from tfindex.asking.query.explain.explanation import _case
from tfindex.asking.query.explain.frames import frames_in
from tfindex.asking.query.explain.matching import Matcher, TemplateMatch, in_order
from tfindex.asking.query.explain.origin import Owner, origin_of, whose
from tfindex.asking.query.explain.paste import errors_in, message_of
from tfindex.asking.query.explain.this_machine import is_in_this_project, line_in_this_project
from tfindex.asking.query.explain.unknown_cause import next_diagnostic_step
from tfindex.asking.query.explain.your_code import your_code
from tfindex.common.history.releases import TENSORFLOW, release_mask


def traceback(code, *packages, message="ValueError: no"):
    below = "".join(f'  File "/env/site-packages/{path}", line 5, in f\n' for path in packages)
    return f'Traceback (most recent call last):\n  File "a.py", line 7, in <module>\n    {code}\n{below}{message}'


def error_of(paste):
    return next(errors_in(paste))


def test_the_message_is_freed_of_what_stands_around_it():
    for paste in [
        "\x1b[31mValueError\x1b[0m: no soup",
        "Value error: no soup",
        "**ValueError: no soup**",
        "Exception has occurred: ValueError\nno soup",
        "a.b.ValueError: {{function_node f}} no soup [Op:Blend] name: x",
        "ValueError: no soup for 'a' (op: 'Blend') with input shapes: [1].",
        "ValueError: Exception encountered when calling Dense.call().\nno soup\nArguments received by Dense.call(): x",
        "ValueError: not deserialized properly.\nException encountered: no soup",
        "ValueError: no soup\nProcess finished with exit code 1",
    ]:
        error = error_of(paste)
        assert (error.exception, error.message.slice(0, 99)) == ("ValueError", "no soup"), paste


def test_an_earlier_error_counts_only_if_it_led_to_the_last():
    first = traceback("f()", message="KeyError: a") + "\n" * 500
    for between, last, wanted in [
        ("", "ValueError", ["ValueError"]),
        ("During handling of the above\n", "ValueError", ["ValueError", "KeyError"]),
        ("", "CalledProcessError", ["CalledProcessError", "KeyError"]),
    ]:
        paste = first + between + traceback("g()", message=f"{last}: b")
        assert [error.exception for error in errors_in(paste)] == wanted


def test_log_lines_come_gravest_first_then_latest_first_and_each_once():
    log = "E a.cc:1] bad\nW b.cc:1] old 1\nW c.cc:1] old 2\nW d.cc:1] new\nI e.cc:1] fine"
    found = [(error.level, error.file) for error in errors_in(log)]
    assert found == [("E", "a.cc"), ("W", "d.cc"), ("W", "c.cc"), ("I", "e.cc")]


def test_the_clues_of_an_error():
    logged = "W x] OP_REQUIRES failed at a/b.cc:12 : no soup\n"
    assert error_of(f"{logged}ValueError: no soup").logged == ("b.cc", 12)
    assert error_of(logged + "other text\n" * 40 + "ValueError: no bread").logged is None
    assert error_of("RuntimeError: tensorflow/lite/kernels/add.cc:9 no").logged == ("add.cc", 9)
    assert [error_of(text).device for text in ("device:GPU:0", "device:GPU:0 device:CPU:0")] == ["GPU", None]
    assert error_of("no [Op:Fold] [[{{node m/Blend_1}}]]").op_names == ["Blend", "Fold"]
    for text, wanted in [
        ("no [[{{node Blend}}]]", (True, True, False, False)),
        ("no [Op:Blend]", (False, True, True, True)),
        ("InvalidArgumentError: no [Op:EagerPyFunc]", (False, False, False, False)),
        ("InvalidArgumentError: no", (False, False, False, True)),
        ("no for 'a' (op: 'Blend') with input shapes: [1]", (False, False, True, True)),
    ]:
        error = error_of(text)
        assert (error.has_only_a_node_name, error.is_from_a_kernel, error.is_marked_as_cpp, error.is_from_cpp) == wanted


def test_each_form_of_a_frame_gives_its_line_and_code():
    for text, wanted in [
        ("    a.py:3 f  *\n        g()", ("a.py", 3, "f", "g()")),
        ("Cell In[2], line 3\n      2 h()\n----> 3 g()", ("In[2]", 3, None, "g()")),
        ("File a.py:3, in C.f(x)", ("a.py", 3, "f", None)),
        ("a.py in f(x)\n      2 h()\n----> 3 g()", ("a.py", 3, "f", "g()")),
    ]:
        assert frames_in(text) == [wanted]


def test_your_line_is_where_the_op_was_made_and_not_where_something_else_was():
    for message, wanted in [
        ("no (defined at b.py:2) (defined at c.py:3)", ("b.py", 2)),
        ("no (defined at b.py:2)\nOriginal stack trace", ("a.py", 7)),
        ('no, it was defined here:\n  File "b.py", line 2, in f', ("a.py", 7)),
    ]:
        yours = your_code(error_of(traceback("f()", message=f"ValueError: {message}")))
        assert (yours.path, yours.line) == wanted


def test_whose_error_it_is():
    for paste, wanted in [
        (traceback("f()", "keras/a.py", "h5py/a.py"), (Owner.TENSORFLOW, "h5py")),
        (traceback("f()", "keras/a.py", "six.py"), (Owner.TENSORFLOW, None)),
        (traceback("f()", "transformers/modeling_tf_bert.py"), (Owner.TENSORFLOW, "transformers")),
        (traceback("f()", "numpy/a.py", message="ValueError: EagerTensor"), (Owner.TENSORFLOW, "numpy")),
        (traceback("f()", "jax/a.py", message="ValueError: EagerTensor"), (Owner.ANOTHER_LIBRARY, "jax")),
        (traceback("tf.f(jnp.ones(1))"), (Owner.YOUR_USE_OF_IT, None)),
        (traceback("f(jnp.ones(1))"), (Owner.ANOTHER_LIBRARY, "jax")),
        (traceback("import tf_keras"), (Owner.YOUR_USE_OF_IT, None)),
        (traceback("f()"), (Owner.UNDETERMINED, None)),
        ("InvalidArgumentError: no", (Owner.TENSORFLOW, None)),
        ("With keras:\nValueError: no", (Owner.TENSORFLOW, None)),
        ("With torch:\nValueError: no", (Owner.ANOTHER_LIBRARY, "torch")),
        ("With torch and keras:\nValueError: no", (Owner.UNDETERMINED, None)),
    ]:
        assert whose(error_of(paste)) == wanted, paste


def test_marks_tell_the_releases_and_the_keras(small):
    for text, installed, spans, keras in [
        ("tensorflow_core", None, "1.15-2.1", 2),
        ("tensorflow_core._api.v2.x", None, "2.0-2.1", 2),
        ("tensorflow_core Graph execution error", None, "1.15-2.1", 2),
        ("Graph execution error", None, "2.8-", None),
        ("Graph execution error", {"keras": "3.1.0"}, "2.8-", 3),
        ("keras._tf_keras", None, "2.16-", 3),
        ("site-packages/keras/src/engine/a.py", None, "2.13-2.15", 2),
        ("site-packages/keras/engine/a.py", None, "-2.12", 2),
        ("keras.api._v2", None, "2.6-2.15", 2),
        ("[[Node: a", None, "-1.11", 2),
        ("tensorflow_core", {"tensorflow-cpu": "2.15.1"}, "2.15", 2),
    ]:
        origin = origin_of(small._reader, error_of(f"ValueError: {text}"), installed)
        assert (origin.releases, origin.keras) == (release_mask(TENSORFLOW, spans), keras), text


def test_only_visible_python_files_of_the_project_are_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.py", "a.txt", ".a.py"):
        (tmp_path / name).write_text("one\n  two\n")
    assert [line_in_this_project(name, 2) for name in ("a.py", "a.txt", ".a.py")] == ["two", None, None]
    assert not is_in_this_project("../a.py")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    assert not is_in_this_project("a.py")


def test_a_template_gives_each_expression_its_value():
    def values(message, *template):
        return [(one.expression, one.value) for one in Matcher(message_of(message)).fit(template).values]

    assert values("Got [2,3], 4 only", "Got ", "a", ", ", "b", " only") == [("a", "[2,3]"), ("b", "4")]
    assert values("Got 12 here", "Got ", "a", "", "b", " here") == [("a, b", "12")]
    assert values("Got 1 here", "Got ", "...", " here") == []
    assert values("Got 1\n\nmore", "Got ", "a", "") == [("a", "1")]
    assert values("No m.h5. Stop", "No ", "a", ".", "b", "") == [("a", "m.h5"), ("b", "Stop")]
    assert [in_order("abc", 0, list(pieces)) for pieces in ("ac", "ca", "aa")] == [True, False, False]


def test_a_fit_counts_letters_against_the_template_and_against_the_message():
    matcher = Matcher(message_of("the soup is: thin"))
    assert matcher.fit(["soup is:"]) == (True, 6, 1, 1, 6 / 13, False, [], 0)
    assert matcher.fit(["the soup was thin today"]) == (False, 11, 0, 11 / 19, 11 / 13, True, [], 7)
    assert matcher.fit(["thin or soup"]).letters == 0


def test_a_threshold_is_met_at_its_values_and_not_below_any():
    least = [credibility.MatchThreshold(exact=True, letters=9, share=0.5, coverage=0.7, at_start=True, longest=4)]
    fit = TemplateMatch(exact=True, letters=9, marks=0, coverage=0.7, share=0.5, at_start=True, values=[], longest=4)
    less = {"exact": False, "letters": 8, "share": 0.49, "coverage": 0.69, "at_start": False, "longest": 3}
    assert credibility.meets(fit, least)
    assert [name for name, value in less.items() if credibility.meets(fit._replace(**{name: value}), least)] == []


def test_the_next_step_fits_the_kind_of_error(small):
    for paste, words in [
        ("W a.cc:1] odd", "only a line of the log"),
        ("Killed", "memory runs out"),
        ("Segmentation fault", "faulthandler"),
        (traceback("import keras"), "pip check"),
        (traceback("tf.f()", message="OSError: no"), "Just before line 7, print os.path.abspath"),
        (traceback("f()", "keras/a.py"), "Just before line 7, print the type"),
        (traceback("tf.f()"), None),
        (traceback("f()", message="OSError: no"), None),
    ]:
        step = next_diagnostic_step(_case(small._reader, error_of(paste), None), Explanation(False, paste))
        assert words in step if words else step is None, paste


def test_the_stage_and_the_logged_line_choose_between_checks_with_one_text(small):
    message = "Ingredients differ in size: 2 vs. 3"
    kernel, shape = "tensorflow/core/kernels/blend_op.h", "tensorflow/core/ops/math_ops.cc"
    for paste, path in [
        (f"InvalidArgumentError: {message} [Op:Blend]", kernel),
        (f"ValueError: {message} for 'b' (op: 'Blend') with input shapes: [2], [3].", shape),
        (f"OP_REQUIRES failed at blend_op.h:10 : INVALID_ARGUMENT: {message}", kernel),
    ]:
        answer = small.explain(paste)
        site = answer.sites[0]
        assert (site.path, site.match, site.certain, site.first_line) == (path, "exact", True, site.line - 2), paste
        assert ([one.value for one in site.values], [op.name for op in answer.ops]) == (["2", "3"], ["Blend"])
    assert not small.explain(f"InvalidArgumentError: {message}").sites[0].certain


def test_a_python_check_is_certain_only_with_its_own_class_and_names_its_argument(small):
    said, path = "The weight of a blend cannot be negative, but it is -1.", "tensorflow/python/ops/blend_ops.py"
    paste = traceback("f()", path, message=f"ValueError: {said}").replace("in f\n", "in blend\n")
    answer = small.explain(paste)
    assert (answer.sites[0].certain, "blend gets as weight:" in answer.to_settle) == (True, True)
    for other in (paste.replace("ValueError", "KeyError"), paste.replace("in blend", "in other")):
        assert [(site.path, site.certain) for site in small.explain(other).sites] == [(path, False)]


@pytest.mark.parametrize(
    ("other", "clues", "winners"),
    [
        (WordingMatch(0, 41), 0, ["b"]),
        (WordingMatch(0, 40), 0, ["b"]),
        (WordingMatch(9, 40), 0, ["a"]),
        (WordingMatch(5, 40), 0, ["a", "b"]),
        (WordingMatch(9, 16, has_values=True), 0, ["b"]),
        (WordingMatch(0, 14, has_values=True), 0, ["a"]),
        (WordingMatch(9, 11), 1, ["b"]),
        (WordingMatch(0, 9), 1, ["a"]),
    ],
)
def test_values_and_clues_count_as_letters_and_the_earlier_wording_breaks_a_tie(
    small, monkeypatch, other, clues, winners
):
    given = [(ErrorAdvice("a", "", None), WordingMatch(5, 40)), (ErrorAdvice("b", "", None, clues=clues), other)]
    monkeypatch.setattr(engine, "rules", lambda: {name: AdviceRule(name, "soup") for name in "ab"})
    monkeypatch.setattr(engine, "computed_advice", lambda case: given)
    monkeypatch.setattr(engine, "written_advice", lambda case: [])
    assert [cause.rule for cause in engine.advise(_case(small._reader, error_of("no"), None)).causes] == winners


@pytest.mark.parametrize(("logged", "place"), [("no bread", ("b.cc", 12)), ("no soup", None)])
def test_an_earlier_line_of_the_log_counts_only_with_the_same_message(logged, place):
    error = next(errors_in(f"W x] OP_REQUIRES failed at a/b.cc:12 : {logged}\nValueError: no bread"))
    assert error.logged == place
