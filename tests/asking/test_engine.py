"""The engine decides precedence and grade for all rules alike. These rules are made up."""

import pytest

from tfindex.asking.query.explain.advice import engine, wordings
from tfindex.asking.query.explain.advice.rules import AdviceRule, Proof
from tfindex.common.grades import Grade

PROVEN = {"proofs": [Proof("pass")], "shows_cause": True}
MESSAGE = "ValueError: The soup is too thin to serve."


def paste(*packages, line="serve(soup)", message=MESSAGE):
    frames = "".join(f'  File "/env/site-packages/{path}", line 5, in f\n    g()\n' for path in packages)
    return f'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n    {line}\n{frames}{message}'


KERAS_2, KERAS_3 = paste("keras/src/engine/training.py"), paste("keras/src/trainers/trainer.py")


@pytest.fixture
def given(monkeypatch):
    def given(**tables):
        made = {
            name: AdviceRule(name, "soup", **{"wordings": ["too thin"], "problem": name, "cure": "Boil it."} | table)
            for name, table in tables.items()
        }
        monkeypatch.setattr(engine, "rules", lambda: made)
        monkeypatch.setattr(wordings, "rules", lambda: made)

    return given


def winners(index, text, **options):
    return [cause.rule for cause in index.explain(text, **options).causes]


@pytest.mark.parametrize(
    "exact",
    [{"wordings": ["too thin to serve"]}, {"wordings": ["thin"], "beside": ["trainer.py"]}, {"keras": 3}],
    ids=["more words", "a clue", "a confirmed version"],
)
def test_the_more_exact_rule_wins_in_either_order_and_stands_alone(small, given, exact):
    given(general={}, exact=exact)
    assert winners(small, KERAS_3) == ["exact"]
    given(exact=exact, general={})
    assert winners(small, KERAS_3) == ["exact"]


def test_a_rule_that_reads_the_values_beats_one_with_the_words_alone(small, monkeypatch):
    general = AdviceRule("general", "soup", wordings=["with 6 values, but the requested shape"], problem="No.")
    monkeypatch.setattr(wordings, "rules", lambda: {"general": general})
    monkeypatch.setattr(engine, "rules", lambda real=engine.rules: real() | {"general": general})
    message = "Input to reshape is a tensor with 6 values, but the requested shape has 8"
    assert winners(small, message) == ["reshape-size"]


@pytest.mark.parametrize(
    ("excluded", "options"),
    [
        ({"beside": ["load_model"]}, {}),
        ({"keras": 2}, {}),
        ({"releases": "-2.4"}, {}),
        ({"installed": ["numpy>=2"]}, {"installed": {"numpy": "1.26.4"}}),
        ({"installed": ["numpy>=2"]}, {"installed": {"h5py": "3.0"}}),
    ],
)
def test_a_rule_that_the_paste_speaks_against_is_out_however_well_it_is_worded(small, given, excluded, options):
    given(general={}, excluded={"wordings": ["The soup is too thin to serve"]} | excluded)
    assert winners(small, KERAS_3, **options) == ["general"]


def test_the_frames_tell_which_keras_ran_and_without_them_both_causes_come_with_their_signs(small, given, run):
    given(old={"keras": 2, "sign": "It is cold."} | PROVEN, new={"keras": 3, "sign": "It is hot."} | PROVEN)
    assert [winners(small, text) for text in (KERAS_2, KERAS_3, MESSAGE)] == [["old"], ["new"], ["old", "new"]]
    assert {cause.certainty for cause in small.explain(MESSAGE).causes} == {Grade.LIKELY}
    shown = run("explain", MESSAGE).stdout
    assert "Either\n  old\n  It is cold.\n  Boil it.\n\nOr\n  new\n  It is hot." in shown


@pytest.mark.parametrize(
    ("table", "text", "grounds"),
    [
        (PROVEN, MESSAGE, None),
        (PROVEN | {"keras": 3}, KERAS_3, None),
        (PROVEN | {"keras": 3}, MESSAGE, "Keras 3"),
        (PROVEN | {"installed": ["numpy>=2"]}, KERAS_3, "numpy>=2"),
        (PROVEN | {"shows_cause": False}, KERAS_3, "Other causes"),
        ({"shows_cause": True, "source": "https://example.org/7"}, KERAS_3, "https://example.org/7"),
    ],
)
def test_known_takes_a_shown_cause_and_a_proof_and_all_else_is_likely_with_its_grounds(
    small, given, run, table, text, grounds
):
    given(only=table)
    [cause] = small.explain(text).causes
    shown = " ".join(run("explain", text).stdout.split())
    if grounds:
        assert (cause.certainty, grounds in cause.grounds) == (Grade.LIKELY, True)
        assert f"Likely: only {cause.grounds}" in shown
    else:
        assert (cause.certainty, cause.grounds, "Likely" in shown) == (Grade.KNOWN, None, False)


