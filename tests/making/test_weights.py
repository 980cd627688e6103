"""Each weight of each ranking decides something."""

from collections import Counter

import pytest

from tfindex.asking.query.explain.checks import StoredCheck
from tfindex.asking.query.explain.origin import origin_of
from tfindex.asking.query.explain.paste import errors_in
from tfindex.asking.query.explain.ranking import CLUES, Ranking
from tfindex.asking.query.search import matches
from tfindex.making.link.python.ops.ranking import WEIGHTS, PathToOp, features_of, score_of, subject_of


def op_score(op="Fold", function="stir", doc=None, path=(), reached=1, **way):
    way = PathToOp(**{"unusual": False, "inferred": False, "cost": 1.0, "doubts": 0.0, "via": (), "op": op} | way)
    return score_of(features_of(way, subject_of({function}, doc), list(path), Counter({op: reached})))


# For each feature: an op that should come before another.
OP_PAIRS = {
    "distance": ({}, {"cost": 2.0}),
    "doubts": ({}, {"doubts": 0.75}),
    "named": ({"function": "fold"}, {}),
    "named_on_path": ({"path": ["_fold"]}, {}),
    "mentioned": ({"doc": "Folds it."}, {}),
    "common": ({}, {"reached": 500}),
    "preparing": ({}, {"op": "Reshape"}),
    "inferred": ({}, {"inferred": True}),
    "other_dimension": ({"op": "Conv2D", "function": "blur2d", "cost": 3.0}, {"op": "Conv3D", "function": "blur2d"}),
    "is_3d_variant": (
        {"op": "Conv2D", "function": "blur", "cost": 1.1},
        {"op": "Conv3D", "function": "blur", "cost": 1.0},
    ),
}


@pytest.mark.parametrize("feature", WEIGHTS._fields)
def test_ops(feature):
    better, worse = OP_PAIRS[feature]
    assert op_score(**better) < op_score(**worse)


SEARCHES = {
    "deconvolution layer": "Conv2DTranspose",
    "identity matrix": "eye",
    "train on several GPUs": "MirroredStrategy",
    "average over an axis": "average",
    "adam optimizer": "Adam",
    "concatenate": "Concatenate",
    "solve Ax=b": "solve",
    "layers.Add": "Add",
    "conv2d padding": "Conv2D",
    "get f1 and recall for a keras model": "F1Score",
}


@pytest.mark.parametrize("feature", matches.WEIGHTS)
def test_search(wheel, monkeypatch, feature):
    def firsts():
        return {words: wheel.search(words, limit=1).results[0].name.rpartition(".")[2] for words in SEARCHES}

    assert firsts() == SEARCHES
    monkeypatch.setitem(matches.WEIGHTS, feature, 0)
    assert firsts() != SEARCHES


KERNEL, SCRIPT = "tensorflow/core/kernels/blend_op.h", "tensorflow/python/ops/blend_ops.py"
ONEDNN = "tensorflow/core/kernels/mkl/blend_op.h"
PLAIN, OF_AN_OP = "no good", "no good [Op:Blend]"
LOGGED = "OP_REQUIRES failed at blend_op.h:10 : no good"
FRAME = f'File "/site-packages/{SCRIPT}", line 10, in blend\nKeyError: no good'
# For each clue: a paste, and a check that should come before another. `tied` is its stage and distance from the op.
CLUE_PAIRS = {
    "of_the_op": (PLAIN, {"tied": ("gpu", 0)}, {}),
    "calls_from_the_op": (PLAIN, {"tied": ("gpu", 0)}, {"tied": ("gpu", 2)}),
    "in_its_stage": (PLAIN, {"tied": ("kernel", 0)}, {"tied": ("gpu", 0)}),
    "only_for_its_gpu": ("no good on /device:GPU:0", {"tied": ("gpu", 0)}, {"tied": ("kernel", 0)}),
    "only_before_the_op": (PLAIN, {"tied": ("gpu", 0)}, {"tied": ("python", 0)}),
    "in_logged_file": (LOGGED, {}, {"path": "a.h"}),
    "at_logged_line": (LOGGED, {"logged": True}, {}),
    "called_from_logged_line": (PLAIN, {"reached": True}, {}),
    "in_named_file": ("W0000 00:00:1.0 7 blend_op.h:99] no good", {}, {"path": "a.h"}),
    "logs_it": ("WARNING:tensorflow:no good", {"error": "log"}, {}),
    "in_last_frame": (FRAME, {"path": SCRIPT}, {"path": "a.py"}),
    "in_its_function": (FRAME, {"path": SCRIPT, "function": "a.blend"}, {"path": SCRIPT}),
    "at_its_line": (FRAME, {"path": SCRIPT, "end_line": 10}, {"path": SCRIPT}),
    "same_error": ("KeyError: no good", {"error": "KeyError"}, {}),
    "named_in_the_paste": (
        'File "a.py", line 1\n  tf.blend_well(x)\nKeyError: no good',
        {"function": "blend_well"},
        {},
    ),
    "other_compiler": (OF_AN_OP, {}, {"path": "tensorflow/compiler/tf2xla/kernels/blend_op.cc"}),
    "other_library": (PLAIN, {}, {"path": ONEDNN}),
    "ruled_out": (PLAIN, {"path": ONEDNN, "logged": True}, {"path": ONEDNN}),
    "python_for_an_op": (OF_AN_OP, {"path": "a/ops/a.cc"}, {"path": "a.py"}),
    "same_phase": (OF_AN_OP, {}, {"path": "a/ops/a.cc"}),
    "only_context": (PLAIN, {}, {"error": None}),
    "stale_keras": (PLAIN, {"path": "keras/a.py"}, {"path": "tensorflow/python/keras/a.py"}),
}


@pytest.mark.parametrize("clue", CLUES)
def test_explain(small, clue):
    def score(tied=None, logged=False, reached=False, **fields):
        usual = {
            "id": 1,
            "symbol_id": 1,
            "function": "f",
            "path": KERNEL,
            "line": 1,
            "end_line": 1,
            "error": "Internal",
        }
        check = StoredCheck(**dict.fromkeys(StoredCheck._fields) | usual | fields)
        error = next(errors_in(paste))
        ranking = Ranking(small._reader, error, origin_of(small._reader, error, None), [])
        ranking.tied = {1: tied} if tied else {}
        ranking.log.checks, ranking.log._functions = [check] * logged, {int(reached)}
        return ranking._clues(check)

    paste, better, worse = CLUE_PAIRS[clue]
    assert score(**better) > score(**worse)
