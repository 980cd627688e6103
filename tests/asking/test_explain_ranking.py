"""Each clue of a paste raises or lowers a check, and decides whose kernel raised the error."""

from types import SimpleNamespace

import pytest

from tfindex.asking.query.explain import kernel_choice
from tfindex.asking.query.explain.checks import StoredCheck
from tfindex.asking.query.explain.explanation import _case
from tfindex.asking.query.explain.paste import errors_in
from tfindex.asking.query.explain.ranking import CLUES, LEAST_CLUES, Ranking

PYTHON = StoredCheck(10**6, "tensorflow/python/pot.py", "ValueError", function="pot.stir", line=5, end_line=6)
KERNEL = StoredCheck(10**6, "tensorflow/core/kernels/pot.cc", "InvalidArgument", function="PotOp::Compute")


def ranking_of(index, paste):
    case = _case(index._reader, next(errors_in(paste)), None)
    return Ranking(case.reader, case.error, case.origin, case.ops)


def raised_at(line, function, file="pot.py"):
    return f'File "/env/site-packages/tensorflow/python/{file}", line {line}, in {function}\nValueError: no'


def test_each_clue_counts_for_the_check_that_it_points_to(small):
    in_function = "same_error in_last_frame in_its_function"
    for paste, check, clues in [
        ("no", PYTHON, ""),
        ("ValueError: no", PYTHON, "same_error"),
        ("KeyError: no", PYTHON, "-same_error"),
        ("OSError: no", PYTHON._replace(error="IOError"), "same_error"),
        ("ValueError: no", KERNEL, "same_error"),
        (raised_at(4, "other"), PYTHON, "same_error in_last_frame"),
        (raised_at(7, "stir"), PYTHON, in_function),
        (raised_at(5, "stir"), PYTHON, f"{in_function} at_its_line"),
        (raised_at(6, "stir"), PYTHON, f"{in_function} at_its_line"),
        (raised_at(5, "stir", "pan.py"), PYTHON, "same_error"),
        ("no in Blender", PYTHON._replace(function="pot.Blender.call"), "named_in_the_paste"),
        ("no [Op:Pot]", PYTHON, "python_for_an_op"),
        ("no [Op:Pot]", KERNEL, "same_phase"),
        ("no with input shapes", KERNEL, "-same_phase"),
        ("no XLA [Op:Pot]", KERNEL, "same_phase other_compiler"),
        ("W pan.cc:1] no", KERNEL._replace(error="log"), "logs_it"),
        ("no", PYTHON._replace(path="tf_keras/pot.py"), "stale_keras"),
    ]:
        wanted = sum(-CLUES[name[1:]] if name[0] == "-" else CLUES[name] for name in clues.split())
        assert ranking_of(small, paste)._clues(check) == pytest.approx(wanted), paste
    assert ranking_of(small, "no")._clues(KERNEL._replace(error=None)) == LEAST_CLUES


def test_remote_code_is_less_likely_unless_the_paste_names_it(small):
    for folder, mark in [
        ("jit", "jit"),
        ("cuda", "GPU"),
        ("lite", "Interpreter"),
        ("tpu", "TPU"),
        ("legacy", "legacy"),
    ]:
        check = KERNEL._replace(path=f"tensorflow/{folder}/pot.cc")
        assert ranking_of(small, "no")._clues(check) < ranking_of(small, f"no {mark}")._clues(check) == 0


def test_the_paste_tells_the_stage_and_a_gpu_shares_the_kernels_code(small):
    for paste, stages in [
        ("no", ["kernel"]),
        ("no device:GPU:0", ["kernel", "gpu"]),
        ("no XLA device:GPU:0", ["xla"]),
        ("no XLA with input shapes", ["shape"]),
    ]:
        assert list(filter(ranking_of(small, paste).is_in_its_stage, ["kernel", "gpu", "xla", "shape"])) == stages


def test_a_check_must_agree_with_the_class_the_frame_and_the_compiler(small):
    for paste, check, agrees in [
        ("NotFoundError: no", KERNEL, False),
        ("RuntimeError: no", KERNEL, True),
        ("RuntimeError: no", PYTHON, False),
        (raised_at(5, "stir", "pan.py"), PYTHON, False),
        (raised_at(5, "other", "traceback_utils.py"), PYTHON, True),
        ("no [Op:Pot]", PYTHON, False),
        ("no XLA [Op:Pot]", KERNEL, False),
        ("no", KERNEL._replace(function="AssertOp::Compute"), False),
    ]:
        assert ranking_of(small, paste)._agrees(check) is agrees, paste


def test_onednn_is_likelier_only_where_it_is_on_and_has_a_twin_that_can_have_run(monkeypatch):
    own, either, twin = (["Pot"], False, True), (["_MklPot", "Pot"], True, False), (["_MklPot"], True, True)
    for paste, is_on, rewriter, wanted in [
        ("no", False, "graph", own),
        ("no", True, "graph", either),
        ("no", True, None, own),
        ("no oneDNN custom operations are on", False, "graph", either),
        ("no device:GPU:0", True, "graph", own),
        ("no XLA", True, "graph", own),
        ("no with input shapes", True, "graph", own),
        ("no __wrapped__Pot_", True, "eager", own),
        ("no __wrapped__Pot_", True, "graph", either),
        ("no __wrapped___MklPot_", False, "eager", twin),
        ("OP_REQUIRES failed at mkl_pot.cc:3 : no", False, "graph", twin),
    ]:
        rows = [("_MklPot", rewriter)] if rewriter else []
        monkeypatch.setattr(kernel_choice, "onednn_is_on", lambda *_, is_on=is_on: is_on)
        reader = SimpleNamespace(rows=lambda *_, rows=rows: rows)
        assert kernel_choice.kernel_choice(reader, next(errors_in(paste)), ["Pot"]) == wanted, paste