def test_the_installed_versions_settle_a_cause_and_are_shown(small, given):
    given(only=PROVEN | {"installed": ["numpy>=2"]})
    [cause] = small.explain(KERAS_3, installed={"numpy": "2.1.0"}).causes
    assert (cause.certainty, cause.details) == (Grade.KNOWN, {"installed": "numpy 2.1.0"})


def test_what_a_computed_rule_assumes_makes_it_likely(small):
    [cause] = small.explain("NameError: name 'tf' is not defined").causes
    assert cause.certainty is Grade.KNOWN
    [cause] = small.explain("AttributeError: module 'tensorflow' has no attribute 'py_function'").causes
    assert cause.certainty is Grade.LIKELY


@pytest.mark.parametrize(
    ("text", "library"),
    [
        (paste("cv2/__init__.py", line="import cv2"), "cv2"),
        (paste("keras/src/a.py").replace(MESSAGE, paste("torch/nn/a.py").partition("\n")[2]), "torch"),
        (paste(line="import scipy"), "scipy"),
        (paste(line="y = torch.relu(x)"), "torch"),
        (paste("cv2/a.py", message=f"{MESSAGE} (C:\\envs\\tensorflow\\lib\\site-packages\\cv2\\a.py)"), "cv2"),
        (f"{MESSAGE} (required by /env/site-packages/pandas/a.so)", "pandas"),
        (f"onnxruntime.capi.InvalidArgumentError: INVALID_ARGUMENT {MESSAGE[12:]}", "onnx"),
    ],
)
def test_another_librarys_error_gets_no_cause(small, given, run, text, library):
    given(only=PROVEN)
    answer = small.explain(text)
    assert (answer.causes, answer.sites, answer.other_library) == ([], [], library)
    result = run("explain", text)
    assert (result.returncode, f"is about {library}, and not TensorFlow" in result.stdout) == (1, True)


@pytest.mark.parametrize(
    ("text", "speaks"),
    [
        (MESSAGE, False),
        (paste(), False),
        (paste(line="tf.serve(soup)"), True),
        (paste("keras/src/a.py", "h5py/files.py"), True),
        (paste("tensorflow_hub/a.py"), True),
    ],
)
def test_a_wording_that_others_share_needs_a_sign_of_tensorflow(small, given, text, speaks):
    given(only={"shared": True})
    assert bool(winners(small, text)) == speaks
    assert bool(small.explain(text).if_tensorflows) == (text == MESSAGE)


@pytest.mark.parametrize("crash", ["Segmentation fault (core dumped)", "F tensorflow/core/a.cc:1] The pot broke"])
def test_a_harmless_line_is_no_answer_to_a_crash(small, given, crash):
    given(only=PROVEN | {"harmless": True})
    line = "2024-01-01 10:00:00.1: W tensorflow/core/soup.cc:7] The soup is too thin"
    assert winners(small, line) == ["only"]
    answer = small.explain(f"{line}\n{crash}")
    assert (answer.causes, "faulthandler" in answer.to_settle) == ([], True)
    assert any(note.startswith('Also "The soup') for note in answer.notes)


def test_a_bare_message_that_others_share_gets_advice_only_under_its_condition(small, given, run):
    given(only=PROVEN | {"shared": True})
    result = run("explain", MESSAGE)
    assert (result.returncode, "If TensorFlow or Keras raised it\n  only\n  Boil it." in result.stdout) == (1, True)
    assert small.explain(MESSAGE).if_tensorflows[0].certainty is Grade.UNKNOWN


def test_typeset_quotes_are_read_as_plain_ones(small, given):
    given(only={"wordings": ["no soup named 'leek'"]})
    assert winners(small, "KeyError: no soup named \u2018leek\u2019") == ["only"]
    assert winners(small, "KeyError: no soup named \u201cleek\u201d") == ["only"]


@pytest.mark.parametrize(
    ("text", "step"),
    [
        ("ValueError: The soup has another shape. [Op:Blend]", "Paste the whole traceback"),
        (paste("keras/src/a.py", message="ValueError: The soup has another shape."), "line 1, print the shape"),
        ("F0000 00:00:1.2 7 soup.cc:12] Check failed: IsHot(tensorflow::soup)", "faulthandler"),
    ],
)
def test_with_no_rule_it_says_so_and_what_would_settle_it(small, given, run, text, step):
    given()
    shown = run("explain", text).stdout
    assert "does not know the cause" in shown
    assert step in shown.partition("How to find the cause")[2]
